#pragma once

#include "messages/change.hpp"
#include "rules/routing/health.hpp"
#include "rules/spend/booking.hpp"

namespace bailiff::rules {

/// Why a route cannot take a handoff, however healthy it is.
enum class Misfit {
  other_class,
  lacks_capability,
  too_large,
  is_author,
  refused_it,
  has_no_price,
  has_a_seat,
  has_ruled,
  kept_for_another
};

/// `cap` is that of an account which pays.
[[nodiscard]] std::optional<Misfit> misfit_of(const Route& route, const Handoff& handoff,
                                              const Cap& cap = {});

/// As that, and for a seat also given the other routes that its panel has to share out.
[[nodiscard]] std::optional<Misfit> misfit_among(const Routes& routes, const Route& route,
                                                 const Handoff& handoff, const Cap& cap);

/// Whether the route at `place` can take it, as far as the judges of its kin go.
[[nodiscard]] bool may_seat(const std::vector<Route>& routes, std::size_t place, const Handoff& handoff);

/// Whether a failure with this code would only be repeated if the same route were sent the question again.
[[nodiscard]] bool bars_route(std::string_view code, const std::optional<Terms>& terms);

[[nodiscard]] std::int64_t tries_of(const Route& route, const Handoff& handoff);

/// Whether any route could take it whose name is not that of the one at `place`.
[[nodiscard]] bool has_other_route(const Handoff& handoff, const std::vector<Route>& routes,
                                   std::size_t place);

/// All that routing knows of a queued handoff. Those with equal needs go the same way.
struct Needs {
  std::string worker_class;
  std::vector<std::string> capabilities;
  /// How often each route, by its profile, has been tried; nothing if it does not fit.
  std::vector<std::optional<std::int64_t>> tries;
  /// At an independent gate, the caller that first asked.
  std::optional<std::string> author;
  Treasury::Payers payers;
  bool needs_a_new_judge = false;
  /// This process may start it on a route. Otherwise only an outside worker takes it.
  bool wanted = false;
  Cuts cuts;
  /// How many attempts it has had, of any end. A paused route is probed with one that has had the fewest.
  std::int64_t setbacks = 0;

  auto operator<=>(const Needs&) const = default;

  /// A route that came after these were worked out does not fit until they are again.
  [[nodiscard]] std::optional<std::int64_t> tries_of(const RouteStatus& status) const {
    return status.profile < tries.size() ? tries[status.profile] : std::nullopt;
  }
};

[[nodiscard]] Needs needs_of(const Handoff& handoff, const Routes& routes, const Treasury& treasury = {});

/// The place of the route to take: of those that fit and are open, the least tried, and then the first.
/// It may be busy. It is then waited for, because spilling over to the next costs money. But routes of one
/// name on several nodes are one route, so of those it is the least busy.
[[nodiscard]] std::optional<std::size_t> choose_route(const Needs& needs, const Routes& routes);

[[nodiscard]] bool is_backing_off(const Handoff& handoff);

/// How much longer a queued handoff must rest. Moving on to a route that it has not tried needs no backoff.
[[nodiscard]] Millis rest_left(const Handoff& handoff, const Needs& needs, const Routes& routes,
                               WallTime now);

}  // namespace bailiff::rules
