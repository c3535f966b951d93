#include "actors/lease/lease.hpp"

namespace bailiff {

void LeaseActor::serve(Alarm& alarm) {
  if (!is_active()) return await_report();
  if (auto ending = lapse_at(alarm))
    end(own_attempt().is_by_hand() ? rules::unanswered(own_attempt()) : std::move(*ending));
}

std::optional<rules::Ending> LeaseActor::lapse_at(Alarm& alarm) {
  if (alarm.stall > 0ms) term_ = rules::after_stall(term_, std::exchange(alarm.stall, 0ms), now().steady);
  auto ending = rules::lapse(term_, now().steady);
  if (!ending) set_term(term_);
  return ending;
}

void LeaseActor::serve(const Heartbeat& heartbeat) {
  if (is_active() && is_own_token(heartbeat.lease_token)) renew({});
}

void LeaseActor::renew(const Responder<Reply>& respond) {
  const Now time = now();
  // Most renewals commit nothing, so the epoch would not stop them.
  if (!may_act(staff_.tenure)) return respond(interrupted());
  const rules::Term term = rules::renewed(term_, time.steady);
  const WallTime expires_at = time.wall + (term.expires_at - time.steady);
  const auto granted = [this, term, expires_at, respond] {
    set_term(term);
    expiry() = expires_at;
    tell(manager_, Renewed{key_, expires_at});
    respond(Reply{200, {{"expires_at", to_rfc3339(expires_at)}}});
  };
  if (doze_ || !rules::renewal_needs_storing(own_attempt())) return granted();
  commit(rules::extend(dossier_->handoff, expires_at, false, occasion()), granted);
}

void LeaseActor::set_term(const rules::Term& term) {
  term_ = term;
  tell(staff_.expiry, SetAlarm{handle(), term.expires_at});
}

}  // namespace bailiff
