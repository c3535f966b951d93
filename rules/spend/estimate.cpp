#include "rules/spend/estimate.hpp"

#include "rules/attempts/lifecycle.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/routing/routing.hpp"
#include "rules/spend/forecast.hpp"
#include "rules/standing/submit.hpp"

namespace bailiff::rules {
namespace {

/// What handoffs could yet cost.
struct Outlook {
  /// One that is not open yet counts only toward the most.
  void add(Handoff handoff, bool is_open) {
    if (handoff.is_settled()) handoff.forgiven_attempts = std::ssize(handoff.attempts);
    const Route* next = nullptr;
    Amount dearest;
    for (const Route& route : routes) {
      if (handoff.result || misfit_of(route, handoff, cap)) continue;
      if (next == nullptr || tries_of(route, handoff) < tries_of(*next, handoff)) next = &route;
      const Amount worst = dearest_call(route, size_of(handoff));
      dearest = {std::max(dearest.micros, worst.micros), std::max(dearest.tokens, worst.tokens)};
      most.is_priced = most.is_priced && route.price;
    }
    const auto used = std::ranges::count_if(handoff.attempts,
                                            [&](const Attempt& attempt) { return counts(handoff, attempt); });
    most.amount = most.amount + dearest * std::max<std::int64_t>(1, handoff.policy.max_attempts - used);
    if (next == nullptr || !is_open) return;
    if (!first_route) first_route = next->name;
    next_calls.add(booking_for(*next, size_of(handoff), cuts_of(handoff)).worst, next->price.has_value());
    const Forecast forecast =
        forecast_for(*next, size_of(handoff), answered != nullptr ? *answered : std::span<const Handoff>());
    likely.add(forecast.likely, next->price.has_value());
    to_fill_cache = to_fill_cache + forecast.to_fill_cache;
    least_cap.add(cheapest_call(*next, size_of(handoff), cuts_of(handoff)), next->price.has_value());
    in_batch = in_batch || next->batch;
    past_calls += forecast.past_calls;
  }

  const std::vector<Route>& routes;
  Cap cap;
  const std::vector<Handoff>* answered = nullptr;
  std::optional<std::string> first_route;
  Total next_calls;
  Total most;
  Total likely;
  Total least_cap;
  Amount to_fill_cache;
  bool in_batch = false;
  std::int64_t past_calls = 0;
};

}  // namespace

Expected<json::Object> estimate(const Found& found, const Submission& submission,
                                const std::vector<Route>& routes) {
  Handoff handoff = found.dossier ? found.dossier->handoff : submission.handoff;
  if (handoff.fingerprint != submission.handoff.fingerprint ||
      handoff.resource_id != submission.handoff.resource_id)
    return field_problem(Code::idempotency_conflict, "/handoff_id",
                         "is that of another question. Give this one its own");
  bool is_known = found.dossier.has_value();
  if (submission.handoff.semantic) {
    // Its verdict may be carried, or be due from another judge or another handoff.
    Submission derived = submission;
    derived.handoff.id = derived.derived_id;
    const auto foreseen = foresee(found, derived, routes);
    if (!foreseen) return foreseen.error();
    const Handoff* due = &foreseen->docket.find(foreseen->handoff_id)->handoff;
    if (const Dossier* origin =
            due->is_following() ? foreseen->docket.find(due->ties->follows.value()) : nullptr;
        origin != nullptr && !origin->handoff.result)
      due = &origin->handoff;
    is_known = due->key != 0 || due->is_settled();
    if (is_known || due->gate != handoff.gate || due->panel() != nullptr) handoff = foreseen->with_kin(*due);
  }
  if (submission.has_derived_id()) {
    if (submission.handoff.panel() == nullptr) handoff.worker_class = submission.handoff.worker_class;
    handoff.policy = submission.handoff.policy;
  }
  if (const auto kin = handoff.result ? handoff.kin : nullptr) {
    // What is left to pay for is its appeal.
    if (const auto open = std::ranges::find_if_not(*kin, &Handoff::is_settled); open != kin->end()) {
      handoff = *open;
      handoff.kin = kin;
    }
  }
  Outlook outlook{routes, found.account.budget.cap, found.answered.get()};
  const Panel* panel = handoff.panel();
  if (panel == nullptr) outlook.add(handoff, true);
  for (std::size_t i = 0; panel != nullptr && !handoff.result && i < panel->seats.size(); ++i) {
    const PanelSeat& seat = panel->seats[i];
    const Handoff* stored = handoff.kin_named(seat.handoff_id);
    outlook.add(stored != nullptr ? *stored : offshoot_of(handoff, seat.name, seat.worker_class),
                !seat.handoff_id.empty());
  }
  return json::Object{{"handoff_id", handoff.id},
                      {"state", is_known ? json::Value(name_of(handoff.state)) : json::Value()},
                      {"route", json::string_or_null(outlook.first_route)},
                      {"next_call", outlook.next_calls.view()},
                      {"most", outlook.most.view()},
                      {"likely", outlook.likely.view()},
                      {"to_fill_cache", view_of(outlook.to_fill_cache)},
                      {"past_calls", outlook.past_calls},
                      {"least_cap", outlook.least_cap.view()},
                      {"in_batch", outlook.in_batch}};
}

}  // namespace bailiff::rules
