#include "actors/manager/manager.hpp"

#include <algorithm>

#include "rules/panels/seating.hpp"
#include "rules/routing/cluster.hpp"

namespace bailiff {
namespace {

/// The handoffs of one page that can be read. A damaged one must not keep the rest from running.
struct Page {
  std::vector<Handoff> handoffs;
  std::optional<HandoffKey> resume_after;
};

Page read_live_page(Store& store, const Listed& listed) {
  Page page{.resume_after = listed.resume_after};
  for (const HandoffKey key : listed.keys) {
    try {
      page.handoffs.push_back(store.handoff(key));
    } catch (const StoreError& error) {
      if (error.fault() != StoreFault::damaged) throw;
      log::warn("{}", error.problem().detail);
    }
  }
  return page;
}

}  // namespace

ManagerActor::ManagerActor(caf::actor_config& config, const Staff& staff, RootHandle root)
    : Actor(config, "manager"),
      environment_(*staff.environment),
      staff_(staff),
      root_(std::move(root)),
      store_(this, staff.persistence),
      dispatcher_(environment_.routes) {}

void ManagerActor::on_exit() {
  for (const auto& [key, lease] : leases_) kill(lease.actor);
  leases_.clear();
  waiters_ = {};
  claims_ = {};
  stray_heartbeats_.clear();
  store_.close();
  staff_ = {};
  root_ = nullptr;
}

ManagerActor::Behavior ManagerActor::make_behavior() {
  tell(staff_.persistence, Subscribe{handle()});
  recall_refusals([this] {
    load_accounts(0, [this] {
      load({.state = State::leased},
           [this] { environment_.dispatch == Dispatch::all ? load_queue(0) : note_rebuilt(); });
    });
  });

  return {
      [this](const Submit& call) { submit(call); },
      [this](const Cancel& call) { cancel(call); },
      [this](const Retry& call) { retry(call); },
      [this](const GetHandoff& call) { call.wait > 0ms && !waits_are_over_ ? await(call) : show(call); },
      [this](const ListHandoffs& call) { list(call); },
      [this](const GetSession& call) { resume(call); },
      [this](Claim& call) { claim(std::move(call)); },
      [this](AttemptCall& call) { forward(std::move(call)); },
      [this](Granted& granted) { note_grant(std::move(granted)); },
      [this](const EndWaits& request) { request.only_abandoned ? forget_abandoned() : end_waits(); },
      [this](const Committed& news) {
        for (const Account& account : news.accounts) update(account);
        for (const Handoff& handoff : news.handoffs) {
          track(handoff);
          // Its lease actor may die before it can say so.
          if (handoff.active_attempt() == nullptr) note_recovered(handoff.key);
        }
        dispatch();
        end_waits_at_cap(news.accounts);
      },
      [this](const Alarm&) {
        alarm_.reset();
        stop_awaiting_nodes();
        take_up_postponed();
        for (const auto& call : waiters_.take_overdue(now().steady)) show(call);
        dispatch();
      },
      [this](const Vacated& vacated) { reclaim(vacated); },
      [this](const Renewed& renewed) {
        if (const auto lease = leases_.find(renewed.key); lease != leases_.end())
          lease->second.renewed_until = renewed.expires_at;
      },
      [this](const Recovered& recovered) { note_recovered(recovered.key); },
      [this](const RouteNews& news) { learn(news); },
      [this](const BatchesAtRest& news) { learn(news); },
      [this](const NodeChanged& news) { learn(news); },
      [this](const ListRoutes& call) { list(call); },
      [this](const GetRouteTable& call) { call.respond(dispatcher_.table()); },
      [this](const Stop& request) {
        stop_at_ = now().steady + request.patience;
        dispatch();
      },
  };
}

void ManagerActor::load(HandoffFilter filter, const std::function<void()>& then) {
  filter.limit = environment_.queue_page;
  store_.read([filter](Store& store) { return read_live_page(store, store.list(filter)); },
              [this, filter, then](const Expected<Page>& page) {
                if (!page) return rebuilt_ ? die(page.error()) : give_up(page.error());
                for (const Handoff& handoff : page->handoffs) track(handoff);
                if (!page->resume_after) return then();
                HandoffFilter rest = filter;
                rest.after = *page->resume_after;
                load(rest, then);
              });
}

// In the order of service, so that what comes first can start while the rest is being read.
void ManagerActor::load_queue(std::int64_t after) {
  holds_queue_ = true;
  dispatcher_.set_horizon(after);
  store_.read([after, limit = environment_.queue_page](
                  Store& store) { return read_live_page(store, store.line(after, limit)); },
              [this](const Expected<Page>& page) {
                if (!page) return give_up(page.error());
                for (const Handoff& handoff : page->handoffs) track(handoff);
                page->resume_after ? load_queue(*page->resume_after) : dispatcher_.set_horizon({});
                rebuilt_ ? dispatch() : note_rebuilt();
              });
}

// Starting again would meet the same damage. Nothing more runs, and the store can still be audited.
void ManagerActor::give_up(const Problem& problem) {
  if (problem.code != Code::store_damaged) return die(problem);
  dispatcher_.set_horizon(0);
  tell(std::exchange(root_, nullptr), Ready{problem});
  end_waits();
}

void ManagerActor::note_rebuilt() {
  rebuilt_ = true;
  recovering_.insert(0);
  note_recovered(0);
}

// Calls wait for this, so that none finds a dead process's attempt still active.
void ManagerActor::note_recovered(HandoffKey key) {
  if (recovering_.erase(key) == 0 || !rebuilt_ || !recovering_.empty() || !root_) return;
  // No node could join until now.
  tell(staff_.nodes, Subscribe{handle()});
  if (staff_.nodes) nodes_due_ = now().steady + rules::time_to_rejoin;
  tell(staff_.clerk, Subscribe{handle()});
  if (environment_.dispatch == Dispatch::all) begin_collecting();
  tell(root_, Ready{});
  dispatch();
}

void ManagerActor::track(const Handoff& handoff) {
  const bool lacks_its_kin = rules::lacks_its_kin(handoff);
  if (lacks_its_kin) follow_kin(handoff);
  const Attempt* active = handoff.active_attempt();
  if (const auto lease = leases_.find(handoff.key); lease != leases_.end()) {
    if (active != nullptr) {
      dispatcher_.treasury().forget(handoff.key);
      lease->second.is_handed_over = lease->second.is_handed_over || active->is_handed_over;
      note_batch(lease->second, handoff.key, *active);
      return end_waits_for(handoff);
    }
    if (handoff.revision == lease->second.revision) return;
    if (lease->second.route && !handoff.result) winding_down_[handoff.key] = lease->second.actor.id();
    retire(lease, {.has_ended = true});
  }
  if (handoff.is_following() && handoff.state == State::queued) follow_origin(handoff);
  const bool wanted = is_wanted(handoff.key);
  if (handoff.state == State::queued && (wanted || holds_queue_) && !winding_down_.contains(handoff.key) &&
      handoff.panel() == nullptr && !handoff.is_following()) {
    // A worker may claim a seat or an appeal before its kin are read. The lease actor then sees to the rest.
    dispatcher_.enqueue(handoff, wanted && !lacks_its_kin, now());
  } else {
    dispatcher_.remove(handoff.key);
  }
  if (active != nullptr && !stop_at_) adopt(handoff, *active);
  end_waits_for(handoff);
}

void ManagerActor::end_waits_for(const Handoff& handoff) {
  for (const auto& call :
       waiters_.take(handoff.key, [&](const GetHandoff& waiter) { return ends_wait(handoff, waiter); }))
    show(call);
  tell_followers(handoff);
}

void ManagerActor::adopt(const Handoff& handoff, const Attempt& attempt) {
  if (!rebuilt_) recovering_.insert(handoff.key);
  const auto loss = rebuilt_ ? rules::Loss::lease_actor_died : rules::Loss::restart;
  const auto route = attempt.is_outside() ? place_of_route(attempt) : std::nullopt;
  if (route) dispatcher_.fill_slot(*route);
  start_lease(
      handoff.key,
      Orphan{handoff.key, attempt.number, loss,
             route && attempt.is_in_a_batch() ? dispatcher_.table() : nullptr, route.value_or(0)},
      {.revision = handoff.revision, .route = route, .is_handed_over = true, .claim_key = attempt.claim_key});
  note_batch(leases_.at(handoff.key), handoff.key, attempt);
}

void ManagerActor::refresh(HandoffKey key) {
  store_.read([key](Store& store) { return store.with_kin(store.handoff(key)); },
              [this](const Expected<Handoff>& handoff) {
                if (!handoff) return die(handoff.error());
                track_with_kin(*handoff);
                dispatch();
              });
}

void ManagerActor::dispatch() {
  stop_if_due();
  while (rebuilt_ && !stop_at_) {
    const auto turn = dispatcher_.next_turn(now().steady);
    if (!turn) break;
    if (is_wanted(turn->key)) {
      const Route& route = turn->routes->at(turn->route.value());
      if (route.batch) ++dispatcher_.batching(*turn->route).unsettled;
      start_lease(turn->key, *turn,
                  {.revision = turn->revision,
                   .route = turn->route,
                   .is_handed_over = !route.node.empty(),
                   .is_bound_for_a_batch = route.batch});
    } else {
      dispatcher_.give_back(*turn);
      if (holds_queue_) refresh(turn->key);
    }
  }
  review_waits_if_idle();
  serve_claims();
  auto next = earlier(earlier(waiters_.next_deadline(), nodes_due_), postponed_until_);
  if (const auto claim = claims_.first_deadline(); claim && dispatcher_.knows_all())
    next = earlier(next, claim->first);
  if (!stop_at_ || *stop_at_ > now().steady)
    next = earlier(next, stop_at_ ? stop_at_ : dispatcher_.next_deadline());
  if (std::exchange(alarm_, next) != next) tell(staff_.expiry, SetAlarm{handle(), next});
}

void ManagerActor::start_lease(HandoffKey key, Charge charge, Lease lease) {
  lease.actor = spawn_lease(system(), staff_, handle(), std::move(charge),
                            leases_.size() < environment_.most_awake_leases);
  tell(staff_.reclaim, WatchLease{lease.actor, key, handle(), lease.route.has_value()});
  if (lease.claim_key) by_claim_key_.emplace(lease.claim_key->key, key);
  leases_.emplace(key, std::move(lease));
}

void ManagerActor::retire(Leases::iterator lease, Retire word) {
  const auto retired = leases_.extract(lease);
  const Lease& was = retired.mapped();
  if (was.route) dispatcher_.free_slot(*was.route, retired.key());
  has_freed_a_slot_ = has_freed_a_slot_ || was.route;
  if (was.in_batch) --(was.route ? dispatcher_.batching(*was.route).attempts : stranded_);
  if (was.is_bound_for_a_batch && --dispatcher_.batching(was.route.value()).unsettled == 0) refresh_awaited();
  if (was.claim_key) by_claim_key_.erase({was.claim_key->key, retired.key()});
  tell(was.actor, word);
  for (const Claims::Id id : was.claims) count_report(id);
}

void ManagerActor::reclaim(const Vacated& vacated) {
  const auto lease = leases_.find(vacated.key);
  const auto winding = winding_down_.find(vacated.key);
  if (winding != winding_down_.end() && winding->second == vacated.lease) {
    winding_down_.erase(winding);
  } else if (lease != leases_.end() && lease->second.actor.id() == vacated.lease) {
    if (const auto route = lease->second.route; route && vacated.made_no_call)
      dispatcher_.forget_call(*route);
    retire(lease);
  } else {
    return;
  }
  refresh(vacated.key);
  note_recovered(vacated.key);
}

// The lease of an outside worker or a node outlives us, so it is neither waited for nor released.
void ManagerActor::stop_if_due() {
  const auto is_calling = [](const auto& lease) {
    return lease.second.route && !lease.second.is_handed_over;
  };
  if (!stop_at_ || (now().steady < *stop_at_ && std::ranges::any_of(leases_, is_calling))) return;
  while (!leases_.empty()) {
    if (is_calling(*leases_.begin())) tell(leases_.begin()->second.actor, Release{});
    retire(leases_.begin());
  }
  tell(staff_.reclaim, Drain{});
}

bool ManagerActor::is_wanted(HandoffKey key) const {
  if (environment_.dispatch != Dispatch::awaited) return environment_.dispatch == Dispatch::all;
  const auto panel = awaited_through_.find(key);
  return is_awaited(key) || (panel != awaited_through_.end() && is_awaited(panel->second));
}

ManagerHandle spawn_manager(caf::actor_system& system, const Staff& staff, const RootHandle& root) {
  return system.spawn<ManagerActor>(staff, root);
}

}  // namespace bailiff
