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
  return serves_class(route, needs) && std::ranges::all_of(needs.capabilities, [&](const auto& capability) {
           return std::ranges::count(route.capabilities, capability) > 0;
         });
}

bool is_backing_off(const Handoff& handoff) {
  return std::ssize(handoff.attempts) > handoff.forgiven_attempts;
}

std::string why_unavailable(const Needs& needs, const Routes& routes) {
  for (const RouteStatus& status : routes) {
    if (fits(status.route, needs))
      return fmt::format("Route '{}' is paused. {}", status.route.name, status.pause_reason);
  }
  if (std::ranges::any_of(routes,
                          [&](const RouteStatus& status) { return serves_class(status.route, needs); })) {
    return fmt::format(
        "No route for the class '{}' declares all of the capabilities {}. Add them to a route in "
        "bailiff.yaml, or "
        "correct policy.capabilities.",
        needs.worker_class, text::joined(needs.capabilities, ", "));
  }
  std::vector<std::string> classes;
  for (const RouteStatus& status : routes)
    classes.insert(classes.end(), status.route.classes.begin(), status.route.classes.end());
  const auto meant = text::likely_meant(needs.worker_class, classes);
  return fmt::format(
      "No route serves the class '{}'{} Add one to bailiff.yaml, or correct target_worker_class.",
      needs.worker_class, meant ? fmt::format("; did you mean '{}'?", *meant) : ".");
}

}  // namespace

Needs needs_of(const Handoff& handoff, const Routes& routes) {
  Needs needs{handoff.worker_class, handoff.policy.capabilities};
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

std::optional<Waiting> why_waiting(const Handoff& handoff, const Routes& routes, bool wanted, WallTime now) {
  if (handoff.state != State::queued) return std::nullopt;
  const WaitStatus pending = handoff.semantic ? WaitStatus::semantic_pending : WaitStatus::awaiting_external;
  const Needs needs = needs_of(handoff, routes);
  const auto place = choose_route(needs, routes);
  if (!place) return Waiting{pending, WaitCause::execution_unavailable, why_unavailable(needs, routes)};
  if (const Millis rest = rest_left(handoff, routes, now); rest > 0ms) {
    const std::string until = to_rfc3339(now + rest);
    return is_backing_off(handoff)
               ? Waiting{WaitStatus::backoff, WaitCause::backoff,
                         fmt::format("Its last attempt brought no valid answer; the next may start at {}.",
                                     until)}
               : Waiting{WaitStatus::backoff, WaitCause::delay,
                         fmt::format("policy.delay_ms holds it until {}.", until)};
  }
  if (!wanted)
    return Waiting{pending, WaitCause::not_running,
                   "No command is running it. `bailiff run` with its file does."};
  return Waiting{pending, WaitCause::route_busy,
                 fmt::format("It is in line for route '{}'.", routes[*place].route.name)};
}

}  // namespace bailiff::rules
