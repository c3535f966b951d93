#include "rules/attempts/outcome.hpp"

#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "platform/text.hpp"
#include "rules/answers/thinking.hpp"
#include "rules/answers/validation.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/intake/events.hpp"
#include "rules/spend/spend.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t max_detail_bytes = 2000;

/// A worker's own words may hold anything, so this cannot fail on their content.
std::string storable(std::string_view bytes, const Texts& texts) {
  std::string kept = text::repaired(clear_of_thinking(bytes));
  for (const auto& forbidden : forbidden_text_of(texts)) kept = text::replaced(kept, forbidden, "[…]");
  return text::tail(text::trimmed(kept), max_detail_bytes);
}

std::optional<AnswerNote> note_of(const Failure& failure, const Dossier& dossier) {
  if (failure.partial_reply.empty()) return std::nullopt;
  return note_of_partial(failure.partial_reply, dossier);
}

Change fail(Dossier dossier, const Failure& failure, const Occasion& occasion) {
  std::string detail = storable(failure.detail, *dossier.texts);
  if (const auto diagnostics = storable(failure.diagnostics, *dossier.texts); !diagnostics.empty())
    detail += "\n" + diagnostics;
  const auto status = failure.blame == Blame::call ? AttemptStatus::failed : AttemptStatus::released;
  Attempt& attempt = dossier.handoff.attempts.back();
  if (failure.model && storable(*failure.model, *dossier.texts) == *failure.model)
    attempt.provenance.model = failure.model;
  attempt.usage = failure.usage;
  Ending ending{
      status,          failure.code, std::move(detail), note_of(failure, dossier), failure.retry_after,
      failure.is_final};
  return end_attempt(std::move(dossier.handoff), std::move(ending), occasion);
}

std::string sentence_of(std::string_view lead, const std::vector<std::string>& reasons) {
  return text::head(fmt::format("{}: {}.", lead, text::joined(reasons, "; ")), max_detail_bytes);
}

/// The attempt stays open for a corrected answer. A negative one is not forgotten for that.
Change note_refusal(Handoff handoff, const AnswerNote& note, const Occasion& occasion) {
  Attempt& attempt = handoff.attempts.back();
  attempt.detail = sentence_of("An answer was refused", attempt.reasons);
  if (!attempt.late_answer || attempt.late_answer->polarity != Polarity::negative) attempt.late_answer = note;
  return record_attempt(std::move(handoff), "answer_refused", {}, occasion);
}

Change complete(Dossier dossier, const Answer& answer, const std::vector<Consumer>& consumers,
                const Occasion& occasion) {
  Handoff& handoff = dossier.handoff;
  Attempt& attempt = handoff.attempts.back();
  const Provenance unsigned_provenance = attempt.provenance;
  if (const auto& signer = answer.signer) {
    attempt.provenance.reviewer = signer->reviewer;
    attempt.provenance.worker_session_id = signer->session_id;
    attempt.provenance.attested_by = signer->attested_by;
  }
  Assessment assessment = assess(dossier, attempt, answer);
  if (!assessment.reasons.empty()) attempt.reasons = assessment.reasons;
  if (answer.signer && !assessment.reasons.empty()) {
    attempt.provenance = unsigned_provenance;
    return note_refusal(std::move(handoff), assessment.note, occasion);
  }
  if (!assessment.leaks) {
    if (answer.provider) attempt.provenance.provider = answer.provider;
    attempt.provenance.model = answer.model;
    attempt.provenance.response_id = answer.response_id;
    attempt.usage = answer.usage;
  }
  if (!answer.superseded.empty()) {
    AnswerNote earlier = note_of_partial(answer.superseded, dossier);
    if (earlier.polarity == Polarity::negative) attempt.late_answer = std::move(earlier);
  }
  if (assessment.reasons.empty())
    return accept(std::move(handoff), std::move(assessment), consumers, occasion);
  Ending ending{AttemptStatus::invalid, assessment.code,
                sentence_of("The answer is invalid", assessment.reasons), assessment.note};
  return end_attempt(std::move(handoff), std::move(ending), occasion);
}

/// Anyone may come to hold a link, so it gives no say once its attempt has ended.
bool is_by_link(const Attempt& attempt, const Answer& answer) {
  return answer.signer && answer.signer->attested_by == Attestation::declared &&
         attempt.provenance.transport != relay_transport;
}

/// What is told to one whose answer came second.
Problem answered_first(const Handoff& handoff, const Attempt& attempt, const Answer& second) {
  const auto& first = attempt.provenance.reviewer;
  Problem problem{
      Code::result_hash_conflict,
      first ? fmt::format("{} answered first, and that answer stands. This one was not stored.", *first)
            : fmt::format("Attempt {} has given another answer, which stands. This one was not stored.",
                          attempt.id)};
  if (first) problem.extra["answered_by"] = *first;
  if (handoff.discarded_negative() && attempt.late_answer &&
      attempt.late_answer->hash == hash_of_reply(second.text))
    problem.detail += " As it is negative, the result is now flagged.";
  return problem;
}

}  // namespace

Change accept(Handoff handoff, Assessment assessment, const std::vector<Consumer>& consumers,
              const Occasion& occasion, json::Object facts) {
  Attempt& attempt = handoff.attempts.back();
  attempt.status = AttemptStatus::valid;
  attempt.ended_at = occasion.at;
  attempt.answer = assessment.note;
  if (!assessment.unverified_quotes.empty()) {
    attempt.code = unverified_quote;
    attempt.detail = sentence_of("These quotes are not in the input", assessment.unverified_quotes);
  }
  Result result{attempt.number, assessment.note.hash, std::move(assessment.verdict.value),
                assessment.verdict.polarity};
  result.seal = seal_of(handoff, result);
  facts.reserve(12);
  facts["result_hash"] = result.hash;
  facts["seal"] = result.seal;
  handoff.result = std::move(result);
  handoff.state = State::validated;
  handoff.owed = consumers_of(handoff, consumers);
  if (!handoff.owed.empty()) facts["owed_to"] = json::array_of(handoff.owed);
  Change change = record_attempt(std::move(handoff), "validated", std::move(facts), occasion);
  change.texts = std::make_shared<const Texts>(Texts{.output = std::move(assessment.output)});
  return change;
}

Packet packet_for(const Dossier& dossier, const Attempt& attempt) {
  const Handoff& handoff = dossier.handoff;
  const json::Value enclosures = read_part(dossier.texts->enclosures);
  return {.handoff_id = handoff.id,
          .job_id = handoff.job_id,
          .attempt_id = attempt.id,
          .attempt_number = attempt.number,
          .source_session_id = handoff.source_session_id(),
          .resource_id = handoff.resource_id,
          .gate = handoff.gate,
          .relay_or_native_refs = json::members(json::member(enclosures, "relay_or_native_refs")),
          .fingerprint = handoff.fingerprint,
          .question = dossier.texts->question};
}

std::string lease_token(const StoreIdentity& store, const std::string& attempt_id) {
  return hmac_of(store.secret, "lease " + attempt_id);
}

std::string attempt_credential(const StoreIdentity& store, const std::string& attempt_id) {
  return fmt::format("blf_{}.{}", attempt_id, hmac_of(store.secret, "credential " + attempt_id));
}

std::optional<Caller> caller_with_credential(std::string_view secret, const StoreIdentity& store) {
  constexpr std::string_view prefix = "blf_";
  const auto dot = secret.find('.');
  if (!secret.starts_with(prefix) || dot == std::string_view::npos) return std::nullopt;
  const std::string id(secret.substr(prefix.size(), dot - prefix.size()));
  return same_secret(secret, attempt_credential(store, id)) ? std::optional(attempt_caller(id))
                                                            : std::nullopt;
}

Grant grant_of(const Dossier& dossier, const Attempt& attempt, const StoreIdentity& store) {
  return {packet_for(dossier, attempt), lease_token(store, attempt.id), attempt.lease, attempt.expires_at};
}

std::optional<Change> conclude(const Dossier& dossier, std::int64_t number, const Outcome& outcome,
                               const std::vector<Consumer>& consumers, const Occasion& occasion) {
  const Attempt& attempt = dossier.handoff.attempt(number);
  const Answer* answer = std::get_if<Answer>(&outcome);
  const bool is_refused = answer != nullptr && answer->is_oversized;
  if (attempt.status == AttemptStatus::active && !is_refused) {
    Dossier paid = dossier;
    if (attempt.cost) paid.handoff.attempt(number).cost = settled(*attempt.cost, outcome);
    Change change = answer != nullptr ? complete(std::move(paid), *answer, consumers, occasion)
                                      : fail(std::move(paid), std::get<Failure>(outcome), occasion);
    change.observes_route =
        attempt.provenance.route && (answer != nullptr || std::get<Failure>(outcome).blame != Blame::runtime);
    return change;
  }
  if (answer != nullptr && is_by_link(attempt, *answer) && attempt.status != AttemptStatus::active)
    return std::nullopt;
  const auto note = answer != nullptr ? assess(dossier, attempt, *answer).note
                                      : note_of(std::get<Failure>(outcome), dossier);
  if (!note) return std::nullopt;
  const bool is_repeat = attempt.answer && attempt.answer->hash == note->hash;
  // A repeat is news only if it now shows a reject: at the right address, or in the words around the output.
  if (is_repeat && attempt.answer->polarity == Polarity::negative) return std::nullopt;
  if ((is_repeat || is_refused) && note->polarity != Polarity::negative) return std::nullopt;
  // One late answer is kept, and a negative one in preference.
  if (attempt.late_answer &&
      (attempt.late_answer->polarity == Polarity::negative || note->polarity != Polarity::negative))
    return std::nullopt;
  return note_late_answer(dossier.handoff, number, *note, occasion);
}

Expected<Reply> reply_to(const Handoff& handoff, std::int64_t number, const Outcome& outcome,
                         bool was_first) {
  const Attempt& attempt = handoff.attempt(number);
  if (const auto* failure = std::get_if<Failure>(&outcome)) {
    if (attempt.code != failure->code) return lease_lost(attempt);
    return Reply{200, {{"attempt_id", attempt.id}, {"status", name_of(attempt.status)}}};
  }
  if (attempt.status == AttemptStatus::active && !std::get<Answer>(outcome).is_oversized) {
    return Problem{
        .code = Code::semantic_invalid,
        .detail = sentence_of("The answer is invalid", attempt.reasons) + " Correct it, and send it again.",
        .extra = {{"reasons", json::array_of(attempt.reasons)}}};
  }
  if (attempt.status == AttemptStatus::active) {
    return Problem{
        Code::too_large,
        "An output may be at most 1 MiB as JSON, and a text 4 MiB. Shorten it; the lease is still yours.",
        "/output"};
  }
  if (attempt.status != AttemptStatus::valid && attempt.status != AttemptStatus::invalid)
    return lease_lost(attempt);
  const auto& answer = std::get<Answer>(outcome);
  if (!was_first && (attempt.answer.value().hash != hash_of_reply(answer.text) ||
                     (answer.signer && answer.signer->reviewer != attempt.provenance.reviewer)))
    return answered_first(handoff, attempt, answer);
  if (attempt.status == AttemptStatus::invalid) {
    return Problem{.code = Code::semantic_invalid,
                   .detail = attempt.detail + " The attempt has ended; claim again for a new one.",
                   .extra = {{"reasons", json::array_of(attempt.reasons)}}};
  }
  const Result& result = handoff.result.value();
  Reply reply{
      200,
      {{"result_hash", result.hash}, {"verdict", result.verdict}, {"polarity", name_of(result.polarity)}}};
  // A reviewer on a human route is shown nothing of other verdicts.
  if (attempt.provenance.transport == relay_transport) reply.body["flags"] = flags_of(handoff);
  return reply;
}

std::optional<Problem> check_owner(const Handoff& handoff, const AttemptCall& call, std::int64_t kept) {
  if (call.number > std::ssize(handoff.attempts)) {
    // A node has no lease token to vouch for the attempt, and would repeat the call for ever.
    return call.caller.starts_with(node_caller_name(""))
               ? Problem{Code::not_found, "There is no such attempt."}
               : interrupted();
  }
  const Attempt& attempt = handoff.attempt(call.number);
  const Answer* answer = call.outcome ? std::get_if<Answer>(call.outcome.get()) : nullptr;
  const bool is_signed = answer != nullptr && answer->signer;
  if (attempt.is_by_hand() != is_signed)
    return Problem{Code::lease_lost,
                   "This attempt is with a person. Its answer goes to relay_import or answer_review."};
  if (!is_signed && attempt.owner != call.caller)
    return Problem{Code::lease_lost,
                   "This attempt was claimed by another caller, and only that one can act on it."};
  // Its own lease actor has died, and the next is on its way.
  if (attempt.status == AttemptStatus::active && call.number != kept) return interrupted();
  return std::nullopt;
}

Problem lease_lost(const Attempt& attempt) {
  if (attempt.is_by_hand()) {
    return {Code::lease_lost, attempt.status == AttemptStatus::valid
                                  ? fmt::format("This question has been answered by {}.",
                                                attempt.provenance.reviewer.value_or("someone else"))
                                  : fmt::format("Attempt {} has ended as {}, and takes no answer any more.",
                                                attempt.id, name_of(attempt.status))};
  }
  return {
      Code::lease_lost,
      fmt::format(
          "Attempt {} has ended as {}, so its lease is no longer yours. Stop work on it, and claim again.",
          attempt.id, name_of(attempt.status))};
}

}  // namespace bailiff::rules
