#include "rules/routing/routing.hpp"

#include "rules/attempts/lifecycle.hpp"
#include "rules/panels/seating.hpp"
#include "rules/routing/roster.hpp"

namespace bailiff::rules {
namespace {

bool is_less_busy(const RouteStatus& a, const RouteStatus& b) {
  return std::pair(a.is_busy(), a.running * b.route.concurrency) <
         std::pair(b.is_busy(), b.running * a.route.concurrency);
}

}  // namespace

std::int64_t tries_of(const Route& route, const Handoff& handoff) {
  return std::ranges::count_if(handoff.attempts, [&](const Attempt& attempt) {
    return counts(handoff, attempt) && attempt.provenance.route == route.name;
  });
}

std::optional<Misfit> misfit_of(const Route& route, const Handoff& handoff, const Cap& cap) {
  const auto was_refused = [&](const Attempt& attempt) {
    return counts(handoff, attempt) && attempt.provenance.route == route.name &&
           bars_route(attempt.code, attempt.terms);
  };
  const auto is_asker = [&](const std::string& name) {
    return std::ranges::count(handoff.askers, name, &Asker::caller) > 0;
  };
  if (std::ranges::count(route.classes, handoff.worker_class) == 0) return Misfit::other_class;
  if (!has_all(route.capabilities, handoff.policy.capabilities)) return Misfit::lacks_capability;
  if (route.max_input_bytes && handoff.question_bytes > *route.max_input_bytes) return Misfit::too_large;
  if (handoff.independent && (is_asker(route.caller) ||
                              (!route.reviewers.empty() && std::ranges::all_of(route.reviewers, is_asker))))
    return Misfit::is_author;
  if (std::ranges::any_of(handoff.attempts, was_refused)) return Misfit::refused_it;
  if (cap.micros && !route.price) return Misfit::has_no_price;
  if (is_seated_elsewhere(route, handoff)) return handoff.is_seat() ? Misfit::has_a_seat : Misfit::has_ruled;
  return std::nullopt;
}

std::optional<Misfit> misfit_among(const Routes& routes, const Route& route, const Handoff& handoff,
                                   const Cap& cap) {
  if (const auto misfit = misfit_of(route, handoff, cap); misfit || !handoff.is_seat()) return misfit;
  std::vector<const Route*> all;
  for (const RouteStatus& status : routes) all.push_back(&status.route);
  return is_kept_for_another(route, handoff, all) ? std::optional(Misfit::kept_for_another) : std::nullopt;
}

bool may_seat(const std::vector<Route>& routes, std::size_t place, const Handoff& handoff) {
  if (!handoff.needs_a_new_judge()) return true;
  std::vector<const Route*> all;
  all.reserve(routes.size());
  for (const Route& route : routes) all.push_back(&route);
  return !is_seated_elsewhere(routes.at(place), handoff) && !is_kept_for_another(routes[place], handoff, all);
}

bool bars_route(std::string_view code, const std::optional<Terms>& terms) {
  return code == "request_rejected" || code == "prompt_dropped" ||
         (code == "truncated" && terms && terms->limit_kind == LimitKind::highest);
}

bool has_other_route(const Handoff& handoff, const std::vector<Route>& routes, std::size_t place) {
  return std::ranges::any_of(routes, [&](const Route& route) {
    return route.name != routes.at(place).name && !misfit_of(route, handoff);
  });
}

Needs needs_of(const Handoff& handoff, const Routes& routes, const Treasury& treasury) {
  Needs needs{handoff.worker_class, handoff.policy.capabilities};
  if (handoff.independent) needs.author = handoff.askers.at(0).caller;
  needs.needs_a_new_judge = handoff.needs_a_new_judge();
  needs.payers = treasury.payers_of(handoff);
  needs.cuts = cuts_of(handoff);
  needs.setbacks = std::ssize(handoff.attempts) - handoff.forgiven_attempts;
  const Account* account = treasury.capped_in_money(handoff);
  for (const RouteStatus& status : routes) {
    needs.tries.resize(std::max(needs.tries.size(), status.profile + 1));
    if (!needs.tries_of(status) &&
        !misfit_among(routes, status.route, handoff, account != nullptr ? account->budget.cap : Cap()))
      needs.tries[status.profile] = tries_of(status.route, handoff);
  }
  return needs;
}

std::optional<std::size_t> choose_route(const Needs& needs, const Routes& routes) {
  const auto can_take = [&](const RouteStatus& status) { return needs.tries_of(status) && status.is_open(); };
  const auto preference = [&](const RouteStatus& status) {
    return std::tuple(needs.tries_of(status), status.rank, std::string_view(status.route.name));
  };
  const RouteStatus* best = nullptr;
  for (const RouteStatus& status : routes) {
    if (can_take(status) && (best == nullptr || preference(status) < preference(*best))) best = &status;
  }
  if (best == nullptr) return std::nullopt;
  for (const RouteStatus& status : routes) {
    if (status.route.name == best->route.name && can_take(status) && is_less_busy(status, *best))
      best = &status;
  }
  return best - routes.data();
}

bool is_backing_off(const Handoff& handoff) {
  return std::ssize(handoff.attempts) > handoff.forgiven_attempts;
}

Millis rest_left(const Handoff& handoff, const Needs& needs, const Routes& routes, WallTime now) {
  if (is_backing_off(handoff)) {
    if (const auto place = choose_route(needs, routes); place && needs.tries_of(routes[*place]) == 0)
      return 0ms;
  }
  // The upper bound is for a clock that has been set back.
  return std::clamp(handoff.queued_at + handoff.rest - now, 0ms, handoff.rest);
}

}  // namespace bailiff::rules
