#pragma once

#include "messages/handoff.hpp"
#include "messages/route.hpp"
#include "rules/roster.hpp"

namespace bailiff::rules {

/// A route, and how it is doing.
struct RouteStatus {
  Route route;
  std::int64_t running = 0;
  /// While it is paused, and why.
  std::optional<Instant> paused_until;
  std::string pause_reason;

  [[nodiscard]] bool is_busy() const { return running >= route.concurrency; }
};

using Routes = std::vector<RouteStatus>;

/// All that routing knows of a queued handoff. Those with equal needs go the same way.
struct Needs {
  std::string worker_class;
  std::vector<std::string> capabilities;
  /// How often each route, by its place in the config, has been tried.
  std::vector<std::int64_t> tries;
  /// At an independent gate, the caller that first asked.
  std::optional<std::string> author;
  /// This process may start it on a route. Otherwise only an outside worker takes it.
  bool wanted = false;

  auto operator<=>(const Needs&) const = default;
};

[[nodiscard]] Needs needs_of(const Handoff& handoff, const Routes& routes);

/// The place of the route to take: of those that fit and are not paused, the least tried, and then the first.
/// It may be busy. It is then waited for, because spilling over to the next costs money.
[[nodiscard]] std::optional<std::size_t> choose_route(const Needs& needs, const Routes& routes);

/// How much longer a queued handoff must rest. Moving on to a route that it has not tried needs no backoff.
[[nodiscard]] Millis rest_left(const Handoff& handoff, const Routes& routes, WallTime now);

/// Why a queued handoff is not running; nothing in any other state. `wanted` says whether this process would
/// start it.
[[nodiscard]] std::optional<Waiting> why_waiting(const Handoff& handoff, const Routes& routes,
                                                 const Roster& roster, bool wanted, Now now);

}  // namespace bailiff::rules
