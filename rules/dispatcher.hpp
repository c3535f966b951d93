#pragma once

#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "rules/routing.hpp"

namespace bailiff::rules {

/// A queued handoff whose turn has come, as it stood when it joined the queue.
struct Turn {
  HandoffKey key = 0;
  std::int64_t revision = 0;
  /// None if an outside worker takes it.
  std::optional<std::size_t> route;
};

/// The queue, and the routes' slots. It holds no payload, and does no I/O.
///
/// Handoffs with equal needs share a lane, so finding the next turn costs the same however many are stuck.
class Dispatcher {
 public:
  explicit Dispatcher(const std::vector<Route>& routes);

  /// Puts a queued handoff in line, in place of any earlier revision of it. Unless it is `wanted`, no route
  /// takes it.
  void enqueue(const Handoff& handoff, bool wanted, Now now);
  void remove(HandoffKey key);

  /// Takes the handoff with the highest priority, and then the oldest, that can start now. It has a slot on
  /// its route until `free_slot`.
  [[nodiscard]] std::optional<Turn> next_turn(Instant now);
  void free_slot(std::size_t route);

  /// As `next_turn`, for an outside worker.
  [[nodiscard]] std::optional<Turn> turn_for(const Worker& worker, Instant now);

  /// The classes in which a handoff has become ready since this was last asked.
  [[nodiscard]] std::set<std::string> take_stirred_classes() { return std::exchange(stirred_, {}); }
  [[nodiscard]] bool has_ready(const std::string& worker_class) const;

  /// Skips a route until then. False if it was paused already.
  bool pause(std::size_t route, std::string reason, Instant until);

  /// When `next_turn` may have an answer that it has not now.
  [[nodiscard]] std::optional<Instant> next_deadline() const;

  [[nodiscard]] const Routes& routes() const { return routes_; }

 private:
  /// Sorts in the order of service.
  using Rank = std::pair<std::int64_t, HandoffKey>;
  struct Lane {
    std::set<Rank> ready;
    /// With those that are resting.
    std::size_t size = 0;
  };
  using Lanes = std::map<Needs, Lane>;
  struct Ticket {
    Lanes::iterator lane;
    std::int64_t revision = 0;
    Rank rank;
    Instant ready_at;
    std::string resource_id;
    std::vector<Asker> askers;
  };

  void catch_up(Instant now);
  Turn take(HandoffKey key, std::optional<std::size_t> route);
  [[nodiscard]] std::ranges::subrange<Lanes::const_iterator> lanes_of(const std::string& worker_class) const;

  Routes routes_;
  std::set<std::string> routed_classes_;
  std::set<std::string> stirred_;
  Lanes lanes_;
  std::unordered_map<HandoffKey, Ticket> tickets_;
  std::set<std::pair<Instant, HandoffKey>> resting_;
};

}  // namespace bailiff::rules
