#include "rules/intake/asking.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "rules/intake/intake.hpp"
#include "rules/panels/panel.hpp"
#include "rules/panels/panel_rule.hpp"

namespace bailiff::rules {
namespace {

using Fields = std::vector<std::string>;

Occasion occasion_of(const Submission& submission, WallTime now) {
  return {now, submission.handoff.askers.at(0).caller};
}

/// The members in which two stored parts differ.
Fields differing_members(const std::string& a, const std::string& b) {
  Fields fields;
  if (a == b) return fields;
  const json::Value first = read_part(a);
  const json::Value second = read_part(b);
  for (const auto& entry : json::members(first)) {
    if (json::member(second, entry.key()) != entry.value()) fields.emplace_back(entry.key());
  }
  for (const auto& entry : json::members(second)) {
    if (json::find(first, entry.key()) == nullptr) fields.emplace_back(entry.key());
  }
  return fields;
}

/// Nobody else may test a guess against what was withheld.
bool is_submitter(const Dossier& existing, const Submission& submission) {
  return existing.handoff.askers.at(0).caller == submission.handoff.askers.at(0).caller;
}

std::string pointer_in_handoff(const std::string& question_member) {
  constexpr std::array from_job{"contract_id", "subject_id", "input", "rubric", "independent_gate"};
  return (std::ranges::find(from_job, question_member) != from_job.end() ? "/job/" : "/") + question_member;
}

/// Under a given id, where a repeat first departs from the original.
std::optional<std::string> first_difference(const Dossier& existing, const Submission& submission) {
  const Handoff& before = existing.handoff;
  const Handoff& now = submission.handoff;
  if (before.source_session_id() != now.source_session_id()) return "/source_session_id";
  if (before.resource_id != now.resource_id) return "/resource_id";
  if (before.gate != now.gate) return "/task_or_gate";
  if (before.job_id != now.job_id) return "/job/job_id";
  if (before.fingerprint != now.fingerprint) {
    const Fields fields = differing_members(existing.texts->question, submission.texts->question);
    return fields.empty() || before.pruned ? "/job" : pointer_in_handoff(fields.front());
  }
  if (before.pruned) return std::nullopt;
  for (const auto part : {&Texts::enclosures, &Texts::withheld}) {
    if (part == &Texts::withheld && !is_submitter(existing, submission)) break;
    const Fields fields = differing_members((*existing.texts).*part, (*submission.texts).*part);
    if (!fields.empty()) return "/" + fields.front();
  }
  return std::nullopt;
}

Problem conflict(const Handoff& existing, const std::string& pointer) {
  return {Code::idempotency_conflict,
          fmt::format("Handoff '{}' exists with a different {}. It was not changed. Use a new id for a new "
                      "question, or see the "
                      "first with `bailiff show {}`.",
                      existing.id, json::field_name(pointer), text::shell_word(existing.id)),
          pointer};
}

Problem already_asked(const Handoff& existing) {
  return {Code::already_asked,
          fmt::format("This question was already asked at this gate, as handoff '{}', and a new id does not "
                      "buy a new judge. "
                      "Use that handoff, or appeal against its verdict with `bailiff appeal`.",
                      existing.id),
          "/handoff_id",
          {{"handoff_id", existing.id}}};
}

/// What a repeat would change about how the question is carried.
Fields corrections_in(const Dossier& existing, const Submission& submission) {
  Fields fields;
  if (existing.handoff.worker_class != submission.handoff.worker_class &&
      existing.handoff.panel() == nullptr && submission.handoff.panel() == nullptr)
    fields.emplace_back("target_worker_class");
  if (existing.handoff.policy != submission.handoff.policy) fields.emplace_back("policy");
  if (existing.handoff.pruned && is_submitter(existing, submission)) return fields;
  for (auto& field : differing_members(is_submitter(existing, submission) ? existing.texts->withheld : "",
                                       submission.texts->withheld)) {
    fields.push_back(std::move(field));
  }
  return fields;
}

/// What no repeat can change.
Fields fixed_fields_in(const Dossier& existing, const Submission& submission) {
  Fields fields;
  const Handoff& repeat = submission.handoff;
  if (repeat.job_id != repeat.id && repeat.job_id != existing.handoff.job_id)
    fields.emplace_back("job.job_id");
  const Fields enclosures = differing_members(existing.texts->enclosures, submission.texts->enclosures);
  if (!existing.handoff.pruned && std::ranges::count(enclosures, "relay_or_native_refs") > 0)
    fields.emplace_back("relay_or_native_refs");
  const Panel* panel = existing.handoff.panel();
  if (panel != nullptr && repeat.panel() != nullptr ? !count_alike(*panel, *repeat.panel())
                                                    : panel != repeat.panel())
    fields.emplace_back("panel");
  return fields;
}

/// Its panel with the classes that a repeat gives its seats; with `only_unanswered`, only those that nobody
/// has taken.
std::optional<Panel> recast(const Handoff& existing, const Submission& submission, bool only_unanswered) {
  const Panel* panel = existing.panel();
  const Panel* repeat = submission.handoff.panel();
  if (panel == nullptr) return std::nullopt;
  Panel after = *panel;
  if (repeat == nullptr || !count_alike(*panel, *repeat)) return after;
  const std::vector<std::string> classes = classes_for(*panel, *repeat);
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const Handoff* seat = existing.kin_named(after.seats[i].handoff_id);
    if (!only_unanswered || seat == nullptr || seat->is_unanswered())
      after.seats[i].worker_class = classes[i];
  }
  return after;
}

/// Gives `after` those of a repeat's settings that `fields` names.
Change reroute(Handoff after, const Submission& submission, const Fields& fields, WallTime now) {
  const auto names = [&](std::string_view field) { return std::ranges::count(fields, field) > 0; };
  after.payer = 0;
  if (names("policy")) {
    const Policy& policy = submission.handoff.policy;
    if (after.attempts.empty() && after.policy.delay != policy.delay) after.rest = policy.delay;
    after.policy = policy;
  }
  json::Object facts{
      {"replaced", json::array_of(fields)}, {"routing_hash", routing_hash(after)}, {"payer", 0}};
  if (after.ties) facts["ties"] = to_json(*after.ties);
  Change change = record(std::move(after), "rerouted", std::move(facts), occasion_of(submission, now));
  if (names("private") || names("forbidden_text")) {
    const std::string& withheld = submission.texts->withheld;
    change.texts = std::make_shared<const Texts>(Texts{.withheld = withheld.empty() ? "{}" : withheld});
  }
  return change;
}

/// `panel` is what its own is to become, if it has one.
Transaction reroute_all(const Handoff& existing, const Submission& submission, const Fields& fields,
                        const std::optional<Panel>& panel, WallTime now) {
  Handoff after = existing;
  if (std::ranges::count(fields, "target_worker_class") > 0)
    after.worker_class = submission.handoff.worker_class;
  if (!panel) return {reroute(std::move(after), submission, fields, now)};
  after.ties = held({.panel = panel, .follows = existing.ties->follows});
  Transaction transaction{reroute(std::move(after), submission, fields, now)};
  for (std::size_t i = 0; i < panel->seats.size(); ++i) {
    const Handoff* seat = existing.kin_named(panel->seats[i].handoff_id);
    if (seat == nullptr || !seat->is_unanswered()) continue;
    Handoff moved = *seat;
    if (panel->seats[i] != existing.panel()->seats[i]) moved.worker_class = panel->seats[i].worker_class;
    transaction.consequences.push_back(reroute(std::move(moved), submission, fields, now));
  }
  return transaction;
}

/// The session in which its submitter last asked pays from then on. Nobody else can move it under their cap.
std::optional<Change> add_asker(Handoff handoff, const Submission& submission, WallTime now) {
  const Asker& asker = submission.handoff.askers.at(0);
  const auto place = std::ranges::find(handoff.askers, asker) - handoff.askers.begin();
  json::Object facts;
  if (place == std::ssize(handoff.askers)) {
    handoff.askers.push_back(asker);
    facts["session_id"] = asker.session_id;
  }
  if (!handoff.result && asker.caller == handoff.askers.at(0).caller && handoff.payer != place)
    facts["payer"] = handoff.payer = place;
  if (facts.empty()) return std::nullopt;
  return record(std::move(handoff), "asked_again", std::move(facts), occasion_of(submission, now));
}

/// Whoever asks a question asks its seats and its appeals too: they may not answer those at an independent
/// gate, and their cap covers them.
Transaction add_asker_to_all(const Handoff& handoff, const Submission& submission, WallTime now) {
  Transaction transaction{add_asker(handoff, submission, now)};
  if (!handoff.kin) return transaction;
  for (const Handoff& other : *handoff.kin) {
    if (other.id == handoff.id) continue;
    if (auto change = add_asker(other, submission, now))
      transaction.consequences.push_back(std::move(*change));
  }
  return transaction;
}

}  // namespace

Reply reply_to_asker(const Handoff& handoff, int status, const Fields& ignored) {
  json::Object body(6);
  body["handoff_id"] = handoff.id;
  body["job_id"] = handoff.job_id;
  body["fingerprint"] = handoff.fingerprint;
  body["state"] = name_of(handoff.state);
  body["ignored"] = json::array_of(ignored);
  return {status, std::move(body)};
}

Decision ask(const Submission& submission, WallTime now) {
  const Occasion occasion = occasion_of(submission, now);
  Change change = record_new(submission.handoff, submission.texts, occasion);
  if (change.after.semantic && !submission.has_derived_id()) change.question_id = submission.derived_id;
  Decision decision{reply_to_asker(change.after, 201, {}), {std::move(change)}};
  if (const Panel* panel = submission.handoff.panel()) {
    for (const PanelSeat& seat : panel->seats) {
      if (!seat.handoff_id.empty())
        decision.transaction.consequences.push_back(
            open_seat(submission.handoff, seat, *submission.texts, occasion));
    }
  }
  return decision;
}

Expected<Decision> ask_again(const Dossier& existing, const Submission& submission, WallTime now) {
  const Handoff& handoff = existing.handoff;
  if (!submission.has_derived_id()) {
    if (handoff.id != submission.handoff.id) return already_asked(handoff);
    if (const auto pointer = first_difference(existing, submission)) return conflict(handoff, *pointer);
    const Fields unread =
        is_submitter(existing, submission) ? Fields() : differing_members("", submission.texts->withheld);
    return Decision{reply_to_asker(handoff, 200, unread), add_asker_to_all(handoff, submission, now)};
  }

  Fields ignored = fixed_fields_in(existing, submission);
  Fields replaced = corrections_in(existing, submission);
  const bool may_correct = handoff.id == submission.derived_id &&
                           handoff.askers.at(0) == submission.handoff.askers.at(0) &&
                           handoff.is_unanswered() && !handoff.pruned;
  const auto seats = handoff.other_seats();
  if (!may_correct || !std::ranges::all_of(seats, &Handoff::is_unanswered)) {
    ignored.insert(ignored.begin(), replaced.begin(), replaced.end());
    replaced.clear();
  }
  const std::optional<Panel> as_it_is = handoff.ties ? handoff.ties->panel : std::nullopt;
  const std::optional<Panel> panel = may_correct ? recast(handoff, submission, true) : as_it_is;
  if (panel != as_it_is) replaced.emplace_back("panel");
  if (panel != recast(handoff, submission, false)) ignored.emplace_back("panel");
  Reply reply = reply_to_asker(handoff, 200, ignored);
  if (replaced.empty()) return Decision{std::move(reply), add_asker_to_all(handoff, submission, now)};
  if (auto problem = check_not_carried(submission.forbidden_text, envelope_of(handoff, *existing.texts)))
    return *problem;
  reply.body["replaced"] = json::array_of(replaced);
  return Decision{std::move(reply), reroute_all(handoff, submission, replaced, panel, now)};
}

Decision ask_unread(const Submission& submission, WallTime now) {
  Decision decision = ask(submission, now);
  if (submission.handoff.semantic)
    decision.transaction.censuses.push_back({.of = submission.handoff.fingerprint});
  return decision;
}

}  // namespace bailiff::rules
