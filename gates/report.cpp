#include "gates/report.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "gates/tables/csv.hpp"
#include "json/pattern.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

constexpr std::array own_report_columns{"gate", "standing", "judge", "reason", "findings", "handoff_id"};

std::string finding_text(const json::Value& finding) {
  const auto line = json::optional_integer_at(finding, "line");
  return std::string(text::trimmed(
      fmt::format("{}\"{}\" {}", line ? fmt::format("{}:{}: ", json::string_at(finding, "file"), *line) : "",
                  json::string_at(finding, "quote"), json::string_at(finding, "fault"))));
}

/// As one line that makes no markup, link or mention.
std::string markdown_escaped(std::string_view words) {
  constexpr std::string_view marks = R"(\`*_[]<>|~&$!#@:)";
  std::string safe;
  for (const char byte : text::printable(text::replaced(words, "\n", " "))) {
    if (marks.find(byte) != std::string_view::npos) safe += '\\';
    safe += byte;
  }
  return safe;
}

std::string markdown_row(const json::Value& standing, const std::string& reason, bool with_gate) {
  std::string why = markdown_escaped(reason);
  for (const json::Value& finding : json::elements(json::member(standing, "findings")))
    why += "<br>" + markdown_escaped(finding_text(finding));
  const auto cell = [&](std::string_view name) { return markdown_escaped(json::string_at(standing, name)); };
  return fmt::format("| {}{} | {} | {} | {} |\n", cell("resource_id"),
                     with_gate ? " at " + cell("task_or_gate") : "", cell("standing"), cell("judge"), why);
}

}  // namespace

std::optional<ReportFormat> report_format_of(const std::filesystem::path& file) {
  const std::string ending = text::ascii_lower(file.extension().string());
  if (ending == ".md") return ReportFormat::markdown;
  if (ending == ".csv") return ReportFormat::csv;
  return ending == ".jsonl" ? std::optional(ReportFormat::json_lines) : std::nullopt;
}

bool is_earlier_report(const std::filesystem::path& file) {
  std::string first;
  std::getline(std::ifstream(file, std::ios::binary), first);
  const auto has = [&](std::string_view name) { return first.find(name) != std::string::npos; };
  return first.starts_with(markdown_report_mark) || (has("standing") && has("findings") && has("handoff_id"));
}

Report::Report(ReportFormat format, const Questions& questions) : format_(format), questions_(questions) {
  for (const Gate& gate : questions.gates()) {
    const Rows* rows = questions.rows_of(gate);
    rows != nullptr ? columns_.insert(rows->columns().begin(), rows->columns().end())
                    : void(has_texts_ = true);
  }
  if (format != ReportFormat::csv) return;
  Cells names;
  for (const auto& column : columns_) names.emplace_back(column.key());
  if (has_texts_) names.push_back(name_for("item"));
  for (const char* name : own_report_columns) names.push_back(name_for(name));
  const std::string header = csv_record(names);
  is_ascii_ = text::is_ascii(header);
  first_.add(header);
}

std::string Report::name_for(std::string_view ours) const {
  std::string name(ours);
  const auto is_taken = [&](const auto& column) { return json::equal_ignoring_case(column.key(), name); };
  while (std::ranges::any_of(columns_, is_taken)) name.insert(0, "bailiff_");
  return name;
}

std::string Report::record_of(const json::Object& own, const json::Value& standing,
                              const std::string& reason) const {
  Cells cells;
  for (const auto& column : columns_) {
    const json::Value* cell = own.if_contains(column.key());
    cells.push_back(cell == nullptr     ? ""
                    : cell->is_string() ? std::string(json::string_of(*cell))
                                        : word_in(*cell));
  }
  if (has_texts_) cells.push_back(json::string_at(standing, "resource_id"));
  std::vector<std::string> findings;
  for (const json::Value& finding : json::elements(json::member(standing, "findings")))
    findings.push_back(finding_text(finding));
  cells.insert(cells.end(), {json::string_at(standing, "task_or_gate"), json::string_at(standing, "standing"),
                             json::string_at(standing, "judge"), reason, text::joined(findings, "\n"),
                             json::string_at(standing, "handoff_id")});
  return csv_record(cells);
}

void Report::add(const Question& question, const json::Value& standing, const std::string& reason) {
  if (format_ == ReportFormat::markdown) {
    Spool& part = json::member(standing, "standing") == "pass" ? rest_ : first_;
    return part.add(markdown_row(standing, reason, questions_.gates().size() > 1));
  }
  const Rows* rows = questions_.rows_of(*question.gate);
  json::Object line = rows != nullptr ? rows->whole(question.text) : json::Object();
  if (format_ == ReportFormat::csv) {
    const std::string record = record_of(line, standing, reason);
    is_ascii_ = is_ascii_ && text::is_ascii(record);
    return first_.add(record);
  }
  for (const auto& member : json::members(standing)) line[name_for(member.key())] = member.value();
  line[name_for("reason")] = reason.empty() ? json::Value() : json::Value(reason);
  first_.add(json::write(line) + '\n');
}

void Report::write(std::ostream& out, const std::vector<std::string>& summary) const {
  const auto put = [&](std::string_view piece) { out << piece; };
  if (format_ != ReportFormat::markdown) {
    // Without it, Excel reads UTF-8 as some older encoding.
    if (!is_ascii_) put(text::byte_order_mark);
    return first_.read(put);
  }
  out << markdown_report_mark << "\n# Verdicts\n";
  for (const std::string& sentence : summary)
    out << '\n' << markdown_escaped(text::replaced(sentence, "`", "")) << '\n';
  for (const auto& [title, part] : {std::pair("To look at", &first_), {"Passed", &rest_}}) {
    if (part->size() == 0) continue;
    out << "\n## " << title << "\n\n| Item | Standing | Judge | Why |\n|---|---|---|---|\n";
    part->read(put);
  }
}

}  // namespace bailiff::gates
