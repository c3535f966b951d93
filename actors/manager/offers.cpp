#include "actors/manager/manager.hpp"
#include "rules/attempts/outcome.hpp"

namespace bailiff {

void ManagerActor::claim(Claim call) {
  const Instant until = now().steady + call.wait;
  roster_.note(call.worker, until, now().steady);
  std::vector<HandoffKey> held;
  if (const auto& request = call.request_key) {
    for (auto entry = by_claim_key_.lower_bound({request->key, 0});
         entry != by_claim_key_.end() && entry->first == request->key; ++entry) {
      if (leases_.at(entry->second).claim_key.value().request != request->request)
        return call.respond(reused_request_key());
      held.push_back(entry->second);
    }
  }
  const Claims::Id id = claims_.open(std::move(call), until);
  claims_.at(id).awaited = held.size();
  claims_.at(id).is_repeat = !held.empty();
  for (const HandoffKey key : held) {
    leases_.at(key).claims.push_back(id);
    tell(leases_.at(key).actor, Reissue{id});
  }
  if (held.empty()) unserved_.push_back(id);
  if (!holds_queue_) load_queue(0);
  dispatch();
}

void ManagerActor::offer(Claims::Id id) {
  Claims::Open& open = claims_.at(id);
  const Claim& call = open.call;
  if (call.respond.is_abandoned() || open.store_failed) return answer(id);
  open.is_repeat = false;
  while (open.awaited < call.max && !stop_at_ && !waits_are_over_) {
    const auto turn = dispatcher_.turn_for(*call.worker, now().steady);
    if (!turn) break;
    ++open.awaited;
    start_lease(
        turn->key, Pull{*turn, id, {call.worker, call.request_key, call.lease}},
        {.revision = turn->revision, .worker = call.worker, .claim_key = call.request_key, .claims = {id}});
  }
  open.awaited > 0 ? claims_.unpark(id) : claims_.park(id);
}

void ManagerActor::serve_claims() {
  // Those who have waited longest come first. Serving anyone may find that more has come due.
  for (auto stirred = dispatcher_.take_stirred_classes(); !stirred.empty() || !unserved_.empty();
       stirred = dispatcher_.take_stirred_classes()) {
    for (const auto& worker_class : stirred) {
      for (auto id = claims_.next_parked(worker_class, 0); id && dispatcher_.has_ready(worker_class);
           id = claims_.next_parked(worker_class, *id))
        offer(*id);
    }
    for (const Claims::Id id : std::exchange(unserved_, {})) {
      if (claims_.is_open(id)) offer(id);
    }
  }
  // A claim is not told that there is no work while some may be unread.
  if (!dispatcher_.knows_all() && !waits_are_over_) return;
  for (auto first = claims_.first_deadline(); first && (waits_are_over_ || first->first <= now().steady);
       first = claims_.first_deadline())
    answer(first->second);
}

void ManagerActor::note_grant(Granted granted) {
  const auto lease = leases_.find(granted.key);
  if (lease == leases_.end() || std::erase(lease->second.claims, granted.claim) == 0) return;
  Claims::Open& open = claims_.at(granted.claim);
  if (granted.grant) {
    lease->second.worker = open.call.worker;
    open.grants.push_back(std::move(*granted.grant));
    open.keys.push_back(granted.key);
  } else {
    open.store_failed = true;
  }
  count_report(granted.claim);
  dispatch();
}

void ManagerActor::count_report(Claims::Id id) {
  Claims::Open& open = claims_.at(id);
  if (--open.awaited > 0) return;
  open.grants.empty() ? unserved_.push_back(id) : answer(id);
}

void ManagerActor::answer(Claims::Id id) {
  Claims::Open open = claims_.close(id);
  const Claim& call = open.call;
  roster_.note(call.worker, now().steady, now().steady);
  // Unless its client may have them from before, or is back already with the same request key.
  if (call.respond.is_abandoned() && !open.is_repeat &&
      !(call.request_key && claims_.has_key(call.request_key->key))) {
    for (const HandoffKey key : open.keys) {
      if (const auto lease = leases_.find(key); lease != leases_.end() && lease->second.worker == call.worker)
        tell(lease->second.actor, Release{.undelivered = true});
    }
    open.grants.clear();
  }
  if (open.grants.empty() && open.store_failed) return call.respond(cannot_write());
  call.respond(std::move(open.grants));
}

void ManagerActor::forward(AttemptCall call) {
  if (const auto lease = leases_.find(call.key); lease != leases_.end()) {
    if (lease->second.worker) roster_.note(lease->second.worker, now().steady, now().steady);
    return tell(lease->second.actor, std::move(call));
  }
  if (!call.outcome) return refuse_heartbeat(std::move(call));
  const HandoffKey key = call.key;
  const LeaseHandle visitor = spawn_lease(system(), staff_, handle(), std::move(call), false);
  tell(staff_.reclaim, WatchLease{visitor, key, handle()});
  tell(visitor, Retire{});
}

// Heartbeats are never turned away, and their senders do not wait. With a read each they could bury the
// store.
void ManagerActor::refuse_heartbeat(AttemptCall call) {
  const HandoffKey key = call.key;
  stray_heartbeats_[key].push_back(std::move(call));
  if (stray_heartbeats_[key].size() > 1) return;
  store_.read([key](Store& store) { return store.handoff(key); },
              [this, key](const Expected<Handoff>& handoff) {
                const auto waiting = stray_heartbeats_.extract(key);
                for (const AttemptCall& stray : waiting.mapped()) {
                  const auto problem = handoff ? rules::check_owner(*handoff, stray, 0) : handoff.error();
                  stray.respond(problem ? *problem : rules::lease_lost(handoff->attempt(stray.number)));
                }
              });
}

}  // namespace bailiff
