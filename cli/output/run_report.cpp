#include "cli/output/run_report.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "cli/output/outcome.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t max_named_resources = 3;
constexpr std::size_t max_reason_lines = 12;

std::string why_failed(const json::Value& view) {
  std::vector<std::string> seats;
  for (const json::Value& seat : json::elements(json::member(json::member(view, "panel"), "seats")))
    seats.push_back(json::string_at(seat, "name") + ": " + outcome_of_tie(seat));
  if (!seats.empty()) return fmt::format("Too few seats voted to decide it ({}).", text::joined(seats, ", "));
  const json::Array& attempts = json::elements(json::member(view, "attempts"));
  const json::Value last = attempts.empty() ? json::Value() : attempts.back();
  std::string detail = json::string_at(last, "detail");
  // The end of a stack trace says the most.
  if (const auto first = detail.find('\n'); first != detail.rfind('\n'))
    detail.replace(first, detail.rfind('\n') - first, "\n…");
  return fmt::format("No valid answer in {}. The last was {}: {}", count_of(std::ssize(attempts), "attempt"),
                     carrier_of(last), detail);
}

void print_table(const std::vector<RunEntry>& entries) {
  std::set<std::string> gates;
  for (const RunEntry& entry : entries) gates.insert(json::string_at(entry.view, "task_or_gate"));
  const auto with_gate = [&](auto row, const std::string& gate) {
    if (gates.size() > 1) row.insert(row.begin() + 1, gate);
    return row;
  };
  Table table(with_gate(std::vector<std::string>{"RESOURCE", "VERDICT", "ANSWERED", "HANDOFF"}, "GATE"));
  for (const RunEntry& entry : entries) {
    const char* when = entry.answered_before ? "before" : "now";
    const auto outcome =
        entry.refusal.empty() ? outcome_cell(entry.view) : Table::Cell("refused", Tone::warning);
    table.add(with_gate(std::vector<Table::Cell>{json::string_at(entry.view, "resource_id"),
                                                 outcome,
                                                 json::member(entry.view, "result").is_null() ? "-" : when,
                                                 {entry.id, Tone::faint}},
                        json::string_at(entry.view, "task_or_gate")));
  }
  table.print();
}

/// A hundred chapters that wait for one reason get one paragraph.
void print_concerns(const std::vector<RunEntry>& entries) {
  std::map<Concern, std::vector<std::string>> resources;
  std::vector<Concern> in_order;
  for (const RunEntry& entry : entries) {
    const auto concern = concern_about(entry);
    if (!concern) continue;
    if (!resources.contains(*concern)) in_order.push_back(*concern);
    resources[*concern].push_back(json::string_at(entry.view, "resource_id") +
                                  (json::member(entry.view, "appeal_of").is_null() ? "" : " (on appeal)"));
  }
  for (const Concern& concern : in_order) {
    auto& names = resources[concern];
    const std::size_t count = names.size();
    names.resize(std::min(count, max_named_resources));
    print_line();
    print_line(fmt::format("{}: {}{}", concern.heading, text::joined(names, ", "),
                           count > names.size() ? fmt::format(" and {} more", count - names.size()) : ""));
    print_paragraph(concern.why, "  ", max_reason_lines);
  }
}

/// A call that failed was still made, and perhaps paid for.
bool was_asked_now(const RunEntry& entry) {
  const auto is_new_call = [&](const json::Value& attempt) {
    return json::member(attempt, "status") != "released" &&
           json::string_at(attempt, "claimed_at") >= entry.began_at;
  };
  if (!json::member(entry.view, "result").is_null()) return !entry.answered_before;
  return std::ranges::any_of(json::elements(json::member(entry.view, "attempts")), is_new_call);
}

void print_advice(const std::vector<RunEntry>& entries, bool accept_flagged) {
  const auto any_is = [&](Upshot upshot) {
    return std::ranges::any_of(entries, [&](const RunEntry& entry) {
      return upshot_of(entry.view) == upshot && (upshot != Upshot::failed || !is_pruned(entry.view));
    });
  };
  if (any_is(Upshot::flagged) && !accept_flagged)
    print_line("Look at the flagged ones, and then change their text or add --accept-flagged.");
  if (any_is(Upshot::failed))
    print_line("Once the cause is mended, add --retry-failed to ask the failed ones again.");
  const auto stands_though_overturned = [](const RunEntry& entry) {
    return !entry.is_superseded && upshot_of(entry.view) == Upshot::rejected &&
           json::member(json::member(entry.view, "appealed_as"), "polarity") == "positive";
  };
  if (std::ranges::any_of(entries, stands_though_overturned))
    print_line("A reject stands although its appeal passed. To go by the appeal, add --accept-appeals.");
  const auto first =
      std::ranges::find_if(entries, [](const RunEntry& entry) { return concern_about(entry).has_value(); });
  if (first != entries.end()) print_line("The whole story: bailiff show " + text::shell_word(first->id));
}

}  // namespace

std::optional<Concern> concern_about(const RunEntry& entry) {
  if (!entry.refusal.empty()) return Concern{"Not consumed", entry.refusal};
  if (entry.is_superseded) return std::nullopt;
  if (is_pruned(entry.view) && json::member(entry.view, "result").is_null())
    return Concern{"Pruned",
                   "Its text was erased before it had a verdict. Ask it at a gate of another name."};
  switch (upshot_of(entry.view)) {
    case Upshot::passed:
    case Upshot::done: break;
    case Upshot::rejected:
      return Concern{"Rejected", reason_given(entry.view) +
                                     (has_flag(entry.view, "unverified_quote")
                                          ? "\nFlagged unverified_quote: a quote is not in the text."
                                          : "")};
    case Upshot::flagged:
      return Concern{"Flagged", has_flag(entry.view, "discarded_negative")
                                    ? "It passed, but another reply, which could not be used, was negative."
                                    : "It passed on a quote that is not in the text."};
    case Upshot::lacks_verdict:
      return Concern{"No verdict", "Its stored answer has no verdict. Ask it at a gate of another name."};
    case Upshot::waiting:
      return Concern{"Waiting", json::optional_string_at(json::member(entry.view, "waiting"), "reason")
                                    .value_or("An attempt is running.")};
    case Upshot::failed: return Concern{"Failed", why_failed(entry.view)};
    case Upshot::cancelled: return Concern{"Cancelled", "`bailiff retry ID` queues it again."};
  }
  if (!has_flag(entry.view, "unverified_quote")) return std::nullopt;
  return Concern{"Misquoted", "The answer stands, but it quotes something that is not in the text."};
}

std::string summary_of(const std::vector<RunEntry>& entries) {
  std::map<Upshot, std::int64_t> counts;
  std::int64_t refused = 0;
  std::int64_t superseded = 0;
  std::int64_t now = 0;
  std::int64_t before = 0;
  std::int64_t already_consumed = 0;
  for (const RunEntry& entry : entries) {
    ++(!entry.refusal.empty() ? refused : entry.is_superseded ? superseded : counts[upshot_of(entry.view)]);
    if (entry.answered_before) ++before;
    if (was_asked_now(entry)) ++now;
    if (entry.consume == "already_consumed") ++already_consumed;
  }
  std::vector<std::string> parts{fmt::format("{} passed", counts[Upshot::passed]),
                                 fmt::format("{} rejected", counts[Upshot::rejected])};
  const auto add = [&](std::int64_t count, std::string_view label) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, label));
  };
  add(counts[Upshot::flagged], "passed but flagged");
  add(counts[Upshot::lacks_verdict], "with no verdict");
  add(counts[Upshot::done], "done");
  add(counts[Upshot::waiting], "waiting");
  add(counts[Upshot::failed], "failed");
  add(counts[Upshot::cancelled], "cancelled");
  add(refused, "not consumed");
  add(superseded, "set aside on appeal");
  return fmt::format("{}. {} asked now, {} answered before{}.", text::joined(parts, ", "), now, before,
                     already_consumed > 0 ? fmt::format(" ({} already_consumed)", already_consumed) : "");
}

void print_report(const std::vector<RunEntry>& entries, bool accept_flagged,
                  const std::function<void()>& print_cost) {
  print_table(entries);
  print_concerns(entries);
  print_line();
  print_line(summary_of(entries));
  print_cost();
  print_advice(entries, accept_flagged);
}

Exit exit_for(const RunEntry& entry, bool accept_flagged) {
  if (entry.consume.is_null()) return Exit::unfinished;
  const Upshot upshot = upshot_of(entry.view);
  const bool is_bad = upshot == Upshot::rejected || upshot == Upshot::lacks_verdict ||
                      (upshot == Upshot::flagged && !accept_flagged);
  return is_bad && !entry.is_superseded ? Exit::negative : Exit::ok;
}

Exit exit_for(const std::vector<RunEntry>& entries, bool accept_flagged) {
  Exit exit = Exit::ok;
  for (const RunEntry& entry : entries) exit = std::max(exit, exit_for(entry, accept_flagged));
  return exit;
}

}  // namespace bailiff::cli
