#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "actors/waiters.hpp"
#include "messages/actors/actor.hpp"
#include "messages/views.hpp"
#include "rules/asking.hpp"

namespace bailiff {
namespace {

constexpr Millis route_pause = 30s;
constexpr std::int64_t rebuild_page = 500;

/// The handoffs of one page that can be read. A damaged one must not keep the rest from running.
struct Page {
  std::vector<Handoff> handoffs;
  std::optional<HandoffKey> last;
};

Page read_page(Store& store, State state, HandoffKey after) {
  Page page;
  for (const HandoffKey key : store.list({.state = state, .after = after, .limit = rebuild_page})) {
    page.last = key;
    try {
      page.handoffs.push_back(store.handoff(key));
    } catch (const StoreError& error) {
      if (error.fault() != StoreFault::damaged) throw;
      log::warn("{}", error.problem().detail);
    }
  }
  return page;
}

class ManagerActor final : public Actor<ManagerHandle> {
 public:
  ManagerActor(caf::actor_config& config, const Staff& staff, RootHandle root)
      : Actor(config, "manager"),
        environment_(*staff.environment),
        staff_(staff),
        root_(std::move(root)),
        store_(this, staff.persistence),
        dispatcher_(environment_.routes) {}

  void on_exit() override {
    for (const auto& [key, lease] : leases_) kill(lease.actor);
    leases_.clear();
    waiters_ = {};
    store_.close();
    staff_ = {};
    root_ = nullptr;
  }

 private:
  /// The lease actor that speaks for a handoff.
  struct Lease {
    LeaseHandle actor;
    /// The revision that it started from.
    std::int64_t revision = 0;
    /// The slot that it fills.
    std::optional<std::size_t> route;
    std::optional<WallTime> renewed_until;
  };

  Behavior make_behavior() override {
    tell(staff_.persistence, Subscribe{handle()});
    rebuild(State::leased, 0);
    return {
        [this](const Submit& call) { submit(call); },
        [this](const Cancel& call) { cancel(call); },
        [this](const Retry& call) { retry(call); },
        [this](const GetHandoff& call) { call.wait > 0ms ? await(call) : show(call); },
        [this](const ListHandoffs& call) { list(call); },
        [this](const Committed& news) {
          for (const Handoff& handoff : news.handoffs) track(handoff);
          dispatch();
        },
        [this](const Alarm&) {
          alarm_.reset();
          for (const auto& call : waiters_.take_overdue(now().steady)) show(call);
          dispatch();
        },
        [this](const Vacated& vacated) { reclaim(vacated); },
        [this](const Renewed& renewed) {
          if (const auto lease = leases_.find(renewed.key); lease != leases_.end())
            lease->second.renewed_until = renewed.expires_at;
        },
        [this](const Recovered& recovered) { note_recovered(recovered.key); },
        [this](const PauseRoute& request) { pause(request); },
        [this](const Stop& request) {
          stop_at_ = now().steady + request.patience;
          dispatch();
        },
    };
  }

  // Start-up, which is also recovery.

  void rebuild(State state, HandoffKey after) {
    store_.read([state, after](Store& store) { return read_page(store, state, after); },
                [this, state](const Expected<Page>& page) {
                  if (!page) return die(page.error());
                  for (const Handoff& handoff : page->handoffs) track(handoff);
                  if (page->last) return rebuild(state, *page->last);
                  if (state == State::leased && environment_.dispatch == Dispatch::all)
                    return rebuild(State::queued, 0);
                  rebuilt_ = true;
                  note_recovered(0);
                });
  }

  // Calls wait for this, so that none finds a dead process's attempt still active.
  void note_recovered(HandoffKey key) {
    recovering_.erase(key);
    if (!rebuilt_ || !recovering_.empty() || !root_) return;
    tell(std::exchange(root_, nullptr), Ready{});
    dispatch();
  }

  void die(const Problem& problem) {
    log::error("{}", problem.detail);
    quit(caf::make_error(caf::sec::runtime_error));
  }

  // The queue and the leases follow what the store says, and nothing else.

  void track(const Handoff& handoff) {
    const Attempt* active = handoff.active_attempt();
    if (const auto lease = leases_.find(handoff.key); lease != leases_.end()) {
      if (active != nullptr || handoff.revision == lease->second.revision) return;
      retire(lease);
    }
    if (handoff.state == State::queued && is_wanted(handoff.key)) {
      dispatcher_.enqueue(handoff, now());
    } else {
      dispatcher_.remove(handoff.key);
    }
    if (active != nullptr && !stop_at_) {
      if (!rebuilt_) recovering_.insert(handoff.key);
      const auto loss = rebuilt_ ? rules::Loss::lease_actor_died : rules::Loss::restart;
      start_lease(handoff.key, Orphan{handoff.key, active->number, loss}, {.revision = handoff.revision});
    }
    for (const auto& call :
         waiters_.take(handoff.key, [&](const GetHandoff& waiter) { return ends_wait(handoff, waiter); }))
      show(call);
  }

  void refresh(HandoffKey key) {
    store_.read([key](Store& store) { return store.handoff(key); },
                [this](const Expected<Handoff>& handoff) {
                  if (!handoff) return die(handoff.error());
                  track(*handoff);
                  dispatch();
                });
  }

  void dispatch() {
    if (stop_at_ && (leases_.empty() || *stop_at_ <= now().steady)) return stop();
    while (rebuilt_ && !stop_at_) {
      const auto turn = dispatcher_.next_turn(now().steady);
      if (!turn) break;
      if (is_wanted(turn->key)) {
        start_lease(turn->key, *turn, {.revision = turn->revision, .route = turn->route});
      } else {
        dispatcher_.free_slot(turn->route);
      }
    }
    const auto next = stop_at_ ? stop_at_ : earlier(dispatcher_.next_deadline(), waiters_.next_deadline());
    if (std::exchange(alarm_, next) != next) tell(staff_.expiry, SetAlarm{handle(), next});
  }

  void start_lease(HandoffKey key, std::variant<rules::Turn, Orphan> charge, Lease lease) {
    lease.actor = spawn_lease(system(), staff_, handle(), charge);
    tell(staff_.reclaim, WatchLease{lease.actor, key, handle()});
    leases_.emplace(key, std::move(lease));
  }

  void retire(std::map<HandoffKey, Lease>::iterator lease) {
    if (const auto route = lease->second.route) dispatcher_.free_slot(*route);
    tell(lease->second.actor, Retire{});
    leases_.erase(lease);
  }

  void reclaim(const Vacated& vacated) {
    const auto lease = leases_.find(vacated.key);
    if (lease == leases_.end() || lease->second.actor.id() != vacated.lease) return;
    retire(lease);
    refresh(vacated.key);
    note_recovered(vacated.key);
  }

  void pause(const PauseRoute& request) {
    if (!dispatcher_.pause(request.route, request.reason, now().steady + route_pause)) return;
    log::warn("route {} is paused. {}", environment_.routes.at(request.route).name, request.reason);
    for (const HandoffKey key : waiters_.keys()) refresh(key);
    dispatch();
  }

  void stop() {
    while (!leases_.empty()) {
      tell(leases_.begin()->second.actor, Release{});
      retire(leases_.begin());
    }
    tell(staff_.reclaim, Drain{});
  }

  // Calls.

  void submit(const Submit& call) {
    // Most submits are new, so the store's unique keys are asked first, in the same round as the write.
    store_.carry_out(call, rules::ask(*call.submission, now().wall), 0, [this, call](CommitStatus status) {
      if (status != CommitStatus::refused) return;
      const Submission& submission = *call.submission;
      const Lookup lookup{submission.handoff.id,
                          submission.handoff.semantic ? std::optional(submission.derived_id) : std::nullopt,
                          submission.has_derived_id() ? Parts::all_but_question : Parts::all};
      store_.amend(call, lookup, [this, call](const Dossier* standing) -> Expected<Decision> {
        if (standing == nullptr)
          return StoreError(StoreFault::damaged, "it refuses a new handoff, yet holds none of that id")
              .problem();
        return rules::ask_again(*standing, *call.submission, now().wall);
      });
    });
  }

  void cancel(const Cancel& call) {
    store_.amend(call, {call.handoff_id},
                 [this, call](const Dossier* dossier) -> std::optional<Expected<Decision>> {
                   if (dossier == nullptr) return no_such_handoff(call.handoff_id);
                   if (dossier->handoff.active_attempt() != nullptr) {
                     const auto lease = leases_.find(dossier->handoff.key);
                     if (lease == leases_.end()) return interrupted();
                     tell(lease->second.actor, CancelAttempt{call, dossier->related});
                     return std::nullopt;
                   }
                   auto change = rules::cancel(dossier->handoff, {now().wall, call.caller.name});
                   if (!change) return change.error();
                   return shown(*dossier, std::move(*change));
                 });
  }

  void retry(const Retry& call) {
    store_.amend(call, {call.handoff_id}, [this, call](const Dossier* dossier) -> Expected<Decision> {
      if (dossier == nullptr) return no_such_handoff(call.handoff_id);
      auto change = rules::retry(*dossier, call.rerouting, call.caller, now().wall);
      if (!change) return change.error();
      return shown(*dossier, std::move(*change));
    });
  }

  Decision shown(const Dossier& dossier, std::optional<Change> change) const {
    const Handoff& after = change ? change->after : dossier.handoff;
    return {{200, view_of(after, dossier.related, waiting(after)), dossier.texts}, std::move(change)};
  }

  void show(const GetHandoff& call) {
    store_.read(
        [id = call.handoff_id,
         parts = call.with_question ? Parts::all : Parts::all_but_question](Store& store) {
          const auto key = store.find(id);
          return key ? std::optional(store.dossier(*key, parts)) : std::nullopt;
        },
        [this, call](Expected<std::optional<Dossier>> found) {
          if (!found) return call.respond(found.error());
          if (!*found) return call.respond(no_such_handoff(call.handoff_id));
          call.respond(sighting(std::move(**found)));
        });
  }

  void await(const GetHandoff& call) {
    store_.read(
        [id = call.handoff_id](Store& store) {
          const auto key = store.find(id);
          return key ? std::optional(store.handoff(*key)) : std::nullopt;
        },
        [this, call](const Expected<std::optional<Handoff>>& found) {
          if (!found || !*found) return show(call);
          const Handoff& handoff = **found;
          waiters_.add(handoff.key, call, now().steady + call.wait);
          track(handoff);
          dispatch();
        });
  }

  void list(const ListHandoffs& call) {
    store_.read(
        [filter = call.filter](Store& store) {
          std::vector<Dossier> page;
          for (const HandoffKey key : store.list(filter))
            page.push_back(store.dossier(key, Parts::all_but_question));
          return page;
        },
        [this, call](Expected<std::vector<Dossier>> page) {
          if (!page) return call.respond(page.error());
          std::vector<Sighting> sightings;
          for (Dossier& dossier : *page) sightings.push_back(sighting(std::move(dossier)));
          call.respond(std::move(sightings));
        });
  }

  Sighting sighting(Dossier dossier) const {
    const auto lease = leases_.find(dossier.handoff.key);
    if (lease != leases_.end() && dossier.handoff.active_attempt() != nullptr) {
      WallTime& expires_at = dossier.handoff.attempts.back().expires_at;
      expires_at = lease->second.renewed_until.value_or(expires_at);
    }
    auto why = waiting(dossier.handoff);
    return {std::move(dossier), std::move(why)};
  }

  bool ends_wait(const Handoff& handoff, const GetHandoff& call) const {
    if (handoff.is_settled()) return true;
    const auto why = call.unless_unavailable ? waiting(handoff) : std::nullopt;
    return why && why->cause == WaitCause::execution_unavailable;
  }

  std::optional<Waiting> waiting(const Handoff& handoff) const {
    return rules::why_waiting(handoff, dispatcher_.routes(), is_wanted(handoff.key), now().wall);
  }

  bool is_wanted(HandoffKey key) const {
    return environment_.dispatch == Dispatch::all ||
           (environment_.dispatch == Dispatch::awaited && waiters_.awaits(key));
  }

  Now now() const { return environment_.clock.now(); }

  const Environment& environment_;
  Staff staff_;
  /// Until it has been told that we are ready.
  RootHandle root_;
  StoreClient store_;
  rules::Dispatcher dispatcher_;
  Waiters waiters_;
  std::map<HandoffKey, Lease> leases_;
  std::set<HandoffKey> recovering_;
  std::optional<Instant> alarm_;
  /// Once we are stopping: when the attempts that still run are released.
  std::optional<Instant> stop_at_;
  bool rebuilt_ = false;
};

}  // namespace

ManagerHandle spawn_manager(caf::actor_system& system, const Staff& staff, const RootHandle& root) {
  return system.spawn<ManagerActor>(staff, root);
}

}  // namespace bailiff
