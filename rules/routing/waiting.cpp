#include "rules/routing/waiting.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

std::string moment(Instant at, Now now) {
  return to_rfc3339(now.wall + (at - now.steady));
}

Cap cap_on(const Handoff& handoff, const Treasury& treasury) {
  const Account* account = treasury.capped_in_money(handoff);
  return account != nullptr ? account->budget.cap : Cap();
}

std::string title_of(const Route& route) {
  return fmt::format("Judge '{}'", route.name) +
         (route.node.empty() ? "" : fmt::format(" on node {}", route.node));
}

/// Someone who has named no session need not hear of one.
std::string payer_title(const std::string& account, const Handoff& handoff) {
  const auto token = token_of_account(account);
  return fmt::format("{} '{}'",
                     token                            ? "Token"
                     : account == handoff.base_gate() ? "Gate"
                                                      : "Session",
                     token.value_or(account));
}

/// The rest of a sentence that starts with the route's name.
std::string explained(Misfit misfit, const Route& route, const Handoff& handoff, const Treasury& treasury) {
  switch (misfit) {
    case Misfit::other_class: return fmt::format("does not serve the class '{}'.", handoff.worker_class);
    case Misfit::lacks_capability:
      return fmt::format("does not declare all of the capabilities {}.",
                         text::joined(handoff.policy.capabilities, ", "));
    case Misfit::too_large:
      return fmt::format("takes questions of up to {} bytes, its max_input_bytes, and this one has {}.",
                         route.max_input_bytes.value(), handoff.question_bytes);
    case Misfit::is_author: return "is answered only by those who asked this, and the gate is independent.";
    case Misfit::refused_it:
      return "could not take this question, and is not sent it again until `bailiff retry`.";
    case Misfit::has_a_seat:
      return "would vote twice, as it or its model has another seat of the panel. Add a judge with another "
             "model.";
    case Misfit::has_ruled:
      return fmt::format(
          "has ruled on this question, or its model has, so it cannot hear the appeal. Add a judge with "
          "another model for the class '{}', or appeal again with the --class of another judge.",
          handoff.worker_class);
    case Misfit::kept_for_another: return "is kept for another seat of the panel, which has no other model.";
    case Misfit::has_no_price: break;
  }
  std::string payer = payer_title(treasury.capped_in_money(handoff)->budget.id, handoff);
  payer.replace(0, 1, text::ascii_lower(payer.substr(0, 1)));
  return fmt::format("has no price, and {} has a cap in money. Give it one, or price: {{per_call: 0}}.",
                     payer);
}

/// As `explained`, for a route that is not open.
std::string why_closed(const RouteStatus& status, Now now) {
  if (status.presence == Presence::away) return "is closed until that node connects again.";
  if (status.presence == Presence::gone)
    return "is closed, as that node has gone. Start `bailiff node` again.";
  if (status.route.obstacle) return "cannot be used. " + *status.route.obstacle;
  const Pause& pause = status.pause.value();
  if (pause.is_over) return fmt::format("is paused until one call has probed it. {}", pause.reason);
  return pause.needs_mending ? "is paused. " + pause.reason
                             : fmt::format("is paused until {}. {}", moment(pause.until, now), pause.reason);
}

bool may_open_by_itself(const RouteStatus& status) {
  return status.presence != Presence::gone && !status.route.obstacle &&
         (!status.pause || !status.pause->needs_mending || status.probe);
}

std::string why_no_route_fits(const Handoff& handoff, const Situation& situation, Roster::Match workers) {
  std::vector<std::string> classes;
  bool is_served = false;
  for (const RouteStatus& status : situation.routes) {
    const Route& route = status.route;
    const Misfit misfit =
        misfit_among(situation.routes, route, handoff, cap_on(handoff, situation.treasury)).value();
    if (misfit > Misfit::lacks_capability)
      return fmt::format("{} {}", title_of(route), explained(misfit, route, handoff, situation.treasury));
    is_served = is_served || misfit == Misfit::lacks_capability;
    classes.insert(classes.end(), route.classes.begin(), route.classes.end());
  }
  if (workers == Roster::Match::only_voters) {
    return fmt::format(
        "Every judge of the class '{}' has {}, or a model that has. Start a worker with "
        "another token and another session.",
        handoff.worker_class, handoff.is_seat() ? "another seat of the panel" : "ruled on this question");
  }
  if (workers == Roster::Match::only_askers) {
    return fmt::format(
        "The gate is independent, and every judge of the class '{}' has asked it. Start a worker with "
        "another token and another session.",
        handoff.worker_class);
  }
  if (workers == Roster::Match::lacks_capability || is_served) {
    return fmt::format(
        "No judge of the class '{}' declares all of the capabilities {}. Add them to one, or "
        "correct policy.capabilities.",
        handoff.worker_class, text::joined(handoff.policy.capabilities, ", "));
  }
  const auto meant = text::likely_meant(handoff.worker_class, classes);
  return fmt::format(
      "There is no judge of the class '{}'{} Add one under `routes` in bailiff.yaml, or correct {}, and "
      "start "
      "the command again. A judge can also join with `bailiff worker`.",
      handoff.worker_class, meant ? fmt::format("; did you mean '{}'?", *meant) : ".",
      handoff.is_seat()     ? "the class in its panel"
      : handoff.is_appeal() ? "the class with `bailiff retry ID --class NAME`"
                            : "the gate's target_worker_class");
}

Waiting without_a_route(const Handoff& handoff, const Needs& needs, const Situation& situation,
                        Roster::Match workers) {
  Waiting waiting{.cause = WaitCause::execution_unavailable};
  std::vector<std::string> reasons;
  for (const RouteStatus& status : situation.routes) {
    if (!needs.tries_of(status)) continue;
    if (may_open_by_itself(status)) waiting.cause = WaitCause::route_paused;
    reasons.push_back(fmt::format("{} {}", title_of(status.route), why_closed(status, situation.now)));
  }
  waiting.reason =
      reasons.empty() ? why_no_route_fits(handoff, situation, workers) : text::joined(reasons, "\n");
  if (situation.awaits_nodes && waiting.cause == WaitCause::execution_unavailable)
    return {.cause = WaitCause::route_paused,
            .reason = "The server has just started, and nodes may yet join."};
  return waiting;
}

/// To one digit, so that questions of much the same size wait for the same reason.
std::int64_t rounded_up(std::int64_t number) {
  std::int64_t unit = 1;
  while (number > 10 * unit) unit *= 10;
  return (number + unit - 1) / unit * unit;
}

Waiting at_the_cap(const Handoff& handoff, const Needs& needs, const Situation& situation, const Route& route,
                   const Booking& booking) {
  const Amount& worst = booking.worst;
  for (const RouteStatus& status : situation.routes) {
    if (needs.tries_of(status) && !status.is_open() && may_open_by_itself(status))
      return {.cause = WaitCause::route_paused,
              .reason = fmt::format("{} {}", title_of(status.route), why_closed(status, situation.now))};
  }
  const Account& account =
      *situation.treasury.find(*std::ranges::find_if(needs.payers, [&](const std::string& id) {
        return situation.treasury.room_for({id}, worst) == Treasury::Room::never;
      }));
  const Cap& cap = account.budget.cap;
  const auto in_its_terms = [&](const Amount& amount) {
    return cap_text({cap.micros ? std::optional(amount.micros) : std::nullopt,
                     cap.tokens ? std::optional(amount.tokens) : std::nullopt});
  };
  const std::string& id = account.budget.id;
  return {.cause = WaitCause::budget_reached,
          .reason = fmt::format(
              "{} has spent {} of its cap of {}, and {} to judge '{}' could cost up to {}. {}{}",
              payer_title(id, handoff), in_its_terms(account.charged - account.held), cap_text(cap),
              booking.terms.limit_kind == LimitKind::lowered ? "even a short call" : "a call", route.name,
              in_its_terms({rounded_up(worst.micros), rounded_up(worst.tokens)}),
              needs.cuts.at_cap > 0 ? "Its reply was cut off at what the cap had left. " : "",
              token_of_account(id)
                  ? fmt::format("An admin can raise the cap with `bailiff budget {}`.", text::shell_word(id))
                  : "Raise the cap with --budget, or `bailiff budget`."),
          .capped_account = id};
}

Waiting resting(const Handoff& handoff, WallTime until) {
  return is_backing_off(handoff)
             ? Waiting{WaitStatus::backoff, WaitCause::backoff,
                       fmt::format("Its last try brought no valid answer; the next may start at {}.",
                                   to_rfc3339(until))}
             : Waiting{WaitStatus::backoff, WaitCause::delay,
                       fmt::format("policy.delay_ms holds it until {}.", to_rfc3339(until))};
}

Waiting in_line_for(const RouteStatus& status, Treasury::Room room, const Situation& situation) {
  if (room == Treasury::Room::later && std::ranges::none_of(situation.routes, &RouteStatus::is_calling) &&
      (situation.has_stranded_batch || std::ranges::any_of(situation.routes, &RouteStatus::awaits_batches))) {
    return {.cause = WaitCause::behind_batch,
            .reason =
                "A batch has reserved what is left of its cap. Run this again once that has ended, or raise "
                "the cap."};
  }
  if (status.is_full() && status.awaits_batches()) {
    return {.cause = WaitCause::behind_batch,
            .reason =
                fmt::format("Batches fill the concurrency of judge '{}'. Run this again once one has ended.",
                            status.route.name)};
  }
  if (!situation.wanted) {
    return {.cause = WaitCause::not_running,
            .reason = "No command is running it. Run its gate with `bailiff run`, or start `bailiff serve`."};
  }
  if (room == Treasury::Room::later) {
    return {.cause = WaitCause::budget_reserved,
            .reason = "Running calls have reserved what is left of its cap."};
  }
  if (status.is_at_rate_limit()) {
    return {.cause = WaitCause::rate_limit,
            .reason = fmt::format("Judge '{}' has used its requests_per_minute until {}.", status.route.name,
                                  moment(status.next_deadline().value(), situation.now))};
  }
  return {.cause = WaitCause::route_busy,
          .reason = fmt::format("It is in line for judge '{}'.", status.route.name)};
}

Waiting why_queued(const Handoff& handoff, const Situation& situation) {
  const Needs needs = needs_of(handoff, situation.routes, situation.treasury);
  const auto place = choose_route(needs, situation.routes);
  const Roster::Match workers = situation.roster.best_for(handoff, situation.now.steady);
  const bool has_worker = workers == Roster::Match::someone;
  if (!place && !has_worker) return without_a_route(handoff, needs, situation, workers);

  const RouteStatus* status = place ? &situation.routes[*place] : nullptr;
  const Booking booking = status != nullptr ? booking_within(situation.treasury, needs.payers, status->route,
                                                             size_of(handoff), needs.cuts, status->experience)
                                            : Booking{.room = Treasury::Room::never};
  const Treasury::Room room = booking.room;
  if (room == Treasury::Room::never && !has_worker)
    return at_the_cap(handoff, needs, situation, status->route, booking);
  if (const Millis rest = rest_left(handoff, needs, situation.routes, situation.now.wall); rest > 0ms)
    return resting(handoff, situation.now.wall + rest);
  if (has_worker && (room == Treasury::Room::never || !situation.wanted)) {
    return {.cause = WaitCause::worker_busy,
            .reason = fmt::format("It is in line for a judge of the class '{}'.", needs.worker_class)};
  }
  return in_line_for(*status, room, situation);
}

Waiting in_a_batch(const Attempt& attempt, const Situation& situation) {
  const std::string name = attempt.provenance.route.value_or("");
  const auto status = std::ranges::find_if(situation.routes, [&](const RouteStatus& one) {
    return one.route.name == name && one.route.is_api() && one.route.node.empty();
  });
  Waiting waiting{
      WaitStatus::awaiting_external, WaitCause::in_batch,
      fmt::format("It is in a batch for judge '{}', which may take the provider a day. A later run "
                  "collects it, and one with --wait waits for it.",
                  name)};
  if (status == situation.routes.end()) {
    waiting.reason = fmt::format(
        "It is in a batch for judge '{}', which has left the config. Put that back to "
        "collect it, or cancel and retry it.",
        name);
  } else if (status->batching.unsettled > 0) {
    waiting.cause = WaitCause::with_service;
    waiting.reason = fmt::format("Judge '{}' is sending its batch, or asking about it.", name);
  } else if (!status->batching.trouble.empty()) {
    waiting.reason = fmt::format("It is in a batch for judge '{}'. {}", name, status->batching.trouble);
  }
  return waiting;
}

Waiting handed_over(const Attempt& attempt, const Situation& situation) {
  if (attempt.is_in_a_batch()) return in_a_batch(attempt, situation);
  if (attempt.is_by_hand()) {
    const auto& route = attempt.provenance.route;
    if (route && std::ranges::count(situation.routes, *route,
                                    [](const RouteStatus& status) { return status.route.name; }) == 0) {
      return {WaitStatus::awaiting_user, WaitCause::with_person,
              fmt::format("It is in no inbox, as judge '{}' has left the config. Use `bailiff link`, or "
                          "cancel and retry it.",
                          *route)};
    }
    return {WaitStatus::awaiting_user, WaitCause::with_person,
            !route ? "It is out by relay. `bailiff relay import` takes the reply."
                   : fmt::format("It waits for a person at '{}', in the inbox of the page that "
                                 "`bailiff serve` shows.{}",
                                 *route, situation.listens ? "" : " Start that too.")};
  }
  const std::string reason =
      fmt::format("Judge '{}' has taken it, and has until {} to answer.",
                  attempt.provenance.route.value_or(""), to_rfc3339(attempt.expires_at));
  if (situation.listens) return {WaitStatus::awaiting_external, WaitCause::with_service, reason};
  return {WaitStatus::awaiting_external, WaitCause::execution_unavailable,
          reason + " Only `bailiff serve` can take that answer: start it."};
}

/// It needs a person only once none of its seats can move without one.
Waiting with_its_seats(const Handoff& panel, const Situation& situation) {
  Waiting waiting{.cause = WaitCause::with_panel};
  std::optional<Waiting> stuck;
  bool can_move = false;
  std::vector<std::string> reasons;
  for (const Handoff* kin : panel.other_seats()) {
    if (kin->is_settled()) continue;
    Handoff seat = *kin;
    seat.kin = panel.kin;
    const auto why = why_waiting(seat, situation);
    why&& is_long(why->cause) ? void(stuck = why) : void(can_move = true);
    reasons.push_back(fmt::format("Vote of {}: {}", seat.gate.substr(seat.gate.rfind('#') + 1),
                                  why ? why->reason : "It is being answered."));
  }
  if (stuck && !can_move) waiting = *stuck;
  waiting.reason = reasons.empty() ? "It waits for its votes." : text::joined(reasons, "\n");
  return waiting;
}

json::Value view_of(const Observation& seen) {
  return {{"at", to_rfc3339(seen.at)},
          {"status", seen.status},
          {"code", seen.code.empty() ? json::Value() : json::Value(seen.code)},
          {"model", json::string_or_null(seen.model)}};
}

json::Object view_of(const RouteStatus& status, Now now) {
  const Route& route = status.route;
  const bool is_paused = status.pause.has_value();
  const bool needs_mending = route.obstacle || (is_paused && status.pause->needs_mending);
  return {{"name", route.name},
          {"node", route.node.empty() ? json::Value() : json::Value(route.node)},
          {"kind", name_of(route.kind)},
          {"classes", json::array_of(route.classes)},
          {"capabilities", json::array_of(route.capabilities)},
          {"model", json::string_or_null(route.model)},
          {"concurrency", route.concurrency},
          {"running", status.running},
          {"health", needs_mending ? "needs_mending"
                     : is_paused   ? "paused"
                                   : "open"},
          {"trouble", is_paused ? json::Value(status.pause->reason) : json::string_or_null(route.obstacle)},
          {"paused_until", is_paused ? json::Value(moment(status.pause->until, now)) : json::Value()},
          {"refused", names_of(status.experience.refused())},
          {"failures", 0},
          {"last_call", nullptr}};
}

void add_eligibility(json::Object& view, const RouteStatus& status, const Handoff& handoff,
                     const Situation& situation) {
  const auto misfit =
      misfit_among(situation.routes, status.route, handoff, cap_on(handoff, situation.treasury));
  view["eligible"] = !misfit && status.is_open();
  view["why"] = "It " + (misfit             ? explained(*misfit, status.route, handoff, situation.treasury)
                         : status.is_open() ? "serves the class, has all that this needs, and is open."
                                            : why_closed(status, situation.now));
}

}  // namespace

std::optional<Waiting> why_waiting(const Handoff& handoff, const Situation& situation) {
  if (const Attempt* active = handoff.active_attempt(); active != nullptr && active->is_handed_over)
    return handed_over(*active, situation);
  if (handoff.state != State::queued) return std::nullopt;
  if (handoff.is_following()) {
    return Waiting{.cause = WaitCause::same_question,
                   .reason = fmt::format("The same question is being asked as {}, whose verdict it will get.",
                                         handoff.ties->follows.value())};
  }
  if (handoff.panel() != nullptr) return with_its_seats(handoff, situation);
  Waiting waiting = why_queued(handoff, situation);
  if (waiting.status == WaitStatus::semantic_pending && !handoff.semantic)
    waiting.status = WaitStatus::awaiting_external;
  return waiting;
}

json::Array describe_routes(const std::vector<Observation>& observed, const Handoff* handoff,
                            const Situation& situation) {
  json::Array views;
  for (const RouteStatus& status : situation.routes) {
    if (status.presence != Presence::here) continue;
    json::Object view = view_of(status, situation.now);
    if (const auto seen = std::ranges::find(observed, status.route.name, &Observation::route);
        seen != observed.end()) {
      view["failures"] = seen->failures;
      view["last_call"] = view_of(*seen);
    }
    if (handoff != nullptr) add_eligibility(view, status, *handoff, situation);
    views.emplace_back(std::move(view));
  }
  return views;
}

}  // namespace bailiff::rules
