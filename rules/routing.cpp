#include "rules/routing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/text.hpp"
#include "rules/lifecycle.hpp"

namespace bailiff::rules {
namespace {

bool serves_class(const Route& route, const Needs& needs) {
  return std::ranges::count(route.classes, needs.worker_class) > 0;
}

bool fits(const Route& route, const Needs& needs) {
  return serves_class(route, needs) && has_all(route.capabilities, needs.capabilities);
}

bool is_backing_off(const Handoff& handoff) {
  return std::ssize(handoff.attempts) > handoff.forgiven_attempts;
}

std::string why_unavailable(const Needs& needs, const Routes& routes, Roster::Match workers) {
  for (const RouteStatus& status : routes) {
    if (fits(status.route, needs))
      return fmt::format("Route '{}' is paused. {}", status.route.name, status.pause_reason);
  }
  if (workers == Roster::Match::only_askers) {
    return fmt::format(
        "The gate is independent, and every worker of the class '{}' is one of its askers. Start one with "
        "another token and another session.",
        needs.worker_class);
  }
  if (workers == Roster::Match::lacks_capability ||
      std::ranges::any_of(routes,
                          [&](const RouteStatus& status) { return serves_class(status.route, needs); })) {
    return fmt::format(
        "No route or worker of the class '{}' declares all of the capabilities {}. Add them to one, or "
        "correct policy.capabilities.",
        needs.worker_class, text::joined(needs.capabilities, ", "));
  }
  std::vector<std::string> classes;
  for (const RouteStatus& status : routes)
    classes.insert(classes.end(), status.route.classes.begin(), status.route.classes.end());
  const auto meant = text::likely_meant(needs.worker_class, classes);
  return fmt::format(
      "No route serves the class '{}'{} No worker has claimed for it in the last minute either. Start a "
      "worker; or add a route to bailiff.yaml, or correct target_worker_class, and start the command again.",
      needs.worker_class, meant ? fmt::format("; did you mean '{}'?", *meant) : ".");
}

}  // namespace

Needs needs_of(const Handoff& handoff, const Routes& routes) {
  Needs needs{handoff.worker_class, handoff.policy.capabilities};
  if (handoff.independent) needs.author = handoff.askers.at(0).caller;
  for (const RouteStatus& status : routes) {
    needs.tries.push_back(std::ranges::count_if(handoff.attempts, [&](const Attempt& attempt) {
      return counts(handoff, attempt) && attempt.provenance.route == status.route.name;
    }));
  }
  return needs;
}

std::optional<std::size_t> choose_route(const Needs& needs, const Routes& routes) {
  std::optional<std::size_t> best;
  for (std::size_t place = 0; place < routes.size(); ++place) {
    if (routes[place].paused_until || !fits(routes[place].route, needs)) continue;
    if (!best || needs.tries[place] < needs.tries[*best]) best = place;
  }
  return best;
}

Millis rest_left(const Handoff& handoff, const Routes& routes, WallTime now) {
  if (is_backing_off(handoff)) {
    const Needs needs = needs_of(handoff, routes);
    if (const auto place = choose_route(needs, routes); place && needs.tries[*place] == 0) return 0ms;
  }
  // The upper bound is for a clock that has been set back.
  return std::clamp(handoff.queued_at + handoff.rest - now, 0ms, handoff.rest);
}

std::optional<Waiting> why_waiting(const Handoff& handoff, const Routes& routes, const Roster& roster,
                                   bool wanted, Now now) {
  if (handoff.state != State::queued) return std::nullopt;
  const WaitStatus pending = handoff.semantic ? WaitStatus::semantic_pending : WaitStatus::awaiting_external;
  const Needs needs = needs_of(handoff, routes);
  const auto place = choose_route(needs, routes);
  const Roster::Match workers = roster.best_for(handoff, now.steady);
  if (!place && workers != Roster::Match::someone)
    return Waiting{pending, WaitCause::execution_unavailable, why_unavailable(needs, routes, workers)};
  if (const Millis rest = rest_left(handoff, routes, now.wall); rest > 0ms) {
    const std::string until = to_rfc3339(now.wall + rest);
    return is_backing_off(handoff)
               ? Waiting{WaitStatus::backoff, WaitCause::backoff,
                         fmt::format("Its last attempt brought no valid answer; the next may start at {}.",
                                     until)}
               : Waiting{WaitStatus::backoff, WaitCause::delay,
                         fmt::format("policy.delay_ms holds it until {}.", until)};
  }
  if (!place || (!wanted && workers == Roster::Match::someone)) {
    return Waiting{pending, WaitCause::worker_busy,
                   fmt::format("It is in line for a worker of the class '{}'.", needs.worker_class)};
  }
  if (!wanted)
    return Waiting{pending, WaitCause::not_running,
                   "No command is running it. `bailiff run` with its file does, as does `bailiff serve`."};
  return Waiting{pending, WaitCause::route_busy,
                 fmt::format("It is in line for route '{}'.", routes[*place].route.name)};
}

}  // namespace bailiff::rules
