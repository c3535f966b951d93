#include "rules/standing/standing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/text.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/standing/findings.hpp"
#include "rules/standing/judges.hpp"

namespace bailiff::rules {
namespace {

/// Why a pass is in doubt, from what the others on its question have got.
std::string doubt_about(const Handoff& pass, const Docket& docket) {
  for (const Dossier& one : docket.cases) {
    const Handoff& other = one.handoff;
    const bool is_anothers_check =
        other.aside() == Aside::spot_check && other.base_gate() != pass.base_gate();
    if (other.id == pass.id || !(is_ruling(other) || is_anothers_check)) continue;
    const auto& verdict = last_heard(one, docket).handoff.result;
    if (verdict && verdict->polarity == Polarity::negative) {
      return fmt::format("It passed, but the same question stands rejected at the gate {}: bailiff show {}",
                         is_anothers_check ? other.base_gate() : std::string_view(other.gate),
                         text::shell_word(other.id));
    }
    if (other.base_gate() == pass.base_gate() && !pass.discarded_negative() &&
        (other.result ? other.discarded_negative() : other.negative_reply().has_value())) {
      return fmt::format("It passed, but an earlier reply to the same question was negative: bailiff show {}",
                         text::shell_word(other.id));
    }
  }
  return {};
}

/// Itself; or if it is only foreseen, the one that it would take its verdict from.
const Dossier* stored_for(const Dossier& one, const Docket& docket) {
  const Handoff& handoff = one.handoff;
  if (handoff.key != 0) return &one;
  if (handoff.is_following()) return docket.find(handoff.ties->follows.value());
  return handoff.result ? docket.find(handoff.attempts.back().provenance.carried_from.value_or("")) : nullptr;
}

json::Value state_of_appeal(const Dossier& ruling, const Dossier& decided, const Docket& docket) {
  const auto& ties = decided.handoff.ties;
  const Dossier* open = ties ? docket.find(ties->appealed_as.value_or("")) : nullptr;
  if (open != nullptr && open->handoff.state != State::cancelled) return "waiting";
  if (&decided == &ruling) return nullptr;
  return decided.handoff.result.value().polarity == ruling.handoff.result.value().polarity ? "upheld"
                                                                                           : "overturned";
}

/// Whether the ruling is a reject, by the very answer that this spot check has. One appeal then serves both.
bool is_its_own_reject(const Dossier& ruling, const Handoff& check, const Docket& docket) {
  const auto is_same = [&](const Dossier* vote) {
    const Handoff& own = vote->handoff;
    return own.result.value().hash == check.result.value().hash &&
           own.attempts.back().provenance.worker_session_id ==
               check.attempts.back().provenance.worker_session_id;
  };
  return ruling.handoff.result && ruling.handoff.result->polarity == Polarity::negative &&
         std::ranges::any_of(deciders_of(ruling, docket), is_same);
}

/// Of several, one whose reject stands, or else one whose reject was overturned, or else one that has an
/// answer.
const Dossier* spot_check_of(const Dossier& ruling, const Docket& docket) {
  const auto weight = [&](const Dossier& one) {
    const Handoff& check = one.handoff;
    if (check.aside() != Aside::spot_check || check.base_gate() != ruling.handoff.base_gate()) return 0;
    if (!check.result) return check.is_settled() ? 0 : 1;
    if (check.result->polarity != Polarity::negative || is_its_own_reject(ruling, check, docket)) return 2;
    return last_heard(one, docket).handoff.result.value().polarity == Polarity::negative ? 4 : 3;
  };
  const auto best = std::ranges::max_element(docket.cases, {}, weight);
  return best != docket.cases.end() && weight(*best) > 0 ? &*best : nullptr;
}

Reading read_ruling(const Dossier& ruling, const Docket& docket) {
  const Handoff& first = ruling.handoff;
  if (!first.result) {
    const bool is_stopped = first.state == State::failed && first.is_following() && !first.attempts.empty();
    if (first.is_settled())
      return {Standing::failed, nullptr, is_stopped ? first.attempts.back().detail : ""};
    return {first.key == 0 && !first.is_following() ? Standing::unasked : Standing::waiting};
  }
  const Dossier& decided = last_heard(ruling, docket);
  const Handoff& last = decided.handoff;
  if (!result_is_intact(ruling) || (&decided != &ruling && !result_is_intact(decided)))
    return {Standing::failed, nullptr, "Its stored verdict has been altered. Run `bailiff check`."};
  switch (last.result.value().polarity) {
    case Polarity::negative: return {Standing::reject, &decided};
    case Polarity::neutral:
      return {last.policy.verdict.positive.empty() ? Standing::neutral : Standing::flagged, &decided};
    case Polarity::positive: break;
  }
  std::string doubt = &decided == &ruling ? doubt_about(first, docket) : "";
  const bool is_flagged = !doubt.empty() || last.discarded_negative() ||
                          (last.attempts.back().code == unverified_quote && last.panel() == nullptr);
  return {is_flagged ? Standing::flagged : Standing::pass, &decided, std::move(doubt)};
}

/// The ruling, or a spot check that has rejected in its place. Its appeals are those of that one.
const Dossier& prevailing(const Dossier& ruling, const Docket& docket) {
  const Dossier* check = spot_check_of(ruling, docket);
  const bool rejects = check != nullptr && check->handoff.result &&
                       (check->handoff.result->polarity == Polarity::negative || !result_is_intact(*check));
  return rejects && !is_its_own_reject(ruling, check->handoff, docket) &&
                 read_ruling(ruling, docket).standing != Standing::reject
             ? *check
             : ruling;
}

json::Object spot_check_view(const Handoff& check, Standing judged) {
  const bool passes = check.result && check.result->polarity == Polarity::positive;
  return {{"handoff_id", check.id},
          {"verdict", check.result ? json::Value(passes ? "pass" : "reject") : json::Value()},
          {"judged", name_of(judged)}};
}

}  // namespace

std::string judge_of(const Handoff& answered) {
  const Provenance& by = answered.attempts.back().provenance;
  if (by.reviewer && by.attested_by == Attestation::declared) return *by.reviewer + " (unverified)";
  for (const auto* name : {&by.reviewer, &by.requested_model, &by.route, &by.model}) {
    if (*name) return **name;
  }
  return by.worker_session_id;
}

bool is_flipped(const json::Value& view) {
  const auto was = named<Standing>(json::string_at(view, "was"));
  const auto is = named<Standing>(json::string_at(view, "standing"));
  return is_a_verdict(was) && is_a_verdict(is) && was != is && json::member(view, "appeal") != "overturned";
}

Reading read_standing(const Dossier& ruling, const Docket& docket) {
  const Dossier& first = prevailing(ruling, docket);
  Reading reading = read_ruling(first, docket);
  if (&first == &ruling || (reading.standing != Standing::pass && reading.standing != Standing::flagged))
    return reading;
  // To overturn a spot check leaves the judge's verdict, which may be flagged or yet to come.
  Reading own = read_ruling(ruling, docket);
  return own.standing == Standing::pass ? reading : own;
}

StandingView standing_view(const Item& item, const Docket& docket) {
  const Dossier* judged = docket.find(item.handoff_id);
  const Dossier* ruling = judged != nullptr ? &prevailing(*judged, docket) : nullptr;
  const Dossier* stored = ruling != nullptr ? stored_for(*ruling, docket) : nullptr;
  Reading reading = ruling != nullptr
                        ? read_standing(*judged, docket)
                        : Reading{Standing::failed, nullptr, "Its handoff is missing. Run `bailiff check`."};
  if (ruling != nullptr && ruling->handoff.fingerprint != item.fingerprint) {
    reading.note =
        "It was rejected before the store was upgraded, and that text had been erased, so nobody can tell "
        "whether it has been mended. If it has, add --ask-erased.";
  }
  StandingView shown{json::Object(16)};
  json::Object& view = shown.view;
  view["resource_id"] = item.resource_id;
  view["task_or_gate"] = item.gate;
  view["handoff_id"] = stored != nullptr ? json::Value(stored->handoff.id) : json::Value();
  view["standing"] = name_of(reading.standing);
  view["why"] = reading.standing == Standing::unasked ? json::array_of(item.changed) : json::Array();
  view["was"] = item.was ? json::Value(name_of(*item.was)) : json::Value();
  view["changed"] = json::array_of(item.changed);
  view["judge"] = nullptr;
  view["findings"].emplace_array();
  view["appeal"] = reading.decided != nullptr ? state_of_appeal(*ruling, last_heard(*ruling, docket), docket)
                                              : json::Value();
  view["note"] = reading.note.empty() ? json::Value() : json::Value(reading.note);
  view["fingerprint"] = item.fingerprint;
  if (const Dossier* check = judged != nullptr ? spot_check_of(*judged, docket) : nullptr)
    view["spot_check"] = spot_check_view(check->handoff, read_ruling(*judged, docket).standing);
  if (reading.decided == nullptr) return shown;
  std::vector<std::string> judges;
  for (const Dossier* answer : deciders_of(*reading.decided, docket)) {
    judges.push_back(judge_of(answer->handoff));
    const Dossier* quoted = stored_for(*answer, docket);
    if (quoted != nullptr && add_quotes(shown.quotes, *answer)) shown.quoted = quoted->handoff.key;
  }
  view["judge"] = text::joined(judges, ", ");
  return shown;
}

}  // namespace bailiff::rules
