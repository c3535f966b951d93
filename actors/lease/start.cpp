#include "actors/lease/lease.hpp"
#include "rules/attempts/blame.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/panels/seating.hpp"
#include "rules/routing/roster.hpp"

namespace bailiff {

void LeaseActor::serve(const rules::Turn& turn) {
  route_ = turn.route.value();
  if (dossier_->handoff.revision != turn.revision ||
      !rules::may_seat(*turn.routes, route_, dossier_->handoff))
    return vacate();
  routes_ = turn.routes;
  is_singled_out_ = rules::is_singled_out(dossier_->handoff, route().name, turn.witness);
  begin_attempt(
      rules::attempt_over(route(), dossier_->handoff, identity(), environment_.listens, turn.booking),
      [this] { start_call(); });
}

void LeaseActor::start_call() {
  // The manager gives that one to the clerk.
  if (own_attempt().is_in_a_batch()) return;
  Errand errand{grant(), now().wall, own_attempt().terms.value_or(Terms())};
  if (!route().node.empty()) {
    return tell(staff_.nodes, AssignToNode{route().node,
                                           {route().name, std::move(errand.grant.packet), errand.grant.lease,
                                            std::move(errand.terms)}});
  }
  if (is_attempt_caller(own_attempt().owner))
    errand.credential = rules::attempt_credential(identity(), own_attempt().id);
  auto hold = [&in_hand = *environment_.in_hand, key = key_, id = own_attempt().id,
               number = number_](const Outcome& outcome) {
    const auto* failure = std::get_if<Failure>(&outcome);
    if (failure == nullptr || !failure->partial_reply.empty())
      in_hand.hold(key, {id, number, std::make_shared<const Outcome>(outcome)});
  };
  worker_ =
      spawn_worker(system(), {std::move(errand), environment_.adapters.at(route_).get(), &environment_.clock,
                              staff_.expiry, handle(), staff_.tenure, std::move(hold)});
  tell(staff_.reclaim, WatchWorker{worker_, handle()});
}

void LeaseActor::serve(const Pull& pull) {
  if (dossier_->handoff.revision != pull.revision ||
      rules::is_among(*pull.terms.worker, rules::seated_elsewhere(dossier_->handoff)))
    return vacate();
  begin_attempt(rules::attempt_for(pull.terms, dossier_->handoff, identity()),
                [this, claim = pull.claim] { tell(manager_, Granted{key_, claim, grant()}); });
}

void LeaseActor::begin_attempt(Attempt attempt, std::function<void()> deliver) {
  commit(rules::claim(dossier_->handoff, std::move(attempt), occasion()), [this,
                                                                           deliver = std::move(deliver)] {
    number_ = dossier_->handoff.attempts.back().number;
    log_attempt("attempt started");
    if (!rules::question_is_intact(*dossier_))
      return (void)inbox_.emplace(std::next(inbox_.begin()),
                                  Orphan{key_, number_, rules::Loss::question_damaged});
    set_term(rules::begin_term(own_attempt().lease, dossier_->handoff.policy.attempt_timeout, now().steady));
    deliver();
  });
}

Grant LeaseActor::grant() const {
  return rules::grant_of(*dossier_, own_attempt(), identity());
}

void LeaseActor::serve(const Reissue& reissue) {
  if (is_active()) tell(manager_, Granted{key_, reissue.claim, grant()});
}

void LeaseActor::serve(const Orphan& orphan) {
  number_ = orphan.attempt_number;
  if (!is_active()) return vacate();
  if (orphan.routes) std::tie(routes_, route_) = std::tie(orphan.routes, orphan.route);
  const auto recovered = [this] { announce_recovery(); };
  if (!rules::survives(own_attempt(), orphan.loss)) {
    return commit(rules::end_attempt(dossier_->handoff, rules::ending_for(orphan.loss), occasion()),
                  recovered);
  }
  if (const auto& node = own_attempt().provenance.node)
    tell(staff_.nodes, ExpectFromNode{*node, own_attempt().id});
  const Now time = now();
  // It was not away: a relay begins in the store, and its lease actor only now.
  if (own_attempt().is_by_hand() && orphan.loss != rules::Loss::restart) {
    set_term(rules::as_stored(own_attempt(), dossier_->handoff.policy.attempt_timeout, time));
    return recovered();
  }
  term_ = rules::after_restart(own_attempt(), dossier_->handoff.policy.attempt_timeout, time);
  // No worker can reach a command such as `list`, so it neither spends the grace nor lets the lease expire.
  if (environment_.dispatch == Dispatch::none) return recovered();
  set_term(term_);
  if (term_.in_grace == own_attempt().in_grace) return recovered();
  commit(rules::extend(dossier_->handoff, time.wall + (term_.expires_at - time.steady), true, occasion()),
         recovered);
}

void LeaseActor::hand_over() {
  if (!is_active()) return;
  commit(rules::hand_over(dossier_->handoff, route().lease, occasion()), [this] {
    set_term(rules::begin_term(route().lease, dossier_->handoff.policy.attempt_timeout, now().steady));
  });
}

void LeaseActor::vacate() {
  vacated_ = true;
  announce_recovery();
  tell(manager_, Vacated{key_, id(), number_ == 0});
}

void LeaseActor::announce_recovery() {
  if (std::holds_alternative<Orphan>(inbox_.front())) tell(manager_, Recovered{key_});
}

}  // namespace bailiff
