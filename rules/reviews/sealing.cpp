#include "rules/reviews/sealing.hpp"

#include <algorithm>
#include <array>

#include "rules/panels/seating.hpp"
#include "rules/reviews/inbox.hpp"

namespace bailiff::rules {
namespace {

constexpr std::array telling_members{"result", "verdict", "polarity", "answer", "late_answer",
                                     "code",   "detail",  "said",     "payload"};
constexpr std::array telling_hashes{"result_hash", "payload_hash", "hash", "chain_hash"};
constexpr std::array users_own{"output", "question", "state",   "private",
                               "trace",  "usage",    "payload", "relay_or_native_refs"};

/// The handoff that a view, an event or a journal entry is about, unless that can be no seat.
std::string_view seat_named_in(const json::Value& view) {
  const json::Value& about = json::member(view, "external") == false ? json::member(view, "payload") : view;
  const json::Value& gate = json::member(about, "task_or_gate");
  const auto has = [&](const char* name) { return !json::member(view, name).is_null(); };
  if ((gate.is_string() && json::string_of(gate).find('#') == std::string_view::npos) ||
      !(has("state") || std::ranges::any_of(telling_members, has) ||
        std::ranges::any_of(telling_hashes, has)))
    return {};
  return json::string_of(json::member(about, has("facts") ? "subject" : "handoff_id"));
}

void for_each_view(json::Value& value, const std::function<void(json::Value&)>& visit) {
  if (json::Array* items = value.if_array()) {
    for (json::Value& item : *items) for_each_view(item, visit);
  }
  if (!value.is_object()) return;
  visit(value);
  for (auto& member : value.get_object()) {
    if (std::ranges::count(users_own, std::string_view(member.key())) == 0)
      for_each_view(member.value(), visit);
  }
}

void blank(json::Value& view) {
  json::Object& members = view.get_object();
  for (const char* name : telling_members) {
    if (members.contains(name)) members[name] = nullptr;
  }
  for (const char* name : telling_hashes) {
    if (members.contains(name)) members[name] = "";
  }
  if (members.contains("flags")) members["flags"].emplace_array();
  if (members.contains("facts")) members["facts"].emplace_object();
}

bool has_had_an_answer(const Handoff& seat) {
  return std::ranges::any_of(seat.attempts, [](const Attempt& one) { return one.answer || one.late_answer; });
}

}  // namespace

bool could_vote(const Caller& caller, const std::vector<Route>& routes) {
  return caller.may(Scope::work) && !is_local(caller) &&
         std::ranges::count(routes, RouteKind::human, &Route::kind) > 0;
}

// One that was cancelled or has failed can be revived, so it is not decided.
bool is_sealed_from(const Caller& caller, const Handoff& seat, const std::vector<Route>& routes) {
  const Handoff* panel = seat.seated_on();
  if (panel == nullptr || panel->result || !has_had_an_answer(seat) || has_voted(caller.name, seat) ||
      (seat.result && seat.attempts.back().provenance.reviewer == caller.name))
    return false;
  return std::ranges::any_of(panel->panel()->seats, [&](const PanelSeat& place) {
    const Handoff* opened = seat.kin_named(place.handoff_id);
    const std::string& worker_class = opened != nullptr ? opened->worker_class : place.worker_class;
    return (opened == nullptr || !opened->result) && std::ranges::any_of(routes, [&](const Route& route) {
             return route.kind == RouteKind::human && std::ranges::count(route.classes, worker_class) > 0 &&
                    may_answer_on(route, caller, seat, worker_class);
           });
  });
}

std::set<std::string> seats_shown_in(json::Value& reply) {
  std::set<std::string> ids;
  for_each_view(reply, [&](const json::Value& view) {
    if (const std::string_view id = seat_named_in(view); !id.empty()) ids.emplace(id);
  });
  return ids;
}

void seal(json::Value& reply, const std::set<std::string>& seats) {
  for_each_view(reply, [&](json::Value& view) {
    if (!seats.contains(std::string(seat_named_in(view)))) return;
    for_each_view(view, blank);
    view.get_object()["is_sealed"] = true;
  });
}

Problem vote_is_sealed() {
  return {Code::forbidden,
          "This would show a vote on a panel that this token could still vote on. Vote first, wait for the "
          "panel, or use a token without the scope work."};
}

}  // namespace bailiff::rules
