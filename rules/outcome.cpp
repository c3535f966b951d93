#include "rules/outcome.hpp"

#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/consumption.hpp"
#include "rules/unwrap.hpp"
#include "rules/validation.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t max_detail_bytes = 2000;

/// A worker's own words may hold anything, so this cannot fail on their content.
std::string storable(std::string_view bytes, const Texts& texts) {
  std::string kept = text::repaired(bytes);
  // Only the end of a long stream arrives, so a think block may have lost its opening tag.
  if (const auto close = kept.rfind(think_close); close != std::string::npos)
    kept.erase(0, close + think_close.size());
  kept.resize(std::min(kept.size(), kept.find(think_open)));
  for (const auto& forbidden : forbidden_text_of(texts)) kept = text::replaced(kept, forbidden, "[…]");
  return text::tail(text::trimmed(kept), max_detail_bytes);
}

std::optional<AnswerNote> note_of(const Failure& failure, const Handoff& handoff) {
  if (failure.partial_reply.empty()) return std::nullopt;
  return note_of_partial(failure.partial_reply, handoff.policy.verdict);
}

Change fail(const Dossier& dossier, const Failure& failure, const Occasion& occasion) {
  std::string detail = storable(failure.detail, *dossier.texts);
  if (const auto diagnostics = storable(failure.diagnostics, *dossier.texts); !diagnostics.empty())
    detail += "\n" + diagnostics;
  const auto status = failure.blame == Blame::call ? AttemptStatus::failed : AttemptStatus::released;
  return end_attempt(dossier.handoff,
                     {status, failure.code, std::move(detail), note_of(failure, dossier.handoff)}, occasion);
}

Change accept(Handoff handoff, Assessment assessment, const Occasion& occasion) {
  Attempt& attempt = handoff.attempts.back();
  attempt.status = AttemptStatus::valid;
  attempt.ended_at = occasion.at;
  attempt.answer = assessment.note;
  Result result{attempt.number, assessment.note.hash, std::move(assessment.verdict.value),
                assessment.verdict.polarity};
  result.seal = seal_of(handoff, result);
  json::Object facts{{"result_hash", result.hash}, {"seal", result.seal}};
  const auto number = attempt.number;
  handoff.result = std::move(result);
  handoff.state = State::validated;
  Change change = record_attempt(std::move(handoff), number, "validated", std::move(facts), occasion);
  change.texts = std::make_shared<const Texts>(Texts{.output = std::move(assessment.output)});
  change.adds_result = true;
  return change;
}

Change complete(const Dossier& dossier, const Answer& answer, const Occasion& occasion) {
  Handoff handoff = dossier.handoff;
  handoff.attempts.back().provenance.model = answer.model;
  Assessment assessment = assess(dossier, handoff.attempts.back(), answer);
  if (assessment.reasons.empty()) return accept(std::move(handoff), std::move(assessment), occasion);
  std::string detail =
      text::head("The answer is invalid: " + text::joined(assessment.reasons, "; ") + ".", max_detail_bytes);
  return end_attempt(std::move(handoff),
                     {AttemptStatus::invalid, assessment.code, std::move(detail), assessment.note}, occasion);
}

}  // namespace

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

std::optional<Change> conclude(const Dossier& dossier, std::int64_t number, const Outcome& outcome,
                               const Occasion& occasion) {
  const Attempt& attempt = dossier.handoff.attempt(number);
  const Answer* answer = std::get_if<Answer>(&outcome);
  if (attempt.status == AttemptStatus::active) {
    return answer != nullptr ? complete(dossier, *answer, occasion)
                             : fail(dossier, std::get<Failure>(outcome), occasion);
  }
  if (attempt.answer) return std::nullopt;
  const auto note = answer != nullptr ? assess(dossier, attempt, *answer).note
                                      : note_of(std::get<Failure>(outcome), dossier.handoff);
  if (!note) return std::nullopt;
  return note_late_answer(dossier.handoff, number, *note, occasion);
}

}  // namespace bailiff::rules
