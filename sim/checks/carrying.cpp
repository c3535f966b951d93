#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

using Handoffs = std::vector<const json::Value*>;

void check_copy(const Observations& observed, Findings& findings, const json::Value& copy) {
  const json::Value& origin = origin_of(observed, copy);
  const Trail& trail = observed.trails().at(text_at(copy, "/result/attempt_id"));
  const std::string name = label_of(copy);
  findings.require(at(origin, "/fingerprint") == at(copy, "/fingerprint") &&
                       base_gate_of(origin) == base_gate_of(copy) &&
                       at(origin, "/result/polarity") == at(copy, "/result/polarity") &&
                       (!at(copy, "/panel").is_null() ||
                        at(origin, "/result/result_hash") == at(copy, "/result/result_hash")),
                   "{} was carried a verdict that its question had not been given.", name);
  findings.require(trail.claims.empty() && trail.reviews.empty() && at(*trail.attempt, "/cost").is_null(),
                   "The verdict that was carried to {} cost a call.", name);
  findings.require(list_at(copy, "/owed_to").empty() || takes_an_asides_answer(observed, copy),
                   "The verdict that was carried to {} is owed to a consumer.", name);
}

/// Whether the journal shows a judge being asked about it after that entry.
bool is_asked_after(const Observations& observed, const json::Value& handoff, std::int64_t sequence) {
  return std::ranges::any_of(
      observed.entries(text_at(handoff, "/handoff_id"), "claimed"),
      [&](const json::Value* entry) { return json::integer_at(*entry, "sequence") > sequence; });
}

/// All of `askings` have one question, at one gate or at those that come from it.
void check_one_judge(const Observations& observed, Findings& findings, const Handoffs& askings) {
  for (const json::Value* first : askings) {
    if (!at(*first, "/seat_of").is_null() || !at(*first, "/appeal_of").is_null()) continue;
    const bool is_reject = at(*first, "/result/polarity") == "negative";
    const std::int64_t answered = sequence_of(observed, *first, "validated");
    for (const json::Value* other : askings) {
      const json::Value& ruling = ruling_of(observed, *other);
      if (&ruling == first || !at(ruling, "/appeal_of").is_null()) continue;
      const bool is_at_its_gate = at(ruling, "/task_or_gate") == at(*first, "/task_or_gate");
      // An aside is there to hear another class.
      if (!is_at_its_gate && (is_aside(*first) || is_aside(ruling))) continue;
      // One that was asked beside a pass may be on its way when another judge rejects.
      findings.require(!is_reject || sequence_of(observed, ruling, "submitted") < answered ||
                           !is_asked_after(observed, *other, answered),
                       "{} was put to a judge after its question had been rejected as {}.", label_of(*other),
                       label_of(*first));
      if (!is_at_its_gate) continue;
      const bool may_differ = (at(*first, "/result").is_null() && !at(*first, "/pruned_at").is_null()) ||
                              (!is_reject && may_refuse_pass(observed, ruling));
      const auto is_first_asked = [&](const json::Value* one) {
        return &ruling_of(observed, *one) == first &&
               sequence_of(observed, *one, "claimed") < sequence_of(observed, *other, "claimed");
      };
      findings.require(
          may_differ || !is_asked_after(observed, *other, 0) || std::ranges::none_of(askings, is_first_asked),
          "{} and {} have one question, and each was put to a judge.", label_of(*first), label_of(*other));
    }
  }
}

}  // namespace

void check_carrying(const Observations& observed, Findings& findings) {
  std::map<std::pair<std::string, std::string>, Handoffs> by_question;
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (at(handoff, "/semantic") != true) continue;
    by_question[{base_gate_of(handoff), text_at(handoff, "/fingerprint")}].push_back(&handoff);
    if (is_carried(handoff)) check_copy(observed, findings, handoff);
  }
  for (const auto& [question, askings] : by_question) check_one_judge(observed, findings, askings);
}

}  // namespace bailiff::sim
