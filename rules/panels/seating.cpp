#include "rules/panels/seating.hpp"

#include <algorithm>
#include <set>

#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/routing/roster.hpp"

namespace bailiff::rules {
namespace {

/// One thing by which a voter is known: its kind, and its name.
using Mark = std::pair<std::string_view, std::string>;
using Marks = std::set<Mark>;

constexpr std::string_view caller_mark = "token or reviewer";

bool wants_different_models(const Handoff& seat) {
  if (seat.is_appeal()) return true;
  const Handoff* panel = seat.seated_on();
  return panel != nullptr && panel->panel()->different_models;
}

/// A reviewer's name may have been typed.
Mark mark_of_caller(std::string_view name) {
  return {caller_mark, text::ascii_lower(text::trimmed(name))};
}

std::optional<std::string> caller_of(const Attempt& attempt) {
  const Provenance& by = attempt.provenance;
  if (by.attested_by == Attestation::token && !by.reviewer && !attempt.is_by_hand()) return attempt.owner;
  return by.reviewer;
}

void add_model(Marks& marks, const std::optional<std::string>& model) {
  if (model) marks.emplace("model", text::ascii_lower(*model));
}

// A route stands in for its model, which it may not name. A human route is many people.
Marks model_marks(const Route& route) {
  Marks marks;
  if (route.kind != RouteKind::human) marks.emplace("route", route.name);
  add_model(marks, route.model);
  return marks;
}

Marks marks_of(const Attempt& attempt, const Handoff& seat) {
  const Provenance& by = attempt.provenance;
  Marks marks{{"session", by.worker_session_id}};
  if (const auto caller = caller_of(attempt)) marks.insert(mark_of_caller(*caller));
  // Some servers draw their ids from a thousand numbers, so an id alone does not show a cached reply.
  if (by.response_id && attempt.answer) {
    marks.emplace("response", json::write(json::Array{*by.response_id, json::string_or_null(by.provider),
                                                      json::string_or_null(by.model), attempt.answer->hash}));
  }
  if (!wants_different_models(seat)) return marks;
  // By the time of an appeal, the route may have been given another model.
  if (by.route && !attempt.is_by_hand() && !by.reviewer && !(seat.is_appeal() && by.requested_model))
    marks.emplace("route", *by.route);
  add_model(marks, by.requested_model);
  add_model(marks, by.model);
  return marks;
}

enum class Hold { filled, filled_or_held };

std::vector<const Attempt*> sitters(const Handoff& seat, Hold hold) {
  std::vector<const Attempt*> all;
  if (seat.is_appeal() && seat.kin) {
    for (const Handoff& other : *seat.kin) {
      if (other.result && other.panel() == nullptr && other.id != seat.id)
        all.push_back(&other.attempts.back());
    }
    if (!seat.rulings) return all;
    for (const Attempt& ruling : *seat.rulings) all.push_back(&ruling);
    return all;
  }
  for (const Handoff* other : seat.other_seats()) {
    if (other->result || (hold == Hold::filled_or_held && other->active_attempt() != nullptr))
      all.push_back(&other->attempts.back());
  }
  return all;
}

Marks taken_from(const Handoff& seat, Hold hold) {
  Marks taken;
  for (const Attempt* sitter : sitters(seat, hold)) taken.merge(marks_of(*sitter, seat));
  return taken;
}

bool overlap(const Marks& a, const Marks& b) {
  return std::ranges::any_of(a, [&](const Mark& mark) { return b.contains(mark); });
}

/// What a route or a worker answers with may be known only from an earlier attempt.
bool showed_model_in(const Marks& taken, const Attempt& attempt) {
  Marks shown;
  add_model(shown, attempt.provenance.model);
  return overlap(shown, taken);
}

}  // namespace

std::vector<Asker> seated_elsewhere(const Handoff& seat) {
  if (!seat.kin) return {};
  std::vector<const Attempt*> barred = sitters(seat, Hold::filled_or_held);
  const Marks taken = taken_from(seat, Hold::filled_or_held);
  for (const Attempt& own : seat.attempts) {
    if (showed_model_in(taken, own)) barred.push_back(&own);
  }
  std::vector<Asker> voters;
  voters.reserve(barred.size());
  for (const Attempt* attempt : barred)
    voters.push_back({attempt->provenance.worker_session_id, caller_of(*attempt).value_or("")});
  return voters;
}

bool is_seated_elsewhere(const Route& route, const Handoff& seat) {
  if (!seat.kin) return false;
  const Marks taken = taken_from(seat, Hold::filled_or_held);
  const auto is_taken = [&](const std::string& caller) { return taken.contains(mark_of_caller(caller)); };
  return overlap(model_marks(route), taken) || is_taken(route.caller) ||
         (!route.reviewers.empty() && std::ranges::all_of(route.reviewers, is_taken)) ||
         std::ranges::any_of(seat.attempts, [&](const Attempt& own) {
           return own.provenance.route == route.name && showed_model_in(taken, own);
         });
}

bool is_kept_for_another(const Route& route, const Handoff& seat, const std::vector<const Route*>& routes) {
  if (!seat.is_seat() || !wants_different_models(seat)) return false;
  const Marks marks = model_marks(route);
  const auto has_route = [&](const std::string& worker_class, bool of_this_model) {
    return std::ranges::any_of(routes, [&](const Route* other) {
      return std::ranges::count(other->classes, worker_class) > 0 &&
             has_all(other->capabilities, seat.policy.capabilities) &&
             overlap(model_marks(*other), marks) == of_this_model && !is_seated_elsewhere(*other, seat);
    });
  };
  const auto depends_on_it = [&](const PanelSeat& place) {
    const Handoff* opened = seat.kin_named(place.handoff_id);
    if (place.handoff_id == seat.id || (opened != nullptr && !opened->is_unanswered())) return false;
    const std::string& worker_class = opened != nullptr ? opened->worker_class : place.worker_class;
    return has_route(worker_class, true) && !has_route(worker_class, false);
  };
  return has_route(seat.worker_class, false) &&
         std::ranges::any_of(seat.seated_on()->panel()->seats, depends_on_it);
}

bool has_voted(const std::string& caller, const Handoff& seat) {
  return taken_from(seat, Hold::filled).contains(mark_of_caller(caller));
}

std::optional<std::string_view> second_say_by(const Handoff& seat, const Attempt& answered) {
  const Marks taken = taken_from(seat, Hold::filled);
  for (const Mark& mark : marks_of(answered, seat)) {
    if (taken.contains(mark)) return mark.first;
  }
  return std::nullopt;
}

}  // namespace bailiff::rules
