#include <algorithm>

#include "actors/lease/lease.hpp"
#include "messages/views.hpp"
#include "rules/attempts/blame.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/panels/panel.hpp"
#include "rules/routing/routing.hpp"

namespace bailiff {
namespace {

/// How long a worker that has been told to stop has to say what it had.
constexpr Millis time_to_report = 5s;
/// The same when the process is stopping, which leaves time to commit before the root gives up on us.
constexpr Millis time_to_report_at_shutdown = 3s;

}  // namespace

void LeaseActor::move_to(Handoff after) {
  const bool was_active = is_active();
  dossier_->handoff = std::move(after);
  if (!was_active || is_active()) return;
  const Attempt& ended = dossier_->handoff.attempt(number_);
  environment_.metrics.count_attempt(name_of(ended.status),
                                     ended.provenance.route.value_or(ended.provenance.transport));
  log_attempt("attempt ended");
  if (ended.cost && ended.cost->charged().tokens > ended.cost->reserved.tokens) {
    log::warn(
        "attempt {} is billed for {} tokens, more than the worst case that it reserved, so a cap may have "
        "been passed",
        ended.id, ended.cost->charged().tokens);
  }
  if (const auto& node = ended.provenance.node) tell(staff_.nodes, RecallFromNode{*node, ended.id});
  tell(worker_, StopWork{});
  report_due_ = now().steady + time_to_report;
  await_report();
}

bool LeaseActor::is_own_token(const std::string& token) const {
  return same_secret(token, rules::lease_token(identity(), own_attempt().id));
}

void LeaseActor::await_report() {
  if (!worker_ || !report_due_) return;
  if (*report_due_ > now().steady) return tell(staff_.expiry, SetAlarm{handle(), report_due_});
  if (route().kind != RouteKind::function) return kill(worker_);
  // Its thread cannot be killed, and may yet bring a reject. The job goes on meanwhile.
  report_due_.reset();
  tell(manager_, Vacated{key_, id(), false});
}

void LeaseActor::serve(AttemptCall& call) {
  if (auto problem = rules::check_owner(dossier_->handoff, call, number_)) return call.respond(*problem);
  const Attempt& attempt = dossier_->handoff.attempt(call.number);
  const bool is_running = attempt.status == AttemptStatus::active;
  if (!call.outcome) return is_running ? renew(call.respond) : call.respond(rules::lease_lost(attempt));
  if (is_running && (attempt.provenance.node || attempt.is_in_a_batch())) {
    Outcome outcome = vetted(call.number, *call.outcome);
    if (routes_) learn_from(&outcome);
    call.outcome = std::make_shared<const Outcome>(std::move(outcome));
  }
  auto reply = [this, call, is_running] {
    call.respond(rules::reply_to(dossier_->handoff, call.number, *call.outcome, is_running));
  };
  auto change =
      rules::conclude(*dossier_, call.number, *call.outcome, environment_.consumers, occasion(call.caller));
  change ? commit(std::move(*change), std::move(reply)) : reply();
}

void LeaseActor::serve(Report& report) {
  if (!is_own_token(report.lease_token)) return;
  worker_ = nullptr;
  if (report.outcome) report.outcome = vetted(number_, std::move(*report.outcome));
  learn_from(report.outcome ? &*report.outcome : nullptr);
  report.outcome ? store_outcome(number_, *report.outcome) : hand_over();
}

void LeaseActor::serve(const OutcomesInHand::Held& held) {
  const auto& attempts = dossier_->handoff.attempts;
  // A database that has gone back in time may not know the attempt.
  if (std::ranges::count(attempts, held.attempt_id, &Attempt::id) == 0 ||
      !rules::question_is_intact(*dossier_))
    return environment_.in_hand->drop(key_, held.attempt_id);
  store_outcome(held.attempt_number, vetted(held.attempt_number, *held.outcome));
}

void LeaseActor::store_outcome(std::int64_t number, const Outcome& outcome) {
  auto drop = [this, id = dossier_->handoff.attempt(number).id] { environment_.in_hand->drop(key_, id); };
  auto change = rules::conclude(*dossier_, number, outcome, environment_.consumers, occasion());
  change ? commit(std::move(*change), std::move(drop)) : drop();
}

Outcome LeaseActor::vetted(std::int64_t number, Outcome outcome) const {
  return rules::vetted(*dossier_, number, std::move(outcome), {is_stopping_, is_singled_out_});
}

void LeaseActor::learn_from(Outcome* outcome) {
  auto* failure = outcome != nullptr ? std::get_if<Failure>(outcome) : nullptr;
  if (failure != nullptr) {
    failure->is_final = rules::bars_route(failure->code, own_attempt().terms) &&
                        !rules::has_other_route(dossier_->handoff, *routes_, route_);
  }
  if (std::exchange(route_has_heard_, true) || (failure != nullptr && failure->blame == Blame::runtime))
    return;
  RouteNews news{route_, key_,
                 failure != nullptr ? rules::trouble_in(*failure, dossier_->texts->question) : std::nullopt};
  if (outcome != nullptr) news.lesson = rules::lesson_of(route(), *dossier_, own_attempt(), *outcome);
  tell(manager_, std::move(news));
}

void LeaseActor::serve(const WorkerDied& /*died*/) {
  worker_ = nullptr;
  if (!is_active()) return;
  const auto held = environment_.in_hand->of(key_);
  const auto own = std::ranges::find(held, own_attempt().id, &OutcomesInHand::Held::attempt_id);
  own != held.end() ? serve(*own) : end(rules::ending_for(rules::Loss::worker_died));
}

void LeaseActor::serve(const NodeLost& lost) {
  if (is_active() && lost.attempt_number == number_) end(rules::ending_for(rules::Loss::node_lost));
}

void LeaseActor::serve(const CancelAttempt& cancel) {
  if (!is_active()) return tell(manager_, cancel.call);
  Transaction transaction =
      with_consequences(rules::cancel(dossier_->handoff, occasion(cancel.call.caller.name))->value());
  Handoff after = rules::as_left_by(transaction, dossier_->handoff);
  Reply reply{200, view_of(after, cancel.related, std::nullopt), dossier_->texts};
  busy_ = true;
  auto then = [this, call = cancel.call, after = std::move(after)](CommitStatus status) {
    if (status == CommitStatus::committed) move_to(after);
    if (status == CommitStatus::refused) tell(manager_, call);
    stale_ = status == CommitStatus::refused;
    finish_request();
  };
  store_.carry_out({std::move(reply), std::move(transaction)}, cancel.call.respond, cancel.call.request_key,
                   std::move(then));
}

void LeaseActor::serve(const Release& release) {
  if (!is_active() || own_attempt().is_handed_over) return;
  // Its answer may have arrived, and be on its way to us.
  if (worker_ && !std::exchange(is_stopping_, true)) {
    tell(worker_, StopWork{});
    return tell_later(handle(), time_to_report_at_shutdown, Release{});
  }
  end(rules::ending_for(release.undelivered ? rules::Loss::undelivered : rules::Loss::shutdown));
}

void LeaseActor::end(rules::Ending ending) {
  commit(rules::end_attempt(dossier_->handoff, std::move(ending), occasion()));
}

void LeaseActor::log_attempt(std::string_view message) const {
  const Attempt& attempt = own_attempt();
  const bool is_routine = attempt.status == AttemptStatus::active || attempt.status == AttemptStatus::valid;
  const log::Level level = is_routine ? log::Level::debug : log::Level::info;
  if (!log::enabled(level)) return;
  const json::Value* trace = dossier_->handoff.trace.if_contains("traceparent");
  const std::string route = attempt.provenance.route.value_or("");
  log::write(level, message,
             {{"handoff_id", dossier_->handoff.id},
              {"attempt_id", attempt.id},
              {"status", name_of(attempt.status)},
              {"code", attempt.code},
              {"route", route},
              {"caller", attempt.owner},
              {"traceparent", trace != nullptr ? json::string_of(*trace) : ""}});
}

}  // namespace bailiff
