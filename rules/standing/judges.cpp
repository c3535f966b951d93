#include "rules/standing/judges.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/panels/tally.hpp"
#include "rules/routing/roster.hpp"

namespace bailiff::rules {
namespace {

bool says(const Handoff& handoff, Polarity polarity) {
  return handoff.result && handoff.result->polarity == polarity;
}

/// At first, or on appeal.
bool was_rejected(const Dossier& ruling, const Docket& docket) {
  return says(ruling.handoff, Polarity::negative) ||
         says(last_heard(ruling, docket).handoff, Polarity::negative);
}

bool is_same_rule(const Panel& given, const Panel& present) {
  return count_alike(given, present) &&
         std::ranges::equal(given.seats, classes_for(given, present), {}, &PanelSeat::worker_class);
}

/// Whether the route that a class is put to first gave this result. A human route is many people.
bool is_by_first_route(const Handoff& answered, const std::string& worker_class,
                       const std::vector<Route>& routes) {
  const Provenance& by = answered.attempts.back().provenance;
  const auto first = std::ranges::find_if(
      routes, [&](const Route& route) { return std::ranges::count(route.classes, worker_class) > 0; });
  if (first == routes.end() || first->kind == RouteKind::human || by.requested_model != first->model)
    return false;
  // A model is one judge under any name, unless several routes ask it, perhaps with other options.
  return by.route == first->name ||
         (first->model && std::ranges::count(routes, first->model, &Route::model) == 1);
}

/// A ladder that was cancelled or has failed gives way to another rule. Its votes are not lost.
bool is_given_up(const Handoff& undecided, const Handoff& wanted) {
  const Panel* ladder = undecided.panel();
  return ladder != nullptr && !ladder->rungs.empty() && undecided.is_settled() &&
         (wanted.panel() == nullptr || !count_alike(*ladder, *wanted.panel()));
}

std::int64_t last_judge_in(const Docket& docket) {
  constexpr std::string_view mark = "#judge-";
  constexpr std::int64_t most_judges = 1000;
  std::int64_t last = 0;
  for (const Dossier& one : docket.cases) {
    const std::string_view suffix = std::string_view(one.handoff.gate).substr(one.handoff.base_gate().size());
    std::int64_t number = 0;
    if (suffix.starts_with(mark)) std::from_chars(suffix.begin() + mark.size(), suffix.end(), number);
    if (number <= most_judges) last = std::max(last, number);
  }
  return last;
}

}  // namespace

std::string gate_of_judge(std::string_view gate, std::int64_t number) {
  return number == 1 ? std::string(gate) : fmt::format("{}#judge-{}", gate, number);
}

std::vector<const Dossier*> voters_of(const Dossier& ruling, const Docket& docket) {
  const Panel* panel = ruling.handoff.panel();
  if (panel == nullptr) return {&ruling};
  std::vector<const Dossier*> voters;
  for (const PanelSeat& seat : panel->seats) {
    const Dossier* voter = docket.find(seat.handoff_id);
    if (voter != nullptr && voter->handoff.result) voters.push_back(voter);
  }
  return voters;
}

std::vector<const Dossier*> deciders_of(const Dossier& ruling, const Docket& docket) {
  std::vector<const Dossier*> voters = voters_of(ruling, docket);
  const Panel* panel = ruling.handoff.panel();
  if (panel == nullptr || panel->rungs.empty()) return voters;
  std::vector<const Handoff*> seats;
  seats.reserve(voters.size());
  for (const Dossier* voter : voters) seats.push_back(&voter->handoff);
  const auto deciders = Tally(*panel, seats).deciders();
  std::erase_if(voters, [&](const Dossier* one) { return std::ranges::count(deciders, &one->handoff) == 0; });
  return voters;
}

const Dossier& last_heard(const Dossier& first, const Docket& docket) {
  const Dossier* last = &first;
  // The bound is for ties that damage has made a ring of.
  for (std::size_t left = docket.cases.size(); left > 0 && last->handoff.ties; --left) {
    const Dossier* appeal = docket.find(last->handoff.ties->appealed_as.value_or(""));
    if (appeal == nullptr || !appeal->handoff.result) break;
    last = appeal;
  }
  return *last;
}

bool has_its_judge(const Handoff& answered, const std::string& worker_class,
                   const std::vector<Route>& routes) {
  const Provenance& by = answered.attempts.back().provenance;
  // A node's routes are known only once it has joined this server. Until then, one that it is running an
  // attempt on has no classes.
  const auto is_of_its_node = [&](const Route& route) {
    return route.node == by.node && !route.classes.empty();
  };
  if (!by.route || (by.node && std::ranges::none_of(routes, is_of_its_node))) return true;
  const std::string& judge = by.requested_model ? *by.requested_model : *by.route;
  bool has_any = false;
  for (const Route& route : routes) {
    if (std::ranges::count(route.classes, worker_class) == 0) continue;
    if (route.model == by.requested_model && (route.model || route.name == judge)) return true;
    if (std::ranges::count(route.replaces, judge) > 0) return true;
    has_any = true;
  }
  return !has_any;
}

std::optional<Obstacle> obstacle_to_carrying(const Dossier& origin, const Handoff& to,
                                             const std::vector<std::string>& forbidden_text,
                                             const Docket& docket) {
  for (const Dossier* voter : voters_of(origin, docket)) {
    const Attempt& given = voter->handoff.attempts.back();
    const Claimant judge{.caller = {.name = given.provenance.reviewer.value_or(given.owner)},
                         .session_id = given.provenance.worker_session_id};
    if (to.independent && given.provenance.attested_by != Attestation::runtime && is_among(judge, to.askers))
      return Obstacle{"not_independent", "the gate is independent, and its judge is one of the askers"};
    if (forbidden_text.empty()) continue;
    const json::Value carried = json::Array{read_part(voter->texts->output), to_json(given.provenance)};
    for (std::size_t i = 0; i < forbidden_text.size(); ++i) {
      if (json::mentions(carried, forbidden_text[i]))
        return Obstacle{"forbidden_text", fmt::format("it contains forbidden_text[{}]", i)};
    }
  }
  return std::nullopt;
}

std::optional<Problem> check_verdicts_intact(const Docket& docket, const Handoff& own) {
  for (const Dossier& other : docket.cases) {
    const bool is_own =
        other.handoff.resource_id == own.resource_id && other.handoff.fingerprint == own.fingerprint;
    if (is_own || other.handoff.base_gate() != own.base_gate() || result_is_intact(other)) continue;
    return Problem{
        Code::store_damaged,
        fmt::format("Handoff '{}' has the same question, and its stored result has been altered. Run "
                    "`bailiff check`, and restore the store from a backup.",
                    other.handoff.id)};
  }
  return std::nullopt;
}

const Dossier* Seeker::own_at(std::string_view gate) const {
  const auto own = std::ranges::find_if(docket.cases, [&](const Dossier& one) {
    return one.handoff.gate == gate && one.handoff.resource_id == handoff.resource_id &&
           one.handoff.fingerprint == handoff.fingerprint;
  });
  return own != docket.cases.end() ? &*own : nullptr;
}

const Dossier* Seeker::origin_at(std::string_view gate) const {
  enum class Use { none, stopped, open, outdated_pass, pass, reject };
  const auto use_of = [&](const Dossier& twin) {
    const Handoff& other = twin.handoff;
    if (other.gate != gate || other.is_seat() || other.is_following() || &twin == own_at(gate))
      return Use::none;
    if (!other.result) return other.pruned ? Use::none : other.is_settled() ? Use::stopped : Use::open;
    if (was_rejected(twin, docket)) return Use::reject;
    if (obstacle_to_carrying(twin, handoff, forbidden_text, docket)) return Use::none;
    return still_counts(other) ? Use::pass : Use::outdated_pass;
  };
  const auto best = std::ranges::max_element(
      docket.cases, {}, [&](const Dossier& twin) { return std::pair(use_of(twin), !twin.handoff.pruned); });
  return best != docket.cases.end() && use_of(*best) != Use::none ? &*best : nullptr;
}

std::vector<const Dossier*> Seeker::votes_of(const std::string& worker_class) const {
  std::vector<const Dossier*> votes;
  for (const Dossier& one : docket.cases) {
    const Handoff& vote = one.handoff;
    if (!vote.result || vote.panel() != nullptr || vote.is_appeal() ||
        vote.base_gate() != handoff.base_gate() ||
        (vote.worker_class != worker_class && !is_by_first_route(vote, worker_class, routes)))
      continue;
    const bool is_reject = says(vote, Polarity::negative);
    // A measurement is about one judge, and so is a ladder's trust. Neither outlasts that judge.
    const Handoff* panel = vote.seated_on();
    const bool stands = is_reject && vote.aside() != Aside::measure && handoff.aside() != Aside::measure &&
                        (panel == nullptr || panel->panel()->rungs.empty());
    if (stands || (has_its_judge(vote, worker_class, routes) &&
                   (is_reject || !obstacle_to_carrying(one, handoff, forbidden_text, docket))))
      votes.push_back(&one);
  }
  std::ranges::stable_sort(votes, {}, [](const Dossier* one) {
    return std::pair(!says(one->handoff, Polarity::negative),
                     one->handoff.attempts.back().provenance.carried_from.has_value());
  });
  return votes;
}

const Dossier* Seeker::open_for_its_class() const {
  const auto open = std::ranges::find_if(docket.cases, [&](const Dossier& one) {
    const Handoff& other = one.handoff;
    return (other.aside() || handoff.aside()) && other.gate != handoff.gate &&
           other.base_gate() == handoff.base_gate() && other.worker_class == handoff.worker_class &&
           !other.is_settled() && !other.is_following() && !other.is_appeal() && other.panel() == nullptr;
  });
  return open != docket.cases.end() ? &*open : nullptr;
}

bool Seeker::still_counts(const Handoff& ruling) const {
  if (ruling.aside() == Aside::measure) return has_its_judge(ruling, handoff.worker_class, routes);
  if (!says(ruling, Polarity::positive) || ruling.is_appeal()) return true;
  const Panel* given = ruling.panel();
  if (given == nullptr)
    return handoff.panel() == nullptr && has_its_judge(ruling, handoff.worker_class, routes);
  if (handoff.panel() == nullptr || !is_same_rule(*given, *handoff.panel())) return false;
  return std::ranges::all_of(deciders_of({ruling}, docket), [&](const Dossier* seat) {
    return !says(seat->handoff, Polarity::positive) ||
           has_its_judge(seat->handoff, seat->handoff.worker_class, routes);
  });
}

std::string Seeker::gate_to_ask() const {
  std::optional<std::string> rejected;
  std::optional<std::string> counting;
  std::optional<std::string> open;
  std::optional<std::string> unused;
  // Each gate in use has a case, so one of these is unused. A ledger's verdicts that were not carried leave
  // gaps.
  const std::int64_t last = std::max(std::ssize(docket.cases), last_judge_in(docket)) + 1;
  for (std::int64_t number = 1; number <= last; ++number) {
    const std::string gate = gate_of_judge(handoff.gate, number);
    const auto is_seat_there = [&](const Dossier& one) {
      return one.handoff.is_seat() && one.handoff.gate == gate;
    };
    if (std::ranges::any_of(docket.cases, is_seat_there)) continue;
    const Dossier* own = own_at(gate);
    const Dossier* origin = origin_at(gate);
    const Dossier* there =
        own == nullptr || (own->handoff.is_following() && origin != nullptr) ? origin : own;
    if (there == nullptr) {
      if (!unused) unused = gate;
    } else if (handoff.aside() != Aside::measure &&
               (was_rejected(*there, docket) || (origin != nullptr && was_rejected(*origin, docket)))) {
      // A ledger may have another branch's reject, which no appeal here has overturned.
      const Handoff& heard = last_heard(*there, docket).handoff;
      if (says(heard, Polarity::negative) && (!rejected || heard.attempts.back().provenance.ledger))
        return gate;
      if (!rejected) rejected = gate;
    } else if (!there->handoff.result) {
      // A later panel that has been taken out of the gate is not waited for, unless it has a vote against.
      const auto is_against = [](const Dossier* seat) { return says(seat->handoff, Polarity::negative); };
      const bool is_abandoned = number > 1 && there->handoff.panel() != nullptr &&
                                handoff.panel() == nullptr &&
                                std::ranges::none_of(voters_of(*there, docket), is_against);
      if (!open && !is_abandoned && !is_given_up(there->handoff, handoff)) open = gate;
    } else if (!counting && still_counts(there->handoff)) {
      counting = gate;
    }
  }
  return rejected.value_or(counting.value_or(open.value_or(unused.value_or(handoff.gate))));
}

}  // namespace bailiff::rules
