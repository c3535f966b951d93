#include "cli/output/row.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/output/outcome.hpp"
#include "gates/files/file_kind.hpp"
#include "platform/text.hpp"
#include "rules/standing/standing.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t max_listed_rows = 20;
constexpr std::size_t max_reason_lines = 12;
constexpr std::size_t max_listed_findings = 10;

std::string in_one_line(std::string_view words, std::size_t max_bytes) {
  return text::head(text::replaced(text::trimmed(words), "\n", " "), max_bytes);
}

std::string lines_of_findings(const json::Array& findings) {
  std::string lines;
  for (const json::Value& finding :
       std::span(findings).first(std::min(findings.size(), max_listed_findings))) {
    const json::Value& line = json::member(finding, "line");
    const std::string file = json::string_at(finding, "file");
    lines += fmt::format("\n{}\"{}\" {}", line.is_null() ? "" : fmt::format("{}:{}: ", file, line.as_int64()),
                         in_one_line(json::string_at(finding, "quote"), 100),
                         in_one_line(json::string_at(finding, "fault"), 300));
    if (lines.ends_with(' ')) lines.pop_back();
  }
  return findings.size() > max_listed_findings
             ? fmt::format("{}\nand {} more", lines, findings.size() - max_listed_findings)
             : lines;
}

Exit exit_of_standing(const Row& row, const json::Value& appeal, const Leniency& accepts) {
  if (appeal == "waiting" || (!rules::is_a_verdict(row.standing) && row.standing != Standing::neutral))
    return Exit::unfinished;
  const bool is_bad = row.standing == Standing::reject || row.awaits_acceptance ||
                      (row.standing == Standing::flagged && !accepts.flagged);
  return is_bad ? Exit::negative : Exit::ok;
}

std::string first_lines(const std::string& words, std::size_t count) {
  std::size_t end = 0;
  for (; count > 0 && end != std::string::npos; --count) end = words.find('\n', end + 1);
  return end == std::string::npos ? words : words.substr(0, end) + "\n…";
}

}  // namespace

bool Fold::hides(const json::Value& standing) {
  const std::string_view name = json::string_of(json::member(standing, "resource_id"));
  const std::size_t mark = name.find('#');
  if (json::member(standing, "standing") != "reject" || !json::member(standing, "appeal").is_null() ||
      mark == std::string_view::npos || !gates::is_table(name.substr(0, mark)))
    return false;
  const std::string key = json::string_at(standing, "task_or_gate").append("#").append(name);
  if (shown_.size() < max_listed_rows) shown_.insert(key);
  return !shown_.contains(key);
}

std::string reason_in(std::span<const RunEntry> entries) {
  if (entries.empty()) return {};
  const RunEntry& last = entries.back();
  const auto concern = concern_about(last);
  return concern ? concern->why : reason_given(last.view);
}

Row row_of(const json::Value& standing, std::span<const RunEntry> entries, const Leniency& accepts,
           bool is_folded) {
  Row row{json::string_at(standing, "resource_id"), json::string_at(standing, "task_or_gate"),
          named<Standing>(json::string_at(standing, "standing")).value_or(Standing::failed)};
  const json::Value& appeal = json::member(standing, "appeal");
  const auto changed = [&] { return cause_of(json::strings_of(json::member(standing, "changed"))); };
  row.awaits_acceptance = appeal == "overturned" && row.standing != Standing::reject && !accepts.appeals;
  row.is_folded = is_folded;
  row.exit = exit_of_standing(row, appeal, accepts);
  if (rules::is_flipped(standing))
    row.flip = fmt::format("from {} to {}, as {}", json::string_at(standing, "was"), name_of(row.standing),
                           changed());
  if (row.standing == Standing::unasked)
    row.concerns.emplace_back(
        "",
        Concern{"Not asked yet", changed() == "new" ? "New." : "Since the last verdict, " + changed() + "."});
  if (const auto note = json::optional_string_at(standing, "note");
      note && row.standing == Standing::failed) {
    row.concerns.emplace_back("", Concern{"Failed", *note});
    return row;
  }
  for (const RunEntry& entry : row.standing != Standing::unasked ? entries : entries.first(0)) {
    row.exit = std::max(row.exit, exit_for(entry, accepts.flagged));
    row.can_be_retried =
        row.can_be_retried || (upshot_of(entry.view) == Upshot::failed && !is_pruned(entry.view));
    if (!entry.refusal.empty()) row.standing = Standing::failed;
    auto concern = concern_about(entry);
    if (!concern || (row.is_folded && concern->heading == "Rejected")) continue;
    concern->why = first_lines(concern->why, max_reason_lines);
    // They are those of the last verdict that was given.
    if (const RunEntry* next = &entry != &entries.back() ? &entry + 1 : nullptr;
        !json::member(entry.view, "result").is_null() &&
        (next == nullptr || json::member(next->view, "result").is_null()))
      concern->why += lines_of_findings(json::elements(json::member(standing, "findings")));
    const bool is_spot_check =
        json::member(json::member(standing, "spot_check"), "handoff_id") == json::Value(entry.id);
    row.concerns.emplace_back(!json::member(entry.view, "appeal_of").is_null() ? " (on appeal)"
                              : is_spot_check                                  ? " (by a spot check)"
                                                                               : "",
                              std::move(*concern));
    if (row.story.empty()) row.story = entry.id;
  }
  return row;
}

}  // namespace bailiff::cli
