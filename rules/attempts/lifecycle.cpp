#include "rules/attempts/lifecycle.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/ensure.hpp"
#include "rules/attempts/batches.hpp"
#include "rules/intake/contract.hpp"
#include "rules/spend/spend.hpp"

namespace bailiff::rules {
namespace {

/// Between half and all of the doubled backoff, so that jobs which failed together do not return together.
Millis backoff_after(std::int64_t failures, Millis first, std::uint64_t jitter) {
  const Millis full =
      std::min(max_backoff,
               std::min(first, max_backoff) * (std::int64_t{1} << std::min<std::int64_t>(failures - 1, 20)));
  return full - Millis(jitter % static_cast<std::uint64_t>(full.count() / 2 + 1));
}

Attempt& close_attempt(Handoff& handoff, Ending ending, WallTime now) {
  ensure(handoff.active_attempt() != nullptr, "only an active attempt ends");
  Attempt& attempt = handoff.attempts.back();
  attempt.status = ending.status;
  attempt.code = std::move(ending.code);
  attempt.detail = std::move(ending.detail);
  attempt.answer = std::move(ending.answer);
  attempt.ended_at = now;
  return attempt;
}

void enqueue(Handoff& handoff, Millis rest, WallTime now) {
  handoff.state = State::queued;
  handoff.queued_at = now;
  handoff.rest = rest;
}

// The numbers are in the id so that finding an attempt needs no index.
std::string attempt_id(const StoreIdentity& store, HandoffKey key, std::int64_t number) {
  return fmt::format("a_{}_{}_{}", store.incarnation, key, number);
}

Problem result_stands(const Handoff& handoff, std::string_view verb) {
  return {Code::wrong_state,
          fmt::format("Handoff '{}' has a valid result, which stands: it cannot be {}. Change the input to "
                      "ask a new question, or appeal with `bailiff appeal`.",
                      handoff.id, verb)};
}

}  // namespace

Change record(Handoff after, std::string action, json::Object facts, const Occasion& occasion) {
  facts["state"] = name_of(after.state);
  after.kin = nullptr;
  after.rulings = nullptr;
  json::Object trace = after.trace;
  auto step = step_to(std::move(after), std::move(action), std::move(facts), occasion, std::move(trace));
  return {std::move(step.after), std::move(step.entry)};
}

Change record_new(Handoff handoff, std::shared_ptr<const Texts> texts, const Occasion& occasion) {
  handoff.created_at = occasion.at;
  handoff.queued_at = occasion.at;
  handoff.rest = handoff.policy.delay;
  json::Object facts(7);
  if (handoff.askers.size() == 1 && handoff.askers.front().caller == occasion.caller) {
    facts["session_id"] = handoff.source_session_id();
  } else {
    json::Array& askers = facts["askers"].emplace_array();
    for (const Asker& asker : handoff.askers)
      askers.emplace_back(json::Object{{"session_id", asker.session_id}, {"caller", asker.caller}});
    facts["payer"] = handoff.payer;
  }
  facts["job_id"] = handoff.job_id;
  facts["resource_id"] = handoff.resource_id;
  facts["task_or_gate"] = handoff.gate;
  facts["fingerprint"] = handoff.fingerprint;
  facts["routing_hash"] = routing_hash(handoff);
  if (handoff.ties) facts["ties"] = to_json(*handoff.ties);
  Change change = record(std::move(handoff), "submitted", std::move(facts), occasion);
  change.texts = std::move(texts);
  return change;
}

Change record_ties(Handoff after, Ties ties, std::string action, json::Object facts,
                   const Occasion& occasion) {
  facts["ties"] = to_json(ties);
  after.ties = held(std::move(ties));
  return record(std::move(after), std::move(action), std::move(facts), occasion);
}

Change record_attempt(Handoff after, std::string action, json::Object facts, const Occasion& occasion,
                      std::optional<std::int64_t> number) {
  const Attempt& attempt = number ? after.attempt(*number) : after.attempts.back();
  facts.reserve(12);
  facts["attempt_id"] = attempt.id;
  for (auto& fact : attempt_facts(attempt)) facts.emplace(fact.key(), std::move(fact.value()));
  return record(std::move(after), std::move(action), std::move(facts), occasion);
}

json::Object attempt_facts(const Attempt& attempt) {
  json::Object facts(6);
  facts["status"] = name_of(attempt.status);
  if (!attempt.code.empty()) facts["code"] = attempt.code;
  if (attempt.answer) facts["answer"] = to_json(*attempt.answer);
  if (attempt.late_answer) facts["late_answer"] = to_json(*attempt.late_answer);
  facts["owner"] = attempt.owner;
  if (attempt.cost) facts["cost"] = to_json(*attempt.cost);
  facts["provenance_hash"] = provenance_hash(attempt.provenance);
  return facts;
}

Hash provenance_hash(const Provenance& provenance) {
  // Nulls are left out, so that a member added to bailiff later changes no stored hash.
  json::Object known = to_json(provenance);
  for (auto member = known.begin(); member != known.end();)
    member = member->value().is_null() ? known.erase(member) : member + 1;
  return json::hash(std::move(known));
}

Hash routing_hash(const Handoff& handoff) {
  // Defaults are left out, so that a setting added to bailiff later changes no stored hash.
  static const json::Object defaults = to_json(Policy());
  static const Policy plain;
  json::Object chosen = handoff.policy == plain ? json::Object() : to_json(handoff.policy);
  for (const auto& setting : defaults) {
    const json::Value* given = chosen.if_contains(setting.key());
    if (given != nullptr && *given == setting.value()) chosen.erase(setting.key());
  }
  return json::hash_of_array({handoff.worker_class, &chosen});
}

std::string next_attempt_id(const Handoff& handoff, const StoreIdentity& store) {
  // One that is not stored yet has no key. Its attempt is carried or counted, and nobody calls about that.
  if (handoff.key == 0)
    return fmt::format("{}_{}", id_from("a_", hash_of(handoff.id)), handoff.attempts.size() + 1);
  return attempt_id(store, handoff.key, std::ssize(handoff.attempts) + 1);
}

Attempt attempt_over(const Route& route, const Handoff& handoff, const StoreIdentity& store, bool listens,
                     const std::optional<Booking>& booking) {
  Booking agreed = booking ? *booking : booking_for(route, size_of(handoff));
  const std::string id = next_attempt_id(handoff, store);
  Attempt attempt{.id = id,
                  .owner = std::string(runtime_name),
                  .provenance = {.worker_session_id = "call/" + id,
                                 .transport = std::string(name_of(route.kind)),
                                 .route = route.name,
                                 .provider = route.provider,
                                 .requested_model = route.model},
                  .lease = handoff.policy.lease,
                  .cost = cost_over(route, handoff, agreed.worst)};
  if (route.is_api()) attempt.terms = std::move(agreed.terms);
  if (route.batch) {
    attempt.owner = attempt_caller(id).name;
    attempt.lease = time_to_collect;
    attempt.is_handed_over = true;
  }
  if (!route.node.empty()) {
    attempt.owner = node_caller_name(route.node);
    attempt.provenance.node = route.node;
    return attempt;
  }
  if ((route.kind == RouteKind::service && listens) || route.kind == RouteKind::human)
    attempt.owner = attempt_caller(id).name;
  if (route.kind == RouteKind::github) {
    attempt.owner = route.caller;
    attempt.provenance.attested_by = Attestation::token;
  }
  return attempt;
}

Attempt attempt_for(const Claim& claim, const Handoff& handoff, const StoreIdentity& store) {
  const Claimant& worker = *claim.worker;
  return {.id = next_attempt_id(handoff, store),
          .owner = worker.caller.name,
          .provenance = {.worker_session_id = worker.session_id,
                         .transport = worker.caller.transport,
                         .attested_by = Attestation::token},
          .claim_key = claim.request_key,
          .lease = claim.lease.value_or(handoff.policy.lease)};
}

std::optional<std::pair<HandoffKey, std::int64_t>> read_attempt_id(std::string_view id,
                                                                   const StoreIdentity& store) {
  HandoffKey key = 0;
  std::int64_t number = 0;
  const std::string_view numbers = id.substr(std::min(id.size(), store.incarnation.size() + 3));
  const char* const gap = std::from_chars(numbers.begin(), numbers.end(), key).ptr;
  if (gap != numbers.end()) std::from_chars(gap + 1, numbers.end(), number);
  if (key < 1 || number < 1 || id != attempt_id(store, key, number)) return std::nullopt;
  return std::pair(key, number);
}

bool is_of_another_incarnation(std::string_view attempt_id, const StoreIdentity& store) {
  const std::string_view named =
      attempt_id.substr(std::min<std::size_t>(attempt_id.size(), 2), store.incarnation.size());
  return named != store.incarnation && read_attempt_id(attempt_id, {.incarnation = std::string(named)});
}

Change claim(Handoff handoff, Attempt attempt, const Occasion& occasion) {
  ensure(handoff.state == State::queued, "only a queued handoff is claimed");
  attempt.number = std::ssize(handoff.attempts) + 1;
  attempt.claimed_at = occasion.at;
  attempt.expires_at = occasion.at + attempt.lease;
  handoff.attempts.push_back(std::move(attempt));
  handoff.state = State::leased;
  return record_attempt(std::move(handoff), "claimed", {}, occasion);
}

Change extend(Handoff handoff, WallTime expires_at, bool as_grace, const Occasion& occasion) {
  ensure(handoff.active_attempt() != nullptr, "only an active attempt is extended");
  handoff.attempts.back().expires_at = expires_at;
  handoff.attempts.back().in_grace = as_grace;
  return record_attempt(std::move(handoff), as_grace ? "given_grace" : "extended", {}, occasion);
}

Change hand_over(Handoff handoff, Millis lease, const Occasion& occasion) {
  ensure(handoff.active_attempt() != nullptr, "only an active attempt is handed over");
  Attempt& attempt = handoff.attempts.back();
  attempt.is_handed_over = true;
  attempt.in_grace = false;
  attempt.lease = lease;
  attempt.expires_at = occasion.at + lease;
  Change change = record_attempt(std::move(handoff), "handed_over", {}, occasion);
  change.observes_route = true;
  return change;
}

Change end_attempt(Handoff handoff, Ending ending, const Occasion& occasion) {
  const Millis least_rest = ending.retry_after;
  const bool is_final = ending.is_final;
  const Attempt& ended = close_attempt(handoff, std::move(ending), occasion.at);
  const auto failures = std::ranges::count_if(
      handoff.attempts, [&](const Attempt& attempt) { return counts(handoff, attempt); });
  const auto releases = ended.number - handoff.forgiven_attempts - failures;
  const bool counted = counts(handoff, ended);
  if (counted ? is_final || failures >= handoff.policy.max_attempts : releases >= max_released_attempts) {
    handoff.state = State::failed;
  } else {
    enqueue(handoff,
            counted ? std::max(least_rest, backoff_after(failures, handoff.policy.backoff, occasion.jitter))
                    : 0ms,
            occasion.at);
  }
  return record_attempt(std::move(handoff), "attempt_ended", {}, occasion);
}

Change note_late_answer(Handoff handoff, std::int64_t number, AnswerNote answer, const Occasion& occasion) {
  handoff.attempt(number).late_answer = std::move(answer);
  return record_attempt(std::move(handoff), "answered_late", {}, occasion, number);
}

Expected<std::optional<Change>> cancel(Handoff handoff, const Occasion& occasion) {
  if (handoff.result) return result_stands(handoff, "cancelled");
  if (handoff.state == State::cancelled) return std::optional<Change>();
  handoff.state = State::cancelled;
  if (handoff.active_attempt() == nullptr) return record(std::move(handoff), "cancelled", {}, occasion);
  const Ending ending{AttemptStatus::cancelled, "cancelled",
                      fmt::format("The handoff was cancelled by {}.", occasion.caller)};
  close_attempt(handoff, ending, occasion.at);
  return record_attempt(std::move(handoff), "cancelled", {}, occasion);
}

Expected<Change> retry(const Dossier& dossier, const Rerouting& rerouting, const Caller& caller,
                       WallTime now) {
  Handoff handoff = dossier.handoff;
  if (handoff.result) return result_stands(handoff, "retried");
  if (handoff.pruned) return pruned_handoff(handoff.id, "retried");
  if (handoff.state == State::leased) {
    return Problem{
        Code::wrong_state,
        fmt::format(
            "Handoff '{}' has an attempt running. Wait for it, or cancel the handoff and then retry it.",
            handoff.id)};
  }
  const bool reroutes = rerouting.worker_class || !rerouting.policy.empty();
  if (reroutes && caller.name != handoff.askers.at(0).caller && !caller.may(Scope::admin)) {
    return Problem{
        Code::forbidden,
        "Only the first asker or an admin may change a handoff's class or policy. Retry it as it is."};
  }
  handoff.worker_class = rerouting.worker_class.value_or(handoff.worker_class);
  handoff.policy = policy_from(rerouting.policy, handoff.policy);
  if (const VerdictRule& rule = handoff.policy.verdict; rule != dossier.handoff.policy.verdict) {
    if (auto problem = check_verdict_rule(rule)) return *problem;
    const json::Value question = handoff.semantic ? read_part(dossier.texts->question) : nullptr;
    if (auto problem = check_gate(json::member(question, "return_contract"), rule)) return *problem;
  }
  if (handoff.policy.quote_pointers != dossier.handoff.policy.quote_pointers) {
    if (auto problem =
            check_quote_pointers(read_part(dossier.texts->question), handoff.policy.quote_pointers))
      return *problem;
  }
  handoff.forgiven_attempts = std::ssize(handoff.attempts);
  enqueue(handoff, rerouting.policy.contains("delay_ms") ? handoff.policy.delay : 0ms, now);
  json::Object facts{{"routing_hash", routing_hash(handoff)}};
  return record(std::move(handoff), "retried", std::move(facts), {now, caller.name});
}

bool counts(const Handoff& handoff, const Attempt& attempt) {
  return attempt.number > handoff.forgiven_attempts &&
         (attempt.status == AttemptStatus::failed || attempt.status == AttemptStatus::expired ||
          attempt.status == AttemptStatus::invalid);
}

}  // namespace bailiff::rules
