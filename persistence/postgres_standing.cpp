#include "persistence/postgres_standing.hpp"

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/rows.hpp"

namespace bailiff::postgres {
namespace {

std::int64_t millis_of(WallTime time) {
  return time.time_since_epoch().count();
}

WallTime time_at(const json::Value& stored, std::string_view name) {
  return WallTime(Millis(json::integer_at(stored, name)));
}

template <class Enum>
Enum word_at(const json::Value& stored, std::string_view name) {
  const auto value = named<Enum>(json::string_of(json::member(stored, name)));
  if (!value) throw StoreError(StoreFault::damaged, "a row holds an unknown state or kind");
  return *value;
}

/// What is empty or false is left out.
json::Object stored_form(const Attempt& attempt) {
  json::Object out(17);
  out["id"] = attempt.id;
  out["number"] = attempt.number;
  out["owner"] = attempt.owner;
  out["status"] = name_of(attempt.status);
  if (!attempt.code.empty()) out["code"] = attempt.code;
  out["provenance"] = to_json(attempt.provenance);
  if (!attempt.usage.is_null()) out["usage"] = attempt.usage;
  if (attempt.claim_key) out["claim_key"] = attempt.claim_key->key;
  if (attempt.claim_key) out["claim_request"] = attempt.claim_key->request;
  out["lease_ms"] = attempt.lease.count();
  if (attempt.in_grace) out["in_grace"] = true;
  out["claimed_at"] = millis_of(attempt.claimed_at);
  out["expires_at"] = millis_of(attempt.expires_at);
  if (attempt.ended_at) out["ended_at"] = millis_of(*attempt.ended_at);
  if (attempt.answer) out["answer"] = to_json(*attempt.answer);
  if (attempt.late_answer) out["late_answer"] = to_json(*attempt.late_answer);
  if (attempt.cost) out["cost"] = to_json(*attempt.cost);
  if (attempt.is_handed_over) out["handed_over"] = true;
  return out;
}

Attempt attempt_from(const json::Value& stored) {
  Attempt attempt{.id = json::string_at(stored, "id"),
                  .number = json::integer_at(stored, "number"),
                  .owner = json::string_at(stored, "owner"),
                  .status = word_at<AttemptStatus>(stored, "status"),
                  .code = json::string_at(stored, "code"),
                  .provenance = provenance_from(json::member(stored, "provenance")),
                  .usage = json::member(stored, "usage"),
                  .lease = Millis(json::integer_at(stored, "lease_ms")),
                  .in_grace = json::member(stored, "in_grace") == true,
                  .claimed_at = time_at(stored, "claimed_at"),
                  .expires_at = time_at(stored, "expires_at"),
                  .is_handed_over = json::member(stored, "handed_over") == true};
  if (const auto key = json::optional_string_at(stored, "claim_key"))
    attempt.claim_key = RequestKey{*key, json::string_at(stored, "claim_request")};
  if (json::find(stored, "ended_at") != nullptr) attempt.ended_at = time_at(stored, "ended_at");
  if (const auto* note = json::find(stored, "answer")) attempt.answer = answer_note_from(*note);
  if (const auto* note = json::find(stored, "late_answer")) attempt.late_answer = answer_note_from(*note);
  if (const auto* cost = json::find(stored, "cost")) attempt.cost = cost_from(*cost);
  return attempt;
}

json::Object stored_form(const Result& result) {
  json::Object out(5);
  out["attempt"] = result.attempt_number;
  out["hash"] = result.hash;
  out["verdict"] = result.verdict;
  out["polarity"] = name_of(result.polarity);
  out["seal"] = result.seal;
  return out;
}

Result result_from(const json::Value& stored) {
  return {json::integer_at(stored, "attempt"), json::string_at(stored, "hash"),
          json::member(stored, "verdict"), word_at<Polarity>(stored, "polarity"),
          json::string_at(stored, "seal")};
}

}  // namespace

std::string standing_of(const Handoff& handoff) {
  json::Object out(10);
  out["worker_class"] = handoff.worker_class;
  // The journal's hashes leave the defaults out too, so those can never change.
  static const Policy plain;
  if (handoff.policy != plain) out["policy"] = to_json(handoff.policy);
  out["queued_at"] = millis_of(handoff.queued_at);
  if (handoff.rest != 0ms) out["rest_ms"] = handoff.rest.count();
  if (handoff.forgiven_attempts != 0) out["forgiven_attempts"] = handoff.forgiven_attempts;
  if (handoff.payer != 0) out["payer"] = handoff.payer;
  if (!handoff.owed.empty()) out["owed"] = json::array_of(handoff.owed);
  if (handoff.ties) out["ties"] = to_json(*handoff.ties);
  out["journal_head"] = handoff.journal_head;
  json::Array& attempts = out["attempts"].emplace_array();
  for (const Attempt& attempt : handoff.attempts) attempts.emplace_back(stored_form(attempt));
  if (handoff.result) out["result"] = stored_form(*handoff.result);
  if (handoff.pruned) out["pruned"] = to_json(*handoff.pruned);
  return json::write(out);
}

void read_standing(const json::Value& standing, Handoff& handoff) {
  handoff.worker_class = json::string_at(standing, "worker_class");
  handoff.policy = policy_from(json::member(standing, "policy"));
  handoff.queued_at = time_at(standing, "queued_at");
  handoff.rest = Millis(json::integer_at(standing, "rest_ms"));
  handoff.forgiven_attempts = json::integer_at(standing, "forgiven_attempts");
  handoff.payer = json::integer_at(standing, "payer");
  handoff.owed = json::strings_of(json::member(standing, "owed"));
  handoff.ties = stored_ties(json::member(standing, "ties"));
  handoff.journal_head = json::string_at(standing, "journal_head");
  for (const json::Value& attempt : json::elements(json::member(standing, "attempts")))
    handoff.attempts.push_back(attempt_from(attempt));
  if (const auto* result = json::find(standing, "result")) handoff.result = result_from(*result);
  handoff.pruned = pruning_from(json::member(standing, "pruned"));
}

std::optional<std::string_view> active_transport(const Handoff& handoff) {
  const Attempt* active = handoff.active_attempt();
  return active != nullptr ? std::optional<std::string_view>(active->provenance.transport) : std::nullopt;
}

}  // namespace bailiff::postgres
