#include "rules/answers/validation.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/schema.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/answers/legibility.hpp"
#include "rules/answers/quotes.hpp"
#include "rules/answers/unwrap.hpp"
#include "rules/intake/contract.hpp"
#include "rules/panels/seating.hpp"
#include "rules/routing/roster.hpp"

namespace bailiff::rules {
namespace {

void fault(Assessment& assessment, std::string_view code, std::string reason) {
  if (assessment.reasons.empty()) assessment.code = code;
  assessment.reasons.push_back(std::move(reason));
}

void check_address(Assessment& assessment, const Handoff& handoff, const json::Value& question,
                   const Answer& answer) {
  if (answer.fingerprint != handoff.fingerprint) {
    fault(assessment, "wrong_fingerprint",
          fmt::format("it answers another fingerprint than {}", handoff.fingerprint));
  }
  if (answer.job_id && *answer.job_id != handoff.job_id) {
    fault(assessment, "wrong_job", fmt::format("it answers another job than '{}'", handoff.job_id));
  }
  const std::string subject = json::optional_string_at(question, "subject_id").value_or(handoff.resource_id);
  // A pruned question no longer says, and a late reject must still count. The fingerprint binds the subject.
  if (!handoff.pruned && answer.subject_id && *answer.subject_id != subject) {
    fault(assessment, "wrong_subject", "it is about another subject than the question's");
  }
}

void check_worker(Assessment& assessment, const Handoff& handoff, const Attempt& attempt,
                  const json::Value& question, const Answer& answer) {
  const auto granted = json::strings_of(json::member(question, "permissions"));
  if (!std::ranges::all_of(answer.permissions_used,
                           [&](const auto& used) { return std::ranges::count(granted, used) > 0; })) {
    fault(assessment, "permission_exceeded", "it used a permission that the question does not grant");
  }
  const Provenance& provenance = attempt.provenance;
  if (provenance.worker_session_id.empty() || provenance.transport.empty()) {
    fault(assessment, "no_provenance", "it does not say which session gave it, or how it came");
  }
  const Claimant worker{.caller = {.name = provenance.reviewer.value_or(attempt.owner)},
                        .session_id = provenance.worker_session_id};
  if (handoff.independent && provenance.attested_by != Attestation::runtime &&
      is_among(worker, handoff.askers)) {
    fault(assessment, "not_independent",
          attempt.is_by_hand() ? "the gate is independent, and this reviewer or session is one that asked"
                               : "the gate is independent, and this worker is one of its askers");
  }
}

void check_judge_is_new(Assessment& assessment, const Handoff& handoff, Attempt attempt,
                        const Answer& answer) {
  if (answer.provider) attempt.provenance.provider = answer.provider;
  attempt.provenance.model = answer.model;
  attempt.provenance.response_id = answer.response_id;
  attempt.answer = assessment.note;
  const auto who = second_say_by(handoff, attempt);
  if (!who) return;
  handoff.is_seat()
      ? fault(assessment, "second_vote", fmt::format("this {} has filled another seat of the panel", *who))
      : fault(assessment, "same_judge",
              fmt::format("this {} has ruled on the question, so cannot hear its appeal", *who));
}

Vocabulary vocabulary_of(const Handoff& handoff, const json::Value& question) {
  const VerdictRule& rule = handoff.policy.verdict;
  const json::Value& contract = json::member(question, "return_contract");
  return {rule, verdicts_listed(contract, rule), contract == standard_contract()};
}

/// Returns whether there is one.
bool check_no_leak(Assessment& assessment, const Texts& texts, const json::Value& value,
                   std::string_view what) {
  const auto forbidden_text = forbidden_text_of(texts);
  const auto leaked =
      std::ranges::find_if(forbidden_text, [&](const auto& text) { return json::mentions(value, text); });
  if (leaked == forbidden_text.end()) return false;
  fault(assessment, "forbidden_text",
        fmt::format("{} contains forbidden_text[{}]", what, leaked - forbidden_text.begin()));
  return true;
}

void check_secrecy(Assessment& assessment, const Texts& texts, const json::Value& output) {
  for (const std::string_view name : reasoning_members) {
    if (json::find(output, name) == nullptr) continue;
    fault(assessment, "private_reasoning",
          fmt::format("the output has the member {}, and private reasoning is never stored", name));
  }
  check_no_leak(assessment, texts, output, "the output");
}

void check_contract_met(Assessment& assessment, const json::Value& question, const json::Value& output) {
  const json::Value* contract = json::find(question, "return_contract");
  if (contract == nullptr) return;
  const auto schema = compiled(*contract);
  if (!schema) return fault(assessment, "contract_violated", "the stored contract cannot be enforced");
  for (const auto& violation : schema->check(output, json::Quoting::schema_only)) {
    const std::string place = violation.pointer.empty() ? "the output" : violation.pointer;
    fault(assessment, "contract_violated",
          fmt::format("{} {} ({})", place, violation.demand, violation.keyword));
  }
}

void check_output(Assessment& assessment, const Dossier& dossier, const json::Value& question,
                  const json::Value& output) {
  const VerdictRule& rule = dossier.handoff.policy.verdict;
  const std::string canonical = json::canonical(output);
  assessment.verdict = verdict_of(output, rule);
  assessment.note = {hash_of(canonical), std::ssize(canonical), assessment.verdict.polarity};
  if (canonical.size() > max_output_bytes)
    return fault(assessment, "too_large", "the output is larger than 1 MiB");
  check_secrecy(assessment, *dossier.texts, output);
  check_contract_met(assessment, question, output);
  if (assessment.reasons.empty() && dossier.handoff.semantic && !rule.positive.empty() &&
      assessment.verdict.polarity == Polarity::neutral) {
    fault(
        assessment, "no_verdict",
        fmt::format("the output has no verdict at {} (for a job that gives none, set policy.positive to [])",
                    rule.pointer));
  }
}

/// A reject with an invented quote stands, or a slip would buy the text another judge.
void check_quotes(Assessment& assessment, const Policy& policy, const json::Value& question,
                  const json::Value& output) {
  assessment.unverified_quotes =
      unverified_quotes(json::member(question, "input"), output, policy.quote_pointers);
  if (assessment.unverified_quotes.empty() || assessment.verdict.polarity != Polarity::positive) return;
  fault(assessment, unverified_quote,
        fmt::format("its verdict is positive, and a quote at {} is not in the input, or is past the 1000th",
                    text::joined(policy.quote_pointers, " or ")));
}

/// Given what it unwraps to, so that a verdict beside a sound object is found as well as the one in it.
bool shows_negative(std::string_view reply, const Fallible<Unwrapped, UnwrapError>& unwrapped,
                    const Vocabulary& vocabulary) {
  if (!unwrapped) return legibly_negative(reply, vocabulary);
  const Polarity polarity = verdict_of(unwrapped->output, vocabulary.rule).polarity;
  return polarity == Polarity::negative || legibly_negative(reply, vocabulary) ||
         (polarity == Polarity::positive && contradicts_a_pass(unwrapped->prose, vocabulary));
}

}  // namespace

Assessment assess(const Dossier& dossier, const Attempt& attempt, const Answer& answer) {
  const Handoff& handoff = dossier.handoff;
  const json::Glance stored(dossier.texts->question);
  const json::Value& question = *stored;
  Assessment assessment;
  check_address(assessment, handoff, question, answer);
  const bool misdirected = !assessment.reasons.empty();
  check_worker(assessment, handoff, attempt, question, answer);
  const json::Value beside = json::Array{
      json::string_or_null(answer.provider),        json::string_or_null(answer.model),
      json::string_or_null(answer.response_id),     answer.usage,
      answer.signer ? answer.signer->reviewer : "", answer.signer ? answer.signer->session_id : ""};
  assessment.leaks = check_no_leak(assessment, *dossier.texts, beside, "its provenance or usage");

  const auto unwrapped = answer.flaw ? UnwrapError{*answer.flaw} : unwrap(answer.text);
  if (unwrapped) {
    check_output(assessment, dossier, question, unwrapped->output);
    if (assessment.verdict.polarity == Polarity::positive && !unwrapped->prose.empty() &&
        contradicts_a_pass(unwrapped->prose, vocabulary_of(handoff, question)))
      fault(assessment, "two_verdicts",
            "the output is positive, and the words around it give a negative verdict");
    if (handoff.kin) check_judge_is_new(assessment, handoff, attempt, answer);
    if (assessment.reasons.empty()) check_quotes(assessment, handoff.policy, question, unwrapped->output);
    if (assessment.reasons.empty()) {
      assessment.output = json::write(unwrapped->output);
      return assessment;
    }
  } else {
    assessment.note = {hash_of(answer.text), std::ssize(answer.text)};
    fault(assessment, "unreadable", unwrapped.error().reason);
  }

  assessment.verdict = {};
  if (shows_negative(answer.text, unwrapped, vocabulary_of(handoff, question)))
    assessment.note.polarity = Polarity::negative;
  // A verdict on something else says nothing about this.
  if (misdirected) assessment.note.polarity = Polarity::neutral;
  return assessment;
}

Hash hash_of_reply(std::string_view reply) {
  const auto unwrapped = unwrap(reply);
  return unwrapped ? json::hash(unwrapped->output) : hash_of(reply);
}

AnswerNote note_of_partial(std::string_view reply, const Dossier& dossier) {
  const json::Glance question(dossier.texts->question);
  const bool negative = shows_negative(reply, unwrap(reply), vocabulary_of(dossier.handoff, *question));
  return {hash_of(reply), std::ssize(reply), negative ? Polarity::negative : Polarity::neutral};
}

std::vector<std::string> forbidden_text_of(const Texts& texts) {
  return json::strings_of(json::member(read_part(texts.withheld), "forbidden_text"));
}

}  // namespace bailiff::rules
