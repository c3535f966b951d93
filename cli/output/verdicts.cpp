#include "cli/output/verdicts.hpp"

#include <fmt/core.h>

#include "cli/output/outcome.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

std::string judge_in(const json::Value& provenance) {
  const auto node = json::optional_string_at(provenance, "node");
  for (const auto* name : {"reviewer", "route", "worker_session_id"}) {
    if (const auto judge = json::optional_string_at(provenance, name))
      return fmt::format("judge '{}'{}", *judge, node ? " on node " + *node : "");
  }
  return "a relay";
}

std::string why_failed(const json::Value& view) {
  if (const auto origin = json::optional_string_at(view, "follows"))
    return fmt::format("The same question got no verdict as {}.", *origin);
  std::vector<std::string> seats;
  for (const json::Value& seat : json::elements(json::member(json::member(view, "panel"), "seats")))
    seats.push_back(json::string_at(seat, "name") + ": " + outcome_of_tie(seat));
  if (!seats.empty())
    return fmt::format("Too few judges voted to decide it ({}).", text::joined(seats, ", "));
  const json::Array& attempts = json::elements(json::member(view, "attempts"));
  const json::Value last = attempts.empty() ? json::Value() : attempts.back();
  std::string detail = json::string_at(last, "detail");
  // The end of a stack trace says the most.
  if (const auto first = detail.find('\n'); first != detail.rfind('\n'))
    detail.replace(first, detail.rfind('\n') - first, "\n…");
  return fmt::format("No valid answer in {} {}. The last went to {}: {}", attempts.size(),
                     attempts.size() == 1 ? "try" : "tries", judge_in(json::member(last, "provenance")),
                     detail);
}

}  // namespace

std::optional<Concern> concern_about(const RunEntry& entry) {
  if (!entry.refusal.empty()) return Concern{"Not usable", entry.refusal};
  if (entry.is_superseded) return std::nullopt;
  if (is_pruned(entry.view) && json::member(entry.view, "result").is_null())
    return Concern{"Pruned",
                   "Its text was erased before it had a verdict. Ask it at a gate of another name."};
  switch (upshot_of(entry.view)) {
    case Upshot::passed:
      if (!entry.note.empty()) return Concern{"Flagged", entry.note};
      break;
    case Upshot::done: break;
    case Upshot::rejected:
      return Concern{
          "Rejected",
          (entry.note.empty() ? reason_given(entry.view) : entry.note) +
              (has_flag(entry.view, "unverified_quote") ? "\nOne of its quotes is not in the text." : "")};
    case Upshot::flagged:
      return Concern{"Flagged", has_flag(entry.view, "discarded_negative")
                                    ? "It passed, but another reply, which could not be used, was negative."
                                    : "It passed on a quote that is not in the text."};
    case Upshot::lacks_verdict:
      return Concern{"No verdict", "Its stored answer has no verdict. Ask it at a gate of another name."};
    case Upshot::waiting:
      return Concern{"Waiting", json::optional_string_at(json::member(entry.view, "waiting"), "reason")
                                    .value_or("A judge has it now.")};
    case Upshot::failed: return Concern{"Failed", why_failed(entry.view)};
    case Upshot::cancelled: return Concern{"Cancelled", "`bailiff retry ID` queues it again."};
  }
  if (!has_flag(entry.view, "unverified_quote")) return std::nullopt;
  return Concern{"Misquoted", "The answer stands, but it quotes something that is not in the text."};
}

Exit exit_for(const RunEntry& entry, bool accept_flagged) {
  if (json::member(entry.view, "result").is_null() || (entry.consume.is_null() && !entry.needs_no_receipt))
    return Exit::unfinished;
  const Upshot upshot = upshot_of(entry.view);
  const bool is_flagged = upshot == Upshot::flagged || (upshot == Upshot::passed && !entry.note.empty());
  const bool is_bad =
      upshot == Upshot::rejected || upshot == Upshot::lacks_verdict || (is_flagged && !accept_flagged);
  return is_bad && !entry.is_superseded ? Exit::negative : Exit::ok;
}

std::string cause_of(const std::vector<std::string>& changed) {
  constexpr std::string_view context = "context:";
  if (changed.empty() || changed.front() == "new") return "new";
  std::string cause;
  for (const std::string& part : changed) {
    cause += cause.empty() ? "the " : &part == &changed.back() ? " and the " : ", the ";
    cause += part.starts_with(context) ? "context \"" + part.substr(context.size()) + '"' : part;
  }
  return cause + " changed";
}

}  // namespace bailiff::cli
