#pragma once

#include <deque>
#include <set>

#include "messages/handoff.hpp"
#include "messages/route.hpp"
#include "messages/work.hpp"
#include "rules/routing/experience.hpp"

namespace bailiff::rules {

/// Why a route is skipped. Once its time is over, one call probes the route, and only that can end it.
struct Pause {
  Instant until;
  std::string reason;
  /// How many times in a row it has been paused.
  std::int64_t strikes = 1;
  /// Waiting is not likely to help.
  bool needs_mending = false;
  bool is_over = false;
};

/// How a route's batches stand, as far as this process has a hand in them.
struct Batching {
  /// The attempts that are on their way into a batch, or whose batch has yet to be asked about.
  std::int64_t unsettled = 0;
  /// All those that are in a batch, or are to be.
  std::int64_t attempts = 0;
  /// Why the provider could not be asked, if it could not.
  std::string trouble;
};

/// A route, and how it is doing.
struct RouteStatus {
  Route route;
  std::int64_t running = 0;
  std::optional<Pause> pause;
  /// The handoff whose call is probing it.
  std::optional<HandoffKey> probe;
  /// When the calls of the last minute began, if it has a limit on those.
  std::deque<Instant> starts;
  /// Its place in the operator's order.
  std::size_t rank = 0;
  /// Shared by routes that the same handoffs fit, as when several nodes have the same config.
  std::size_t profile = 0;
  Presence presence = Presence::here;
  /// The handoffs whose calls have failed in a row, in a way that may be the route's fault.
  std::set<HandoffKey> witnesses;
  Experience experience;
  Batching batching;

  /// Whether it takes work, though perhaps not at once.
  [[nodiscard]] bool is_open() const {
    return presence == Presence::here && !route.obstacle && (!pause || (pause->is_over && !probe));
  }
  [[nodiscard]] bool is_full() const { return running >= route.concurrency; }
  [[nodiscard]] bool is_at_rate_limit() const { return std::ssize(starts) == route.requests_per_minute; }
  [[nodiscard]] bool is_busy() const { return is_full() || is_at_rate_limit(); }
  /// Nothing more happens on it until its provider ends a batch.
  [[nodiscard]] bool awaits_batches() const { return batching.attempts > 0 && batching.unsettled == 0; }
  /// It has a call that will end by itself before long.
  [[nodiscard]] bool is_calling() const {
    return route.kind != RouteKind::human && (running > batching.attempts || batching.unsettled > 0);
  }

  void begin_call(HandoffKey key, Instant now);
  void end_call(HandoffKey key);

  /// Takes in how a call went. Returns whether that paused the route, or opened it again.
  bool learn(HandoffKey key, const std::optional<Trouble>& trouble, Instant now);

  void catch_up(Instant now);
  /// When `catch_up` will next let more through.
  [[nodiscard]] std::optional<Instant> next_deadline() const;
};

using Routes = std::vector<RouteStatus>;

/// Routes that have yet to be used.
[[nodiscard]] Routes at_rest(const std::vector<Route>& routes);

}  // namespace bailiff::rules
