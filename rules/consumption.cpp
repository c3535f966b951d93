#include "rules/consumption.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/verdict.hpp"

namespace bailiff::rules {
namespace {

Problem altered(Code code, const Handoff& handoff, std::string_view part) {
  return {
      code,
      fmt::format(
          "The stored {} of handoff '{}' has been altered, so it was not consumed. Run `bailiff check`, and "
          "restore the data folder from a backup.",
          part, handoff.id)};
}

std::optional<Problem> check_consumable(const Dossier& dossier, const ConsumeTerms& terms) {
  const Handoff& handoff = dossier.handoff;
  if (!handoff.result) {
    return Problem{Code::wrong_state,
                   fmt::format("Handoff '{}' is {}, and has no result to consume. Wait for one, or retry it.",
                               handoff.id, name_of(handoff.state))};
  }
  if (!question_is_intact(dossier)) return altered(Code::fingerprint_mismatch, handoff, "question");
  const Receipt* receipt = handoff.receipt_of(terms.consumer);
  if (!result_is_intact(dossier) || (receipt != nullptr && receipt->result_hash != handoff.result->hash)) {
    return altered(Code::result_hash_conflict, handoff, "result");
  }
  if (terms.fingerprint && *terms.fingerprint != handoff.fingerprint) {
    return field_problem(
        Code::fingerprint_mismatch, "/fingerprint",
        fmt::format("is not this handoff's, which is {}. Nothing was consumed: it answers another question",
                    handoff.fingerprint));
  }
  if (terms.result_hash && *terms.result_hash != handoff.result->hash) {
    return field_problem(
        Code::result_hash_conflict, "/result_hash",
        fmt::format("is not this result's, which is {}. Nothing was consumed: read the result again",
                    handoff.result->hash));
  }
  return std::nullopt;
}

Reply reply_with(const Dossier& dossier, const Receipt& receipt, std::string_view status) {
  json::Object body;
  body["status"] = status;
  body["receipt_id"] = receipt.id;
  body["effect"] = name_of(receipt.effect);
  body["flags"] = flags_of(dossier.handoff);
  body["result"] = result_view_of(dossier.handoff);
  return {200, std::move(body), dossier.texts};
}

}  // namespace

Expected<Decision> consume(const Dossier& dossier, const ConsumeTerms& terms, const StoreIdentity& store,
                           const Occasion& occasion) {
  if (auto problem = check_consumable(dossier, terms)) return *problem;
  if (const Receipt* receipt = dossier.handoff.receipt_of(terms.consumer)) {
    return Decision{reply_with(dossier, *receipt, "already_consumed")};
  }
  Handoff after = dossier.handoff;
  const Receipt receipt{receipt_id(store, after.id, terms.consumer), terms.consumer,
                        after.result.value().hash, Effect::done, occasion.at};
  after.receipts.push_back(receipt);
  after.state = State::consumed;
  json::Object facts{
      {"receipt_id", receipt.id}, {"consumer", receipt.consumer}, {"result_hash", receipt.result_hash}};
  Change change = record(std::move(after), "consumed", std::move(facts), occasion);
  change.adds_receipt = true;
  return Decision{reply_with(dossier, receipt, "consumed"), std::move(change)};
}

std::string receipt_id(const StoreIdentity& store, const std::string& handoff_id,
                       const std::string& consumer) {
  return id_from("r_", json::hash(json::Array{store.id, "handoff", handoff_id, consumer}));
}

Hash seal_of(const Handoff& handoff, const Result& result) {
  return json::hash(json::Array{handoff.id, handoff.resource_id, handoff.gate, handoff.fingerprint,
                                result.attempt_number, result.hash, result.verdict,
                                name_of(result.polarity)});
}

bool question_is_intact(const Dossier& dossier) {
  return json::hash(read_part(dossier.texts->question)) == dossier.handoff.fingerprint;
}

bool result_is_intact(const Dossier& dossier) {
  const Handoff& handoff = dossier.handoff;
  if (!handoff.result) return true;
  const Result& result = *handoff.result;
  const auto output = json::parse(dossier.texts->output, json::max_wrapped_depth);
  if (!output || json::hash(*output) != result.hash || seal_of(handoff, result) != result.seal) return false;
  const Verdict verdict = verdict_of(*output, handoff.policy.verdict);
  return verdict.value == result.verdict && verdict.polarity == result.polarity;
}

}  // namespace bailiff::rules
