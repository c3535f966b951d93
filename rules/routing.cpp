#include "rules/routing.hpp"

#include "rules/lifecycle.hpp"
#include "rules/roster.hpp"
#include "rules/spend.hpp"

namespace bailiff::rules {
namespace {

std::int64_t tries_of(const Route& route, const Handoff& handoff) {
  return std::ranges::count_if(handoff.attempts, [&](const Attempt& attempt) {
    return counts(handoff, attempt) && attempt.provenance.route == route.name;
  });
}

bool is_less_busy(const RouteStatus& a, const RouteStatus& b) {
  return std::pair(a.is_busy(), a.running * b.route.concurrency) <
         std::pair(b.is_busy(), b.running * a.route.concurrency);
}

}  // namespace

std::optional<Misfit> misfit_of(const Route& route, const Handoff& handoff, const Cap& cap) {
  const auto was_refused = [&](const Attempt& attempt) {
    return counts(handoff, attempt) && attempt.provenance.route == route.name && bars_route(attempt.code);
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
  return std::nullopt;
}

bool bars_route(std::string_view code) {
  return code == "request_rejected" || code == "prompt_dropped";
}

bool has_other_route(const Handoff& handoff, const std::vector<Route>& routes, std::size_t place) {
  return std::ranges::any_of(routes, [&](const Route& route) {
    return route.name != routes.at(place).name && !misfit_of(route, handoff);
  });
}

Needs needs_of(const Handoff& handoff, const Routes& routes, const Treasury& treasury) {
  Needs needs{handoff.worker_class, handoff.policy.capabilities};
  if (handoff.independent) needs.author = handoff.askers.at(0).caller;
  const Account* account = treasury.find(handoff.paying_session());
  if (account != nullptr) needs.payer = account->budget.id;
  for (const RouteStatus& status : routes) {
    needs.tries.resize(std::max(needs.tries.size(), status.profile + 1));
    if (!needs.tries_of(status) &&
        !misfit_of(status.route, handoff, account != nullptr ? account->budget.cap : Cap()))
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

Expected<json::Object> estimate(const Found& found, const Submission& submission,
                                const std::vector<Route>& routes) {
  Handoff handoff = found.dossier ? found.dossier->handoff : submission.handoff;
  if (handoff.fingerprint != submission.handoff.fingerprint ||
      handoff.resource_id != submission.handoff.resource_id)
    return field_problem(Code::idempotency_conflict, "/handoff_id",
                         "is that of another question. Give this one its own");
  if (handoff.is_settled()) handoff.forgiven_attempts = std::ssize(handoff.attempts);
  if (submission.has_derived_id()) {
    handoff.worker_class = submission.handoff.worker_class;
    handoff.policy = submission.handoff.policy;
  }
  const Cap& cap = found.account.budget.cap;
  const Route* next = nullptr;
  Amount dearest;
  bool is_priced = true;
  for (const Route& route : routes) {
    if (handoff.result || misfit_of(route, handoff, cap)) continue;
    if (next == nullptr || tries_of(route, handoff) < tries_of(*next, handoff)) next = &route;
    const Amount worst = worst_case(route, handoff.question_bytes);
    dearest = {std::max(dearest.micros, worst.micros), std::max(dearest.tokens, worst.tokens)};
    is_priced = is_priced && route.price;
  }
  const auto used = std::ranges::count_if(handoff.attempts,
                                          [&](const Attempt& attempt) { return counts(handoff, attempt); });
  json::Object next_call = view_of(next != nullptr ? worst_case(*next, handoff.question_bytes) : Amount());
  json::Object most = view_of(dearest * std::max<std::int64_t>(1, handoff.policy.max_attempts - used));
  if (next != nullptr && !next->price) next_call["usd"] = nullptr;
  if (!is_priced) most["usd"] = nullptr;
  return json::Object{{"handoff_id", handoff.id},
                      {"state", found.dossier ? json::Value(name_of(handoff.state)) : json::Value()},
                      {"route", next != nullptr ? json::Value(next->name) : json::Value()},
                      {"next_call", std::move(next_call)},
                      {"most", std::move(most)}};
}

}  // namespace bailiff::rules
