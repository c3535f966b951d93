#include "cli/output/standing_report.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "cli/output/outcome.hpp"
#include "gates/files/file_kind.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t max_named_items = 3;
constexpr std::size_t max_listed_passes = 20;
constexpr std::size_t max_listed_rows = 20;
constexpr std::size_t max_listed_flips = 100;
constexpr std::size_t max_reason_lines = 12;
constexpr std::size_t max_listed_findings = 10;

bool is_a_verdict(std::optional<Standing> standing) {
  return standing == Standing::pass || standing == Standing::reject || standing == Standing::flagged;
}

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
  if (appeal == "waiting" || (!is_a_verdict(row.standing) && row.standing != Standing::neutral))
    return Exit::unfinished;
  const bool is_bad = row.standing == Standing::reject || row.awaits_acceptance ||
                      (row.standing == Standing::flagged && !accepts.flagged);
  return is_bad ? Exit::negative : Exit::ok;
}

/// A hundred chapters that wait for one reason get one paragraph.
void print_concerns(const std::vector<Row>& rows, const auto& label) {
  std::vector<std::pair<const Concern*, std::vector<std::string>>> groups;
  std::map<Concern, std::size_t> places;
  for (const Row& row : rows) {
    for (const auto& [suffix, concern] : row.concerns) {
      const std::size_t place = concern.heading == "Rejected"
                                    ? groups.size()
                                    : places.emplace(concern, groups.size()).first->second;
      if (place == groups.size()) groups.push_back({&concern, {}});
      groups[place].second.push_back(label(row) + suffix);
    }
  }
  std::ranges::stable_partition(groups, [](const auto& group) { return group.first->heading == "Rejected"; });
  for (auto& [concern, names] : groups) {
    print_line(fmt::format("{}: {}", concern->heading, text::first_few(std::move(names), max_named_items)),
               concern->heading == "Rejected" ? Tone::bad : Tone::warning);
    print_paragraph(concern->why, "  ");
    print_line();
  }
}

void print_list(std::string_view heading, Tone tone, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  print_line(heading, tone);
  for (const std::string& line : lines) print_line("  " + line);
  print_line();
}

void print_advice(const std::vector<Row>& rows, const Leniency& accepts) {
  if (!accepts.flagged && std::ranges::count(rows, Standing::flagged, &Row::standing) > 0)
    print_line("Look at the flagged ones, and then change their text or add --accept-flagged.");
  if (std::ranges::any_of(rows, &Row::can_be_retried))
    print_line("Once the cause is mended, run it with --retry-failed to ask the failed ones again.");
  if (std::ranges::any_of(rows, &Row::awaits_acceptance))
    print_line("A reject stands although its appeal passed. To go by the appeal, add --accept-appeals.");
  const auto first = std::ranges::find_if(rows, [](const Row& row) { return !row.story.empty(); });
  if (first != rows.end()) print_line("The whole story: bailiff show " + text::shell_word(first->story));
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
  if (const auto was = named<Standing>(json::string_at(standing, "was"));
      is_a_verdict(was) && is_a_verdict(row.standing) && was != row.standing && appeal != "overturned")
    row.flip = fmt::format("from {} to {}, as {}", name_of(was.value()), name_of(row.standing), changed());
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

std::string totals_of(const std::vector<Row>& rows, bool is_of_a_run) {
  std::map<Standing, std::int64_t> counts;
  std::map<Answered, std::int64_t> answered;
  for (const Row& row : rows) {
    ++counts[row.awaits_acceptance ? Standing::reject : row.standing];
    ++answered[row.answered];
  }
  const auto more = [](std::int64_t count, std::string_view label) {
    return count > 0 ? fmt::format(", {} {}", count, label) : "";
  };
  std::string standings =
      fmt::format("{} passed, {} rejected{}{}{}{}{}.", counts[Standing::pass], counts[Standing::reject],
                  more(counts[Standing::flagged], "passed but flagged"),
                  more(counts[Standing::neutral], "done"), more(counts[Standing::waiting], "waiting"),
                  more(counts[Standing::failed], "failed"), more(counts[Standing::unasked], "not asked yet"));
  if (!is_of_a_run) return standings;
  return fmt::format("{} {} asked now{}, {} answered before.", standings, answered[Answered::now],
                     more(answered[Answered::carried], "carried"), answered[Answered::before]);
}

void print_rows(const std::vector<Row>& rows, const Leniency& accepts) {
  const bool has_many_gates =
      std::ranges::any_of(rows, [&](const Row& row) { return row.gate != rows.front().gate; });
  const auto label = [&](const Row& row) {
    return has_many_gates ? fmt::format("{} at {}", row.name, row.gate) : row.name;
  };
  print_concerns(rows, label);
  if (const auto folded = std::ranges::count(rows, true, &Row::is_folded); folded > 0)
    print_list("Rejected:", Tone::bad,
               {count_of(folded, "more row") + ". --report FILE.csv gives the reasons."});
  std::vector<std::string> flips;
  std::vector<std::string> passes;
  std::size_t flipped = 0;
  std::size_t passed = 0;
  for (const Row& row : rows) {
    if (!row.flip.empty() && ++flipped <= max_listed_flips) flips.push_back(label(row) + ": " + row.flip);
    if (row.standing == Standing::pass && row.concerns.empty() && ++passed <= max_listed_passes)
      passes.push_back(label(row));
  }
  if (flipped > flips.size()) flips.push_back(fmt::format("and {} more", flipped - flips.size()));
  print_list("Flipped:", Tone::warning, flips);
  print_list(
      "Passed:", Tone::good,
      passed > max_listed_passes ? std::vector{count_of(static_cast<std::int64_t>(passed), "item")} : passes);
  print_advice(rows, accepts);
}

std::vector<std::string> remarks_on(const std::vector<Row>& rows, const gates::Trust& trust,
                                    const Leniency& accepts) {
  std::vector<std::string> remarks = trust.sentences();
  if (!accepts.min_pass || rows.empty()) return remarks;
  const std::int64_t passed = std::ranges::count(rows, Exit::ok, &Row::exit);
  // Rounded down, or a share that falls just short would look like enough.
  remarks.push_back(
      fmt::format("{} of the items pass, which {} --min-pass {}.",
                  gates::percent(gates::ratio(passed * 1000 / std::ssize(rows), 1000)),
                  accepts.min_pass->is_reached_by(passed, std::ssize(rows)) ? "meets" : "is short of",
                  accepts.min_pass->text()));
  return remarks;
}

Exit exit_for(const std::vector<Row>& rows, const Leniency& accepts) {
  Exit exit = Exit::ok;
  for (const Row& row : rows) exit = std::max(exit, row.exit);
  const bool is_enough =
      accepts.min_pass &&
      accepts.min_pass->is_reached_by(std::ranges::count(rows, Exit::ok, &Row::exit), std::ssize(rows));
  return exit == Exit::negative && is_enough ? Exit::ok : exit;
}

}  // namespace bailiff::cli
