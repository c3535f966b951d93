#include "rules/routing/dispatcher.hpp"

#include <algorithm>

#include "platform/ensure.hpp"
#include "rules/panels/seating.hpp"
#include "rules/routing/cluster.hpp"

namespace bailiff::rules {
namespace {

auto of_class(auto& lanes, const std::string& worker_class) {
  return std::ranges::subrange(lanes.lower_bound({worker_class}), lanes.lower_bound({worker_class + '\0'}));
}

}  // namespace

Dispatcher::Dispatcher(const std::vector<Route>& routes) : routes_(at_rest(routes)) {
  note_routes();
}

void Dispatcher::note_routes() {
  std::vector<Route> all;
  for (const RouteStatus& status : routes_) {
    all.push_back(status.route);
    routed_classes_.insert(status.route.classes.begin(), status.route.classes.end());
  }
  table_ = std::make_shared<const std::vector<Route>>(std::move(all));
}

bool Dispatcher::admit_node(const std::string& node, const std::vector<Route>& offered) {
  const bool is_any_new = rules::admit_node(routes_, node, offered);
  note_routes();
  return is_any_new;
}

void Dispatcher::withdraw_node(const std::string& node, Presence presence) {
  rules::withdraw_node(routes_, node, presence);
}

std::size_t Dispatcher::place_on_node(const std::string& node, const std::string& route) {
  return rules::place_on_node(routes_, node, route);
}

void Dispatcher::enqueue(const Handoff& handoff, bool wanted, Now now) {
  Needs needs = needs_of(handoff, routes_, treasury_);
  needs.wanted = wanted;
  const auto known = tickets_.find(handoff.key);
  // What a seat may do changes with the other seats too.
  const bool is_same =
      known != tickets_.end() && known->second.revision == handoff.revision && !needs.needs_a_new_judge;
  if (is_same && known->second.lane->first == needs) return;
  const Instant ready_at =
      is_same ? known->second.ready_at : now.steady + rest_left(handoff, needs, routes_, now.wall);
  remove(handoff.key);

  const auto lane = lanes_.try_emplace(std::move(needs)).first;
  ++lane->second.size;
  std::shared_ptr<const Parties>& shared = lane->second.latest_parties;
  Parties parties{handoff.askers, handoff.independent, seated_elsewhere(handoff)};
  if (!shared || *shared != parties) shared = std::make_shared<const Parties>(std::move(parties));
  tickets_.emplace(handoff.key, Ticket{lane,
                                       handoff.revision,
                                       rank_of(handoff),
                                       ready_at,
                                       {handoff.resource_id, shared},
                                       size_of(handoff)});
  resting_.emplace(ready_at, handoff.key);
  catch_up(now.steady);
}

void Dispatcher::remove(HandoffKey key) {
  const auto node = tickets_.extract(key);
  if (node.empty()) return;
  const Ticket& ticket = node.mapped();
  resting_.erase({ticket.ready_at, key});
  ticket.lane->second.ready.erase(ticket.rank);
  ticket.lane->second.by_size.erase({ticket.size.bytes, ticket.rank});
  if (--ticket.lane->second.size == 0) lanes_.erase(ticket.lane);
}

void Dispatcher::set_horizon(std::optional<std::int64_t> horizon) {
  horizon_ = horizon;
  for (const auto& [needs, lane] : lanes_) stirred_.insert(needs.worker_class);
}

std::optional<Turn> Dispatcher::next_turn(Instant now) {
  catch_up(now);
  // A question that is itself the trouble must not be every probe.
  std::optional<std::tuple<std::int64_t, Rank, std::size_t>> best;
  for (const auto& worker_class : routed_classes_) {
    for (const auto& [needs, lane] : of_class(lanes_, worker_class)) {
      if (!needs.wanted || lane.ready.empty()) continue;
      const auto route = choose_route(needs, routes_);
      if (!route || routes_[*route].is_busy()) continue;
      const auto rank = first_to_start(needs, lane, routes_[*route]);
      if (!rank || !is_in_sight(*rank)) continue;
      const std::tuple candidate(routes_[*route].pause ? needs.setbacks : 0, *rank, *route);
      if (!best || candidate < *best) best = candidate;
    }
  }
  if (!best) return std::nullopt;
  const auto [setbacks, rank, route] = *best;
  const HandoffKey key = rank.second;
  const Ticket& ticket = tickets_.at(key);
  RouteStatus& status = routes_[route];
  Booking booked = booking(ticket, status);
  status.begin_call(key, now);
  if (status.route.is_api() && !status.route.batch)
    status.experience.begin_call(key, ticket.size.outline.opening, now);
  if (!ticket.lane->first.payers.empty()) treasury_.promise(key, ticket.lane->first.payers, booked.worst);
  Turn turn = take(key, route);
  turn.booking = std::move(booked);
  turn.witness = status.experience.witness_for(key);
  return turn;
}

// The first keeps its place while running calls may yet leave it room. If they cannot, the smallest may fit.
std::optional<Rank> Dispatcher::first_to_start(const Needs& needs, const Lane& lane,
                                               const RouteStatus& status) const {
  Rank rank = lane.ready.first();
  if (!needs.payers.empty()) {
    if (booking(tickets_.at(rank.second), status).room == Treasury::Room::never)
      rank = lane.by_size.begin()->second;
    if (booking(tickets_.at(rank.second), status).room != Treasury::Room::now) return std::nullopt;
  }
  if (status.experience.is_filling(tickets_.at(rank.second).size.outline.opening)) return std::nullopt;
  return rank;
}

Booking Dispatcher::booking(const Ticket& ticket, const RouteStatus& status) const {
  const Needs& needs = ticket.lane->first;
  return booking_within(treasury_, needs.payers, status.route, ticket.size, needs.cuts, status.experience);
}

bool Dispatcher::is_over_budget(HandoffKey key) const {
  const auto ticket = tickets_.find(key);
  if (ticket == tickets_.end() || ticket->second.lane->first.payers.empty()) return false;
  const auto route = choose_route(ticket->second.lane->first, routes_);
  return route && booking(ticket->second, routes_[*route]).room == Treasury::Room::never;
}

std::optional<Turn> Dispatcher::turn_for(const Claimant& worker, Instant now) {
  catch_up(now);
  std::optional<Rank> best;
  for (auto& [needs, lane] : of_class(lanes_, worker.worker_class)) {
    if (needs.author == worker.caller.name || !has_all(worker.capabilities, needs.capabilities)) continue;
    const auto rank = lane.ready.first_for(worker, needs.author || needs.needs_a_new_judge);
    if (rank && (!best || *rank < *best)) best = rank;
  }
  return best && is_in_sight(*best) ? std::optional(take(best->second, std::nullopt)) : std::nullopt;
}

Turn Dispatcher::take(HandoffKey key, std::optional<std::size_t> route) {
  Turn turn{key, tickets_.at(key).revision, route, route ? table_ : nullptr};
  remove(key);
  return turn;
}

bool Dispatcher::has_ready(const std::string& worker_class) const {
  return std::ranges::any_of(of_class(lanes_, worker_class),
                             [](const auto& lane) { return !lane.second.ready.empty(); });
}

void Dispatcher::free_slot(std::size_t route, HandoffKey key) {
  ensure(routes_.at(route).running > 0, "a slot is freed once");
  routes_[route].end_call(key);
  treasury_.forget(key);
}

void Dispatcher::give_back(const Turn& turn) {
  free_slot(turn.route.value(), turn.key);
  forget_call(*turn.route);
}

void Dispatcher::forget_call(std::size_t route) {
  if (auto& starts = routes_.at(route).starts; !starts.empty()) starts.pop_back();
}

std::optional<Instant> Dispatcher::next_deadline() const {
  std::optional<Instant> next;
  if (!resting_.empty()) next = resting_.begin()->first;
  for (const RouteStatus& status : routes_) next = earlier(next, status.next_deadline());
  return next;
}

void Dispatcher::catch_up(Instant now) {
  for (; !resting_.empty() && resting_.begin()->first <= now; resting_.erase(resting_.begin())) {
    const Ticket& ticket = tickets_.at(resting_.begin()->second);
    ticket.lane->second.ready.insert(ticket.rank, ticket.origin);
    if (!ticket.lane->first.payers.empty())
      ticket.lane->second.by_size.emplace(ticket.size.bytes, ticket.rank);
    stirred_.insert(ticket.lane->first.worker_class);
  }
  for (RouteStatus& status : routes_) status.catch_up(now);
}

}  // namespace bailiff::rules
