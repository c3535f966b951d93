#pragma once

#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "messages/calls.hpp"
#include "rules/routing/ready_line.hpp"
#include "rules/routing/roster.hpp"
#include "rules/routing/routing.hpp"

namespace bailiff::rules {

/// A queued handoff whose turn has come, as it stood when it joined the queue.
struct Turn {
  HandoffKey key = 0;
  std::int64_t revision = 0;
  /// None if an outside worker takes it.
  std::optional<std::size_t> route;
  /// In which `route` is a place.
  RouteTable routes;
  Booking booking;
  Witness witness;
};

/// The queue, the routes' slots and the sessions' caps. It holds no payload, and does no I/O.
///
/// Handoffs with equal needs share a lane, so finding the next turn costs the same however many are stuck.
class Dispatcher {
 public:
  explicit Dispatcher(const std::vector<Route>& routes);

  /// Puts a queued handoff in line, in place of any earlier revision of it. Unless it is `wanted`, no route
  /// takes it.
  void enqueue(const Handoff& handoff, bool wanted, Now now);
  void remove(HandoffKey key);

  /// While the queue is being read: it has all that are in line up to this place, and gives no later one a
  /// turn. None once it has them all.
  void set_horizon(std::optional<std::int64_t> horizon);
  [[nodiscard]] bool knows_all() const { return !horizon_; }

  /// Takes the handoff with the highest priority, and then the oldest, that can start now. It has a slot on
  /// its route until `free_slot`.
  [[nodiscard]] std::optional<Turn> next_turn(Instant now);
  /// For an attempt that began before this process did.
  void fill_slot(std::size_t route) { ++routes_.at(route).running; }
  void free_slot(std::size_t route, HandoffKey key);
  /// For the turn that was just taken, if no call is to come of it.
  void give_back(const Turn& turn);
  /// A turn that made no call does not count against its route's requests_per_minute.
  void forget_call(std::size_t route);

  /// As `next_turn`, for an outside worker.
  [[nodiscard]] std::optional<Turn> turn_for(const Claimant& worker, Instant now);

  /// The classes in which a handoff has become ready since this was last asked.
  [[nodiscard]] std::set<std::string> take_stirred_classes() { return std::exchange(stirred_, {}); }
  [[nodiscard]] bool has_ready(const std::string& worker_class) const;

  // See rules/routing/cluster.hpp.
  bool admit_node(const std::string& node, const std::vector<Route>& offered);
  void withdraw_node(const std::string& node, Presence presence);
  [[nodiscard]] std::size_t place_on_node(const std::string& node, const std::string& route);

  /// See RouteStatus.
  bool learn(std::size_t route, HandoffKey key, const std::optional<Trouble>& trouble, Instant now) {
    return routes_.at(route).learn(key, trouble, now);
  }
  [[nodiscard]] Experience& experience(std::size_t route) { return routes_.at(route).experience; }
  [[nodiscard]] Batching& batching(std::size_t route) { return routes_.at(route).batching; }

  /// Whether it is in line for a route that its session can no longer pay for.
  [[nodiscard]] bool is_over_budget(HandoffKey key) const;

  /// When `next_turn` may have an answer that it has not now.
  [[nodiscard]] std::optional<Instant> next_deadline() const;

  [[nodiscard]] const Routes& routes() const { return routes_; }
  [[nodiscard]] const RouteTable& table() const { return table_; }
  /// After a cap has changed, its session's handoffs must be enqueued again.
  [[nodiscard]] Treasury& treasury() { return treasury_; }
  [[nodiscard]] const Treasury& treasury() const { return treasury_; }

 private:
  struct Lane {
    ReadyLine ready;
    /// The same by the size of their questions, in a lane that has a cap.
    std::set<std::pair<std::int64_t, Rank>> by_size;
    /// With those that are resting.
    std::size_t size = 0;
    std::shared_ptr<const Parties> latest_parties;
  };
  using Lanes = std::map<Needs, Lane>;
  struct Ticket {
    Lanes::iterator lane;
    std::int64_t revision = 0;
    Rank rank;
    Instant ready_at;
    Origin origin;
    Size size;
  };

  void note_routes();
  [[nodiscard]] bool is_in_sight(Rank rank) const { return !horizon_ || horizon_for(rank) <= *horizon_; }
  void catch_up(Instant now);
  [[nodiscard]] std::optional<Rank> first_to_start(const Needs& needs, const Lane& lane,
                                                   const RouteStatus& status) const;
  [[nodiscard]] Booking booking(const Ticket& ticket, const RouteStatus& status) const;
  Turn take(HandoffKey key, std::optional<std::size_t> route);

  Routes routes_;
  RouteTable table_;
  Treasury treasury_;
  std::set<std::string> routed_classes_;
  std::set<std::string> stirred_;
  std::optional<std::int64_t> horizon_;
  Lanes lanes_;
  std::unordered_map<HandoffKey, Ticket> tickets_;
  std::set<std::pair<Instant, HandoffKey>> resting_;
};

}  // namespace bailiff::rules
