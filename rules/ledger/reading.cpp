#include "rules/ledger/reading.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/ledger/entry.hpp"
#include "rules/panels/panel.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/standing/judges.hpp"

namespace bailiff::rules {
namespace {

Problem invalid_entry(std::string why) {
  return {Code::semantic_invalid, std::move(why)};
}

bool is_as_strict(const VerdictRule& rule, const VerdictRule& other) {
  return rule.pointer == other.pointer && std::ranges::all_of(rule.positive, [&](const json::Value& word) {
           return std::ranges::count(other.positive, word) > 0;
         });
}

/// A pass that cannot be carried is asked again, but a reject must not be.
std::optional<Problem> check_can_be_carried(const Recorded& reject, const Submission& submission) {
  const auto obstacle = obstacle_to_carrying(reject.verdict, submission.handoff, submission.forbidden_text,
                                             {.cases = reject.votes});
  if (!obstacle) return std::nullopt;
  return invalid_entry("its answer is invalid here, as " + obstacle->reason);
}

class EntryReader {
 public:
  EntryReader(const Submission& submission, std::string name, const json::Value& entry, bool may_pass)
      : name_(std::move(name)), entry_(entry), question_{submission.texts->question} {
    blank_ = {.id = std::string(ledger_id_prefix) + name_,
              .gate = json::string_at(entry, "task_or_gate"),
              .fingerprint = submission.handoff.fingerprint,
              .semantic = true,
              .worker_class = submission.handoff.worker_class,
              .policy = policy_from(json::member(entry, "policy")),
              .askers = submission.handoff.askers};
    blank_.policy.quote_pointers = submission.handoff.policy.quote_pointers;
    // An appeal is read by the rule of the verdict, so whoever could loosen that could have a reject pass.
    const VerdictRule& present = submission.handoff.policy.verdict;
    if (!may_pass && !is_as_strict(blank_.policy.verdict, present)) blank_.policy.verdict = present;
  }

  /// Nothing for a pass with a quote that is not found, which may have been given before quotes were checked.
  Expected<std::optional<Recorded>> read() {
    if (json::string_at(entry_, "fingerprint") != blank_.fingerprint)
      return invalid_entry("it is about another question");
    Recorded recorded{.identity = identity_of(entry_), .appeal_of = json::string_at(entry_, "appeal_of")};
    const bool is_a_panel = !json::member(entry_, "panel").is_null();
    auto verdict = is_a_panel ? tally(recorded.votes) : answered(blank_, *answers_in(entry_).front());
    if (!verdict) return verdict.error();
    if (rests_on_an_unfound_quote_ && verdict->handoff.result.value().polarity != Polarity::negative)
      return std::nullopt;
    recorded.verdict = std::move(*verdict);
    return std::optional(std::move(recorded));
  }

 private:
  Expected<Dossier> answered(Handoff handoff, const json::Value& given) {
    handoff.worker_class = json::string_at(given, "class");
    Attempt attempt{.id = handoff.id,
                    .number = 1,
                    .owner = std::string(runtime_name),
                    .provenance = provenance_from(json::member(given, "provenance"))};
    attempt.provenance.transport = carried_transport;
    attempt.provenance.node = attempt.provenance.carried_from = std::nullopt;
    attempt.provenance.ledger = name_;
    if (has_discarded_negative(given)) attempt.late_answer = {hash_of(""), 0, Polarity::negative};
    handoff.attempts = {attempt};
    const Answer answer{.text = json::write(json::member(given, "output")),
                        .fingerprint = handoff.fingerprint};
    const auto question = std::make_shared<const Texts>(question_);
    Assessment assessment = assess({handoff, question}, attempt, answer);
    if (assessment.code == unverified_quote) {
      rests_on_an_unfound_quote_ = true;
      handoff.policy.quote_pointers.clear();
      assessment = assess({handoff, question}, attempt, answer);
    }
    if (!assessment.reasons.empty())
      return invalid_entry("its answer is invalid: " +
                           text::head(text::joined(assessment.reasons, "; "), 1000));
    Change change = accept(std::move(handoff), std::move(assessment), {}, {});
    return Dossier{std::move(change.after), std::move(change.texts)};
  }

  /// The votes are counted again, so an entry cannot say otherwise than they do.
  Expected<Dossier> tally(std::vector<Dossier>& votes) {
    auto panel = panel_for(blank_, json::member(entry_, "panel"));
    if (!panel) return panel.error();
    const json::Array& answers = json::elements(json::member(entry_, "answers"));
    if (answers.size() != panel->seats.size())
      return invalid_entry("it must have one of its answers for each seat");
    std::vector<Handoff> seats;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      PanelSeat& place = panel->seats[i];
      place = {place.name, json::string_at(answers[i], "class")};
      if (json::member(answers[i], "provenance").is_null()) continue;
      Handoff seat = blank_;
      seat.id = place.handoff_id = fmt::format("{}#{}", blank_.id, place.name);
      seat.gate = fmt::format("{}#{}", blank_.gate, place.name);
      seat.ties = held({.seat_of = blank_.id});
      auto vote = answered(std::move(seat), answers[i]);
      if (!vote) return vote.error();
      seats.push_back(votes.emplace_back(std::move(*vote)).handoff);
    }
    Handoff own = blank_;
    own.ties = held({.panel = std::move(*panel)});
    static const StoreIdentity any_store;
    static const std::vector<Consumer> none;
    for (Change& change : convened(own, std::move(seats), question_, nullptr, {any_store, none}, {})) {
      if (change.after.id == own.id && change.after.result)
        return Dossier{std::move(change.after), std::move(change.texts)};
    }
    return invalid_entry("its votes decide nothing");
  }

  std::string name_;
  const json::Value& entry_;
  Texts question_;
  Handoff blank_;
  bool rests_on_an_unfound_quote_ = false;
};

}  // namespace

std::optional<Problem> add_recorded(Submission& submission, const json::Array& given) {
  for (const json::Value& one : given) {
    const std::string name = json::string_at(one, "name");
    const json::Value& entry = json::member(one, "entry");
    const bool may_pass = json::member(one, "may_pass") == true;
    const auto refuse = [&](const Problem& flaw) {
      return Problem{Code::invalid_request, flaw.detail, "/item/ledger", {{"entry", name}}};
    };
    if (const auto flaw = check_entry(entry)) return refuse(*flaw);
    auto recorded = EntryReader(submission, name, entry, may_pass).read();
    if (!recorded) return refuse(recorded.error());
    std::optional<Recorded>& sound = *recorded;
    if (!sound) continue;
    const bool is_reject = sound->verdict.handoff.result.value().polarity == Polarity::negative;
    if (const auto flaw = is_reject ? check_can_be_carried(*sound, submission) : std::nullopt)
      return refuse(*flaw);
    if (may_pass || is_reject) submission.recorded.push_back(std::move(*sound));
  }
  return std::nullopt;
}

}  // namespace bailiff::rules
