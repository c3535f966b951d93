#include "rules/evidence/replay.hpp"

#include <algorithm>
#include <charconv>

#include "messages/codecs.hpp"

namespace bailiff::rules {
namespace {

std::string_view fact_of(const JournalEntry& entry, std::string_view name) {
  const json::Value* fact = entry.facts.if_contains(name);
  return fact != nullptr ? json::string_of(*fact) : std::string_view();
}

}  // namespace

void Replay::add(const JournalEntry& entry) {
  const json::Object& facts = entry.facts;
  if (++handoff_.revision == 1) {
    handoff_.id = entry.subject;
    handoff_.job_id = fact_of(entry, "job_id");
    handoff_.resource_id = fact_of(entry, "resource_id");
    handoff_.gate = fact_of(entry, "task_or_gate");
    handoff_.fingerprint = fact_of(entry, "fingerprint");
    handoff_.trace = entry.trace;
    handoff_.created_at = handoff_.queued_at = entry.at;
  }
  handoff_.journal_head = entry.hash;
  handoff_.state = named<State>(fact_of(entry, "state")).value_or(handoff_.state);
  if (const auto* payer = facts.if_contains("payer"); payer != nullptr && payer->is_int64())
    handoff_.payer = payer->get_int64();
  std::ranges::move(askers_added_by(entry), std::back_inserter(handoff_.askers));
  if (const auto* owed = facts.if_contains("owed_to")) handoff_.owed = json::strings_of(*owed);
  if (const auto* ties = facts.if_contains("ties")) handoff_.ties = held(ties_from(*ties));
  if (const auto* pruned = facts.if_contains("pruned")) {
    handoff_.pruned = pruning_from(*pruned);
    handoff_.semantic = facts.contains("semantic") && facts.at("semantic") == true;
    handoff_.independent = facts.contains("independent") && facts.at("independent") == true;
  }
  if (facts.contains("attempt_id")) add_to_attempt(entry, fact_of(entry, "attempt_id"));
  if (facts.contains("receipt_id")) add_to_receipt(entry, std::string(fact_of(entry, "receipt_id")));
}

void Replay::add_to_attempt(const JournalEntry& entry, std::string_view id) {
  Attempt* known = attempt_named(handoff_, id);
  Attempt& attempt = known != nullptr ? *known : handoff_.attempts.emplace_back();
  if (known == nullptr) {
    attempt.id = id;
    attempt.number = std::ssize(handoff_.attempts);
    attempt.claimed_at = entry.at;
  }
  attempt.owner = fact_of(entry, "owner");
  attempt.status = named<AttemptStatus>(fact_of(entry, "status")).value_or(AttemptStatus::failed);
  attempt.code = fact_of(entry, "code");
  if (attempt.status != AttemptStatus::active && !attempt.ended_at) attempt.ended_at = entry.at;
  if (const auto* note = entry.facts.if_contains("answer")) attempt.answer = answer_note_from(*note);
  if (const auto* note = entry.facts.if_contains("late_answer"))
    attempt.late_answer = answer_note_from(*note);
  if (const auto* cost = entry.facts.if_contains("cost")) attempt.cost = cost_from(*cost);
  if (entry.facts.contains("seal")) {
    handoff_.result = {.attempt_number = attempt.number,
                       .hash = Hash(fact_of(entry, "result_hash")),
                       .seal = Hash(fact_of(entry, "seal"))};
  }
}

void Replay::add_to_receipt(const JournalEntry& entry, const std::string& id) {
  std::vector<Receipt>& receipts = handoff_.receipts;
  for (std::size_t place = receipt_places_.size(); place < receipts.size(); ++place)
    receipt_places_.emplace(receipts[place].id, place);
  const auto [place, is_new] = receipt_places_.emplace(id, receipts.size());
  Receipt& receipt =
      is_new ? receipts.emplace_back(Receipt{.id = id, .recorded_at = entry.at}) : receipts[place->second];
  receipt.consumer = fact_of(entry, "consumer");
  receipt.result_hash = fact_of(entry, "result_hash");
  receipt.effect = named<Effect>(fact_of(entry, "effect")).value_or(Effect::done);
}

Receipt* Replay::receipt(const std::string& id) {
  const auto place = receipt_places_.find(id);
  return place != receipt_places_.end() ? &handoff_.receipts[place->second] : nullptr;
}

// An attempt's id ends with its number.
Attempt* attempt_named(Handoff& handoff, std::string_view id) {
  std::int64_t number = 0;
  const std::string_view digits = id.substr(id.rfind('_') + 1);
  std::from_chars(digits.begin(), digits.end(), number);
  const bool is_there =
      number >= 1 && number <= std::ssize(handoff.attempts) && handoff.attempt(number).id == id;
  return is_there ? &handoff.attempt(number) : nullptr;
}

std::vector<Asker> askers_added_by(const JournalEntry& entry) {
  std::vector<Asker> added;
  if (entry.facts.contains("session_id"))
    added.push_back({std::string(fact_of(entry, "session_id")), entry.caller});
  if (const auto* askers = entry.facts.if_contains("askers")) {
    for (const json::Value& asker : json::elements(*askers))
      added.push_back({json::string_at(asker, "session_id"), json::string_at(asker, "caller")});
  }
  return added;
}

}  // namespace bailiff::rules
