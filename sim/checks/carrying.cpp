#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

using Handoffs = std::vector<const json::Value*>;

/// The panel of a seat, and else the handoff itself.
const json::Value& ruling_of(const Ledger& ledger, const json::Value& handoff) {
  return at(handoff, "/seat_of").is_null() ? handoff : ledger.source(text_at(handoff, "/seat_of"));
}

std::int64_t sequence_of(const Ledger& ledger, const json::Value& handoff, std::string_view action) {
  const Ledger::Entries entries = ledger.entries(text_at(handoff, "/handoff_id"), action);
  return entries.empty() ? INT64_MAX : json::integer_at(*entries.front(), "sequence");
}

void check_copy(const Ledger& ledger, Findings& findings, const json::Value& copy) {
  const json::Value& origin = ledger.source(text_at(copy, "/result/provenance/carried_from"));
  const Trail& trail = ledger.trails().at(text_at(copy, "/result/attempt_id"));
  const std::string name = label_of(copy);
  findings.require(at(origin, "/fingerprint") == at(copy, "/fingerprint") &&
                       base_gate_of(origin) == base_gate_of(copy) &&
                       at(origin, "/result/polarity") == at(copy, "/result/polarity") &&
                       (!at(copy, "/panel").is_null() ||
                        at(origin, "/result/result_hash") == at(copy, "/result/result_hash")),
                   "{} was carried a verdict that its question had not been given.", name);
  findings.require(trail.claims.empty() && trail.reviews.empty() && at(*trail.attempt, "/cost").is_null(),
                   "The verdict that was carried to {} cost a call.", name);
  findings.require(list_at(copy, "/owed_to").empty(),
                   "The verdict that was carried to {} is owed to a consumer.", name);
}

/// Whether the journal shows a judge being asked about it after that entry.
bool is_asked_after(const Ledger& ledger, const json::Value& handoff, std::int64_t sequence) {
  return std::ranges::any_of(
      ledger.entries(text_at(handoff, "/handoff_id"), "claimed"),
      [&](const json::Value* entry) { return json::integer_at(*entry, "sequence") > sequence; });
}

/// Whether something that `other` asks for could forbid it the pass of `first`.
bool may_refuse_pass(const Ledger& ledger, const json::Value& other) {
  return at(other, "/question/independent_gate") == true ||
         std::ranges::any_of(ledger.calls("submit"), [&](const CallRecord* call) {
           return at(call->request, "/resource_id") == at(other, "/resource_id") &&
                  !at(call->request, "/forbidden_text").is_null();
         });
}

/// All of `askings` have one question, at one gate or at those that come from it.
void check_one_judge(const Ledger& ledger, Findings& findings, const Handoffs& askings) {
  for (const json::Value* first : askings) {
    if (!at(*first, "/seat_of").is_null() || !at(*first, "/appeal_of").is_null()) continue;
    const bool is_reject = at(*first, "/result/polarity") == "negative";
    const std::int64_t answered = sequence_of(ledger, *first, "validated");
    for (const json::Value* other : askings) {
      const json::Value& ruling = ruling_of(ledger, *other);
      if (&ruling == first || !at(ruling, "/appeal_of").is_null()) continue;
      // One that was asked beside a pass may be on its way when another judge rejects.
      findings.require(!is_reject || sequence_of(ledger, ruling, "submitted") < answered ||
                           !is_asked_after(ledger, *other, answered),
                       "{} was put to a judge after its question had been rejected as {}.", label_of(*other),
                       label_of(*first));
      if (at(ruling, "/task_or_gate") != at(*first, "/task_or_gate")) continue;
      const bool may_differ = (at(*first, "/result").is_null() && !at(*first, "/pruned_at").is_null()) ||
                              (!is_reject && may_refuse_pass(ledger, ruling));
      const auto is_first_asked = [&](const json::Value* one) {
        return &ruling_of(ledger, *one) == first &&
               sequence_of(ledger, *one, "claimed") < sequence_of(ledger, *other, "claimed");
      };
      findings.require(
          may_differ || !is_asked_after(ledger, *other, 0) || std::ranges::none_of(askings, is_first_asked),
          "{} and {} have one question, and each was put to a judge.", label_of(*first), label_of(*other));
    }
  }
}

void check_standing(const Ledger& ledger, Findings& findings, const json::Value& item) {
  const json::Value* last = &ledger.source(text_at(item, "/handoff_id"));
  const std::string name = text_at(item, "/resource_id");
  if (!findings.require(at(*last, "/resource_id") == at(item, "/resource_id"),
                        "{} stands by a handoff that is not its own.", name))
    return;
  while (!at(ledger.source(text_at(*last, "/appealed_as/handoff_id")), "/result").is_null())
    last = &ledger.source(text_at(*last, "/appealed_as/handoff_id"));
  const json::Array due = at(*last, "/result/polarity") == "negative" ? json::Array{"reject"}
                          : !at(*last, "/result").is_null()           ? json::array_of({"pass", "flagged"})
                          : has({"queued", "leased"}, at(*last, "/state")) ? json::Array{"waiting"}
                                                                           : json::Array{"failed"};
  findings.require(has(due, at(item, "/standing")), "{} stands as {}, which its handoff does not bear out.",
                   name, text_at(item, "/standing"));
}

void check_items_kept(const Ledger& ledger, Findings& findings) {
  std::multiset<std::string> names;
  for (const json::Value& item : ledger.stored.items) names.insert(text_at(item, "/resource_id"));
  for (const CallRecord* call : ledger.acknowledged("submit")) {
    if (at(call->request, "/item").is_null()) continue;
    const std::string name = text_at(call->request, "/resource_id");
    const bool may_have_moved = std::ranges::any_of(ledger.calls("submit"), [&](const CallRecord* other) {
      return text_at(other->request, "/item/formerly") == name;
    });
    findings.require(names.count(name) == 1 || (may_have_moved && names.count(name) == 0),
                     "{} was acknowledged as an item, and stands {} times.", name, names.count(name));
  }
}

}  // namespace

void check_carrying(const Ledger& ledger, Findings& findings) {
  std::map<std::pair<std::string, std::string>, Handoffs> by_question;
  for (const json::Value& handoff : ledger.stored.handoffs) {
    if (at(handoff, "/semantic") != true) continue;
    by_question[{base_gate_of(handoff), text_at(handoff, "/fingerprint")}].push_back(&handoff);
    if (is_carried(handoff)) check_copy(ledger, findings, handoff);
  }
  for (const auto& [question, askings] : by_question) check_one_judge(ledger, findings, askings);
  for (const json::Value& item : ledger.stored.items) check_standing(ledger, findings, item);
  check_items_kept(ledger, findings);
}

}  // namespace bailiff::sim
