#include "rules/effects/consumption.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/answers/verdict.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/sessions.hpp"

namespace bailiff::rules {
namespace {

Problem altered(Code code, std::string_view part, const std::string& id) {
  return {code, fmt::format("The stored {} '{}' has been altered, so it was not consumed. Run `bailiff "
                            "check`, and restore the data folder from a backup.",
                            part, id)};
}

std::optional<Problem> check_expectations(const Found& found, const Receipt& receipt,
                                          const Consumption& terms) {
  if (terms.fingerprint && (!found.dossier || *terms.fingerprint != found.dossier->handoff.fingerprint)) {
    return field_problem(
        Code::fingerprint_mismatch, "/fingerprint",
        "is not that of the question which this answers. Nothing was consumed: read it again");
  }
  if (terms.result_hash && *terms.result_hash != receipt.result_hash) {
    return field_problem(
        Code::result_hash_conflict, "/result_hash",
        fmt::format("is not the stored one, which is {}. Nothing was consumed: read it again",
                    receipt.result_hash));
  }
  return std::nullopt;
}

Problem nothing_left_of(const Found& found) {
  if (found.dossier) return pruned_handoff(found.dossier->handoff.id, "given to a new consumer");
  return {Code::pruned,
          fmt::format("The payload of event '{}' has been erased, so it cannot be given to a new "
                      "consumer. To go on, post it again under a new idempotency_key.",
                      found.event.value().id)};
}

void place(std::vector<Receipt>& receipts, Receipt receipt) {
  const auto own = std::ranges::find(receipts, receipt.consumer, &Receipt::consumer);
  (own == receipts.end() ? receipts.emplace_back() : *own) = std::move(receipt);
}

}  // namespace

const std::vector<Receipt>& Source::receipts() const {
  return found_.dossier ? found_.dossier->handoff.receipts : found_.event.value().receipts;
}

const Receipt* Source::receipt_of(std::string_view consumer) const {
  const auto receipt = std::ranges::find(receipts(), consumer, &Receipt::consumer);
  return receipt == receipts().end() ? nullptr : &*receipt;
}

bool Source::is_owed_to(std::string_view consumer) const {
  return std::ranges::count(found_.dossier ? found_.dossier->handoff.owed : found_.event.value().owed,
                            consumer) > 0;
}

bool Source::is_pruned() const {
  return found_.dossier ? found_.dossier->handoff.pruned.has_value()
                        : found_.event.value().pruned_at.has_value();
}

std::optional<Problem> Source::check_reach(const Caller& caller) const {
  return found_.dossier ? rules::check_reach(caller, found_.dossier->handoff)
                        : rules::check_reach(caller, found_.event.value());
}

std::optional<Problem> Source::check_intact() const {
  const auto all_are_for = [&](const Hash& hash) {
    return std::ranges::count(receipts(), hash, &Receipt::result_hash) == std::ssize(receipts());
  };
  if (!found_.dossier) {
    const Event& event = found_.event.value();
    if ((event.pruned_at || json::hash(read_part(*found_.payload)) == event.payload_hash) &&
        all_are_for(event.payload_hash))
      return std::nullopt;
    return altered(Code::result_hash_conflict, "payload of event", event.id);
  }
  const Handoff& handoff = found_.dossier->handoff;
  if (!handoff.result) {
    return Problem{Code::wrong_state,
                   fmt::format("Handoff '{}' is {}, and has no result to consume. Wait for one, or retry it.",
                               handoff.id, name_of(handoff.state))};
  }
  if (!handoff.pruned && !question_is_intact(*found_.dossier))
    return altered(Code::fingerprint_mismatch, "question of handoff", handoff.id);
  if (result_is_intact(*found_.dossier) && all_are_for(handoff.result->hash)) return std::nullopt;
  return altered(Code::result_hash_conflict, "result of handoff", handoff.id);
}

Receipt Source::new_receipt(const std::string& consumer, const StoreIdentity& store, WallTime now) const {
  if (found_.dossier) {
    const Handoff& handoff = found_.dossier->handoff;
    return {receipt_id(store, SubjectKind::handoff, handoff.id, consumer), consumer,
            handoff.result.value().hash, Effect::pending, now};
  }
  const Event& event = found_.event.value();
  return {receipt_id(store, SubjectKind::event, event.id, consumer), consumer, event.payload_hash,
          Effect::pending, now};
}

Transaction Source::put(Receipt receipt, std::string action, const Occasion& occasion) const {
  json::Object facts = receipt_facts(receipt);
  facts["receipt_id"] = receipt.id;
  if (!found_.dossier) {
    Event after = found_.event.value();
    place(after.receipts, std::move(receipt));
    return {.event = step_to(std::move(after), std::move(action), std::move(facts), occasion)};
  }
  Handoff after = found_.dossier->handoff;
  place(after.receipts, std::move(receipt));
  after.state = State::consumed;
  return {record(std::move(after), std::move(action), std::move(facts), occasion)};
}

Reply Source::reply_with(const Receipt& receipt) const {
  Reply reply{.body = json::Object(16), .payload = found_.payload};
  json::Object& body = reply.body;
  body["receipt_id"] = receipt.id;
  body["consumer"] = receipt.consumer;
  body["effect"] = effect_view(receipt.effect);
  body["result"] = nullptr;
  const Handoff* handoff = found_.dossier ? &found_.dossier->handoff : nullptr;
  if (handoff != nullptr) {
    reply.texts = found_.dossier->texts;
    body["result"] = result_view_of(*handoff);
    body["handoff_id"] = handoff->id;
    body["job_id"] = handoff->job_id;
    body["source_session_id"] = handoff->source_session_id();
    body["resource_id"] = handoff->resource_id;
    body["task_or_gate"] = handoff->gate;
    body["fingerprint"] = handoff->fingerprint;
    body["flags"] = flags_of(*handoff);
    body["pruned_at"] = pruned_at(*handoff);
    body["trace"] = handoff->trace;
  }
  if (found_.event) {
    json::Object event = view_of(*found_.event, handoff);
    event.stable_erase("receipts");
    body["event_id"] = found_.event->id;
    body["event"] = std::move(event);
  }
  return reply;
}

Expected<Decision> consume(const Found& found, const Consumption& terms, const Caller& caller,
                           const StoreIdentity& store, WallTime now) {
  const Source source(found);
  if (auto problem = source.check_reach(caller)) return *problem;
  if (source.is_owed_to(terms.consumer)) return reserved_consumer();
  const Receipt* existing = source.receipt_of(terms.consumer);
  if (existing == nullptr && source.is_pruned()) return nothing_left_of(found);
  if (auto problem = source.check_intact()) return *problem;
  Receipt receipt = existing != nullptr ? *existing : source.new_receipt(terms.consumer, store, now);
  if (auto problem = check_expectations(found, receipt, terms)) return *problem;
  if (existing == nullptr && !terms.hold) receipt.effect = Effect::done;

  Decision decision{source.reply_with(receipt)};
  decision.reply.body["status"] = existing != nullptr ? "already_consumed" : "consumed";
  if (existing != nullptr) return decision;
  const Occasion occasion{now, caller.name};
  decision.transaction = source.put(std::move(receipt), "consumed", occasion);
  if (terms.checkpoint) {
    auto step = advance_session(found.session, *terms.checkpoint, occasion);
    if (!step) return step.error();
    decision.transaction.session = std::move(*step);
  }
  return decision;
}

std::string receipt_id(const StoreIdentity& store, SubjectKind kind, const std::string& source_id,
                       const std::string& consumer) {
  return id_from("r_", json::hash_of_array({store.id, name_of(kind), source_id, consumer}));
}

json::Object receipt_facts(const Receipt& receipt) {
  return {{"consumer", receipt.consumer},
          {"result_hash", receipt.result_hash},
          {"effect", name_of(receipt.effect)}};
}

Problem reserved_consumer() {
  return field_problem(Code::forbidden, "/consumer",
                       "is a configured consumer, for which only bailiff consumes. Use a name of your own");
}

Hash seal_of(const Handoff& handoff, const Result& result) {
  // With these, the flag for a discarded negative cannot be edited away either.
  const auto negatives = std::ranges::count_if(handoff.attempts, [](const Attempt& attempt) {
    return attempt.answer && attempt.answer->polarity == Polarity::negative;
  });
  return json::hash_of_array({handoff.id, handoff.resource_id, handoff.gate, handoff.fingerprint,
                              result.attempt_number, result.hash, &result.verdict, name_of(result.polarity),
                              negatives});
}

bool question_is_intact(const Dossier& dossier) {
  return json::hash(*json::Glance(dossier.texts->question)) == dossier.handoff.fingerprint;
}

bool result_is_intact(const Dossier& dossier) {
  const Handoff& handoff = dossier.handoff;
  if (!handoff.result) return true;
  const Result& result = *handoff.result;
  // With the output gone, only the journal can vouch for the verdict.
  if (handoff.pruned) return seal_of(handoff, result) == result.seal;
  const auto output = json::parse(dossier.texts->output, json::max_wrapped_depth);
  if (!output || json::hash(*output) != result.hash || seal_of(handoff, result) != result.seal) return false;
  for (const json::Value& vote : json::elements(json::member(*output, "votes"))) {
    const auto cast = dossier.texts->votes.find(json::string_at(vote, "handoff_id"));
    if (cast != dossier.texts->votes.end() &&
        json::hash(read_part(cast->second)) != json::string_at(vote, "result_hash"))
      return false;
  }
  const Verdict verdict = verdict_of(*output, handoff.verdict_rule());
  return verdict.value == result.verdict && verdict.polarity == result.polarity;
}

}  // namespace bailiff::rules
