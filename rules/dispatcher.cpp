#include "rules/dispatcher.hpp"

#include "platform/ensure.hpp"

namespace bailiff::rules {

Dispatcher::Dispatcher(const std::vector<Route>& routes) {
  for (const Route& route : routes) routes_.push_back({route});
}

void Dispatcher::enqueue(const Handoff& handoff, Now now) {
  const auto known = tickets_.find(handoff.key);
  if (known != tickets_.end() && known->second.revision == handoff.revision) return;
  remove(handoff.key);
  const Ticket ticket{.lane = lanes_.try_emplace(needs_of(handoff, routes_)).first,
                      .revision = handoff.revision,
                      .rank = {-handoff.policy.priority, handoff.key},
                      .ready_at = now.steady + rest_left(handoff, routes_, now.wall)};
  ++ticket.lane->second.size;
  tickets_.emplace(handoff.key, ticket);
  resting_.emplace(ticket.ready_at, handoff.key);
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
  for (const auto& [needs, lane] : lanes_) {
    if (lane.ready.empty() || (best && best->first < *lane.ready.begin())) continue;
    const auto route = choose_route(needs, routes_);
    if (route && !routes_[*route].is_busy()) best = {*lane.ready.begin(), *route};
  }
  if (!best) return std::nullopt;
  const HandoffKey key = best->first.second;
  const Turn turn{key, tickets_.at(key).revision, best->second};
  remove(key);
  ++routes_[turn.route].running;
  return turn;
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
  }
  for (RouteStatus& status : routes_) {
    if (status.paused_until && *status.paused_until <= now) status.paused_until.reset();
  }
}

}  // namespace bailiff::rules
