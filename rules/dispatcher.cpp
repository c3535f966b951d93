#include "rules/dispatcher.hpp"

#include <algorithm>

#include "platform/ensure.hpp"
#include "rules/authority.hpp"

namespace bailiff::rules {

Dispatcher::Dispatcher(const std::vector<Route>& routes) {
  for (const Route& route : routes) {
    routes_.push_back({route});
    routed_classes_.insert(route.classes.begin(), route.classes.end());
  }
}

void Dispatcher::enqueue(const Handoff& handoff, bool wanted, Now now) {
  const auto known = tickets_.find(handoff.key);
  const bool is_same = known != tickets_.end() && known->second.revision == handoff.revision;
  if (is_same && known->second.lane->first.wanted == wanted) return;
  const Instant ready_at =
      is_same ? known->second.ready_at : now.steady + rest_left(handoff, routes_, now.wall);
  remove(handoff.key);
  Needs needs = needs_of(handoff, routes_);
  needs.wanted = wanted;
  const auto lane = lanes_.try_emplace(std::move(needs)).first;
  ++lane->second.size;
  tickets_.emplace(handoff.key, Ticket{lane,
                                       handoff.revision,
                                       {-handoff.policy.priority, handoff.key},
                                       ready_at,
                                       handoff.resource_id,
                                       handoff.askers});
  resting_.emplace(ready_at, handoff.key);
  catch_up(now.steady);
}

void Dispatcher::remove(HandoffKey key) {
  const auto node = tickets_.extract(key);
  if (node.empty()) return;
  const Ticket& ticket = node.mapped();
  resting_.erase({ticket.ready_at, key});
  ticket.lane->second.ready.erase(ticket.rank);
  if (--ticket.lane->second.size == 0) lanes_.erase(ticket.lane);
}

std::optional<Turn> Dispatcher::next_turn(Instant now) {
  catch_up(now);
  std::optional<std::pair<Rank, std::size_t>> best;
  for (const auto& worker_class : routed_classes_) {
    for (const auto& [needs, lane] : lanes_of(worker_class)) {
      if (!needs.wanted || lane.ready.empty() || (best && best->first < *lane.ready.begin())) continue;
      const auto route = choose_route(needs, routes_);
      if (route && !routes_[*route].is_busy()) best = {*lane.ready.begin(), *route};
    }
  }
  if (!best) return std::nullopt;
  ++routes_[best->second].running;
  return take(best->first.second, best->second);
}

std::optional<Turn> Dispatcher::turn_for(const Worker& worker, Instant now) {
  catch_up(now);
  std::optional<Rank> best;
  for (const auto& [needs, lane] : lanes_of(worker.worker_class)) {
    if (needs.author == worker.caller.name || !has_all(worker.capabilities, needs.capabilities)) continue;
    for (const Rank& rank : lane.ready) {
      if (best && *best < rank) break;
      const Ticket& ticket = tickets_.at(rank.second);
      const bool is_own = needs.author && is_among(worker, ticket.askers);
      if (!is_own && reaches(worker.caller.limits, ticket.resource_id, ticket.askers)) best = rank;
    }
  }
  return best ? std::optional(take(best->second, std::nullopt)) : std::nullopt;
}

Turn Dispatcher::take(HandoffKey key, std::optional<std::size_t> route) {
  const Turn turn{key, tickets_.at(key).revision, route};
  remove(key);
  return turn;
}

bool Dispatcher::has_ready(const std::string& worker_class) const {
  return std::ranges::any_of(lanes_of(worker_class),
                             [](const auto& lane) { return !lane.second.ready.empty(); });
}

std::ranges::subrange<Dispatcher::Lanes::const_iterator> Dispatcher::lanes_of(
    const std::string& worker_class) const {
  return {lanes_.lower_bound({worker_class}), lanes_.lower_bound({worker_class + '\0'})};
}

void Dispatcher::free_slot(std::size_t route) {
  ensure(routes_.at(route).running-- > 0, "a slot is freed once");
}

bool Dispatcher::pause(std::size_t route, std::string reason, Instant until) {
  RouteStatus& status = routes_.at(route);
  status.pause_reason = std::move(reason);
  return !std::exchange(status.paused_until, until).has_value();
}

std::optional<Instant> Dispatcher::next_deadline() const {
  std::optional<Instant> next;
  if (!resting_.empty()) next = resting_.begin()->first;
  for (const RouteStatus& status : routes_) next = earlier(next, status.paused_until);
  return next;
}

void Dispatcher::catch_up(Instant now) {
  for (; !resting_.empty() && resting_.begin()->first <= now; resting_.erase(resting_.begin())) {
    const Ticket& ticket = tickets_.at(resting_.begin()->second);
    ticket.lane->second.ready.insert(ticket.rank);
    stirred_.insert(ticket.lane->first.worker_class);
  }
  for (RouteStatus& status : routes_) {
    if (status.paused_until && *status.paused_until <= now) status.paused_until.reset();
  }
}

}  // namespace bailiff::rules
