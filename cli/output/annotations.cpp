#include "cli/output/annotations.hpp"

#include <cstdio>

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "platform/processes.hpp"
#include "platform/random.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_annotation_bytes = 2000;

/// From the top of the repository if GitHub says where that is, and otherwise from the current folder.
std::string path_for_ci(const fs::path& file) {
  static const std::string workspace = own_variables()["GITHUB_WORKSPACE"];
  return text::repaired(fs::absolute(file)
                            .lexically_normal()
                            .lexically_proximate(workspace.empty() ? fs::current_path() : fs::path(workspace))
                            .string());
}

std::string command_data(std::string_view words) {
  std::vector<std::string> lines =
      text::split(text::replaced(text::head(words, max_annotation_bytes), "%", "%25"), '\n');
  for (std::string& line : lines) line = text::printable(line);
  return text::joined(lines, "%0A");
}

std::string command_property(std::string_view words) {
  return text::replaced(text::replaced(command_data(words), ":", "%3A"), ",", "%2C");
}

std::string words_of_finding(const json::Value& finding) {
  const std::string fault = json::string_at(finding, "fault");
  return fmt::format("\"{}\"{}{}", text::head(json::string_at(finding, "quote"), 300),
                     fault.empty() ? "" : " ", fault);
}

}  // namespace

Annotations::Annotations(bool are_wanted) {
  if (!are_wanted) return;
  pause_ = SystemRandom().hex(32);
  print_line("::stop-commands::" + pause_);
  flush_output();
}

Annotations::~Annotations() {
  if (!pause_.empty()) (void)std::printf("::%s::\n", pause_.c_str());
}

void Annotations::add(const gates::Questions& questions, const gates::Question& question, const Row& row,
                      const json::Value& standing) {
  if (pause_.empty() || row.exit == Exit::ok) return;
  const auto note = [&](const gates::Location& where, std::string_view words) {
    lines_.add(fmt::format(
        "::{} file={},line={},title={}::{}\n", row.standing == Standing::reject ? "error" : "warning",
        command_property(path_for_ci(where.file)), where.line,
        command_property(fmt::format("{}: {}", row.gate, name_of(row.standing))), command_data(words)));
  };
  const json::Array& findings = json::elements(json::member(standing, "findings"));
  if (row.standing == Standing::reject && !findings.empty()) {
    for (const json::Value& finding : findings)
      note(questions.location_of(question, finding), words_of_finding(finding));
    return;
  }
  note(questions.location_of(question),
       row.concerns.empty() ? row.name : row.name + ": " + row.concerns.back().second.why);
}

void Annotations::print() {
  if (pause_.empty()) return;
  print_line(fmt::format("::{}::", std::exchange(pause_, {})));
  lines_.read(print_bytes);
}

void add_locations(std::vector<RunEntry>& entries, const gates::Questions& questions,
                   const gates::Question& question, const json::Value& standing) {
  const json::Array& findings = json::elements(json::member(standing, "findings"));
  const gates::Location first =
      findings.empty() ? questions.location_of(question) : questions.location_of(question, findings.front());
  for (RunEntry& entry : entries) {
    entry.file = path_for_ci(first.file);
    entry.line = first.line;
  }
  const auto last = std::ranges::find_if(entries.rbegin(), entries.rend(), [](const RunEntry& one) {
    return !json::member(one.view, "result").is_null();
  });
  if (last == entries.rend()) return;
  for (const json::Value& finding : findings) {
    const gates::Location where = questions.location_of(question, finding);
    last->findings +=
        fmt::format("\n{}:{}: {}", path_for_ci(where.file), where.line, words_of_finding(finding));
  }
}

}  // namespace bailiff::cli
