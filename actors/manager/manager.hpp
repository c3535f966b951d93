#pragma once

#include "actors/actors.hpp"
#include "actors/manager/claims.hpp"
#include "actors/manager/waiters.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"
#include "rules/routing/waiting.hpp"
#include "rules/standing/carrier.hpp"

namespace bailiff {

/// Private to this folder: manager.cpp keeps the queue and the leases, routes.cpp follows the routes' health,
/// the nodes and the sessions' caps, batches.cpp deals with the clerk, panels.cpp follows panels,
/// followers.cpp sees that verdicts are carried, offers.cpp serves outside workers, and calls.cpp answers
/// other calls.
class ManagerActor final : public Actor<ManagerHandle> {
 public:
  ManagerActor(caf::actor_config& config, const Staff& staff, RootHandle root);
  void on_exit() override;

 private:
  /// The lease actor that speaks for a handoff.
  struct Lease {
    LeaseHandle actor;
    /// The revision that it started from.
    std::int64_t revision = 0;
    /// The slot that it fills.
    std::optional<std::size_t> route;
    /// Its route needs nothing more of this process.
    bool is_handed_over = false;
    std::optional<WallTime> renewed_until;

    /// Its claim is for a batch, and is not stored yet.
    bool is_bound_for_a_batch = false;
    /// Null unless its attempt is in one.
    std::shared_ptr<const BatchEntry> in_batch;
    /// The clerk has been told.
    bool is_enlisted = false;

    /// For an outside worker: who, by what request, and the claims that await this lease.
    std::shared_ptr<const Claimant> worker;
    std::optional<RequestKey> claim_key;
    std::vector<Claims::Id> claims;
  };
  using Leases = std::map<HandoffKey, Lease>;

  /// The keys of the handoffs that wait for the verdict of one other.
  struct Followers {
    std::set<HandoffKey> all;
    std::set<HandoffKey> awaited;
  };

  Behavior make_behavior() override;

  // Start-up, which is also recovery.
  void load(HandoffFilter filter, const std::function<void()>& then);
  void load_queue(std::int64_t after);
  void note_rebuilt();
  void give_up(const Problem& problem);
  void note_recovered(HandoffKey key);

  // The queue and the leases follow what the store says, and nothing else.
  void track(const Handoff& handoff);
  void end_waits_for(const Handoff& handoff);
  /// Starts a lease actor for an attempt that has none: one found at a start, or a relay's.
  void adopt(const Handoff& handoff, const Attempt& attempt);
  void refresh(HandoffKey key);
  void dispatch();
  void start_lease(HandoffKey key, Charge charge, Lease lease);
  void retire(Leases::iterator lease, Retire word = {});
  void reclaim(const Vacated& vacated);
  void stop_if_due();

  // Routes and caps.
  void learn(const RouteNews& news);
  void learn(const NodeChanged& news);
  void stop_awaiting_nodes();
  void refresh_awaited();
  void recall_refusals(const std::function<void()>& then);
  void load_accounts(std::int64_t after, const std::function<void()>& then);
  void update(const Account& account);
  void end_waits_at_cap(const std::vector<Account>& accounts);
  void review_waits_if_idle();
  void list(const ListRoutes& call);
  std::optional<std::size_t> place_of_route(const Attempt& attempt);
  rules::Situation situation(HandoffKey key) const;

  // Batches.
  void note_batch(Lease& lease, HandoffKey key, const Attempt& attempt);
  void enlist(Lease& lease);
  void begin_collecting();
  void learn(const BatchesAtRest& news);

  // Panels and appeals.
  void follow_kin(const Handoff& member);
  void track_with_kin(const Handoff& member);

  // Handoffs that follow another.
  void follow_origin(const Handoff& follower);
  void tell_followers(const Handoff& origin);
  void catch_up(HandoffKey follower);
  void postpone(HandoffKey follower);
  void take_up_postponed();
  bool is_awaited(HandoffKey key) const;

  // Outside workers.
  void claim(Claim call);
  void offer(Claims::Id id);
  void serve_claims();
  void note_grant(Granted granted);
  void count_report(Claims::Id id);
  void answer(Claims::Id id);
  void forward(AttemptCall call);
  void refuse_heartbeat(AttemptCall call);

  // Other calls.
  void submit(const Submit& call);
  void cancel(const Cancel& call);
  void retry(const Retry& call);
  void show(const GetHandoff& call);
  void await(const GetHandoff& call);
  void list(const ListHandoffs& call);
  void resume(const GetSession& call);
  void end_waits();
  void forget_abandoned();

  Decision shown(const Dossier& dossier, Transaction transaction) const;
  rules::Setting setting() const { return {environment_.store.identity(), environment_.consumers}; }
  rules::Court court() const {
    return {environment_.store.identity(), environment_.consumers, *dispatcher_.table()};
  }
  Sighting sighting(Dossier dossier) const;
  bool ends_wait(const Handoff& handoff, const GetHandoff& call) const;
  std::optional<Waiting> waiting(const Handoff& handoff) const;
  bool is_wanted(HandoffKey key) const;
  Now now() const { return environment_.clock.now(); }

  const Environment& environment_;
  Staff staff_;
  /// Until it has been told of damage.
  RootHandle root_;
  StoreClient store_;
  rules::Dispatcher dispatcher_;
  rules::Roster roster_;
  Waiters waiters_;
  Claims claims_;
  /// Those whose lease actors came back with nothing.
  std::vector<Claims::Id> unserved_;

  Leases leases_;
  std::set<std::pair<Hash, HandoffKey>> by_claim_key_;
  /// Handoffs whose attempt has ended while its call is still being stopped. They do not run again until what
  /// that call had said is noted, or a pass could be reported ahead of the reject that flags it.
  std::map<HandoffKey, caf::actor_id> winding_down_;
  std::set<HandoffKey> recovering_;
  /// The ids of the panels and appeals that are being read.
  std::set<std::string> kin_in_reading_;
  /// The panel of each open seat, if a command has waited on that panel.
  std::map<HandoffKey, HandoffKey> awaited_through_;
  /// By the key of their origin.
  std::map<HandoffKey, Followers> followers_;
  /// Followers that the store could not bring up to date, and when it is asked again.
  std::set<HandoffKey> postponed_;
  std::optional<Instant> postponed_until_;
  /// Those for handoffs with no lease, each list waiting on one read.
  std::map<HandoffKey, std::vector<AttemptCall>> stray_heartbeats_;

  /// The whole queue is held only by a process that serves it: from the start, or from the first claim on.
  bool holds_queue_ = false;
  /// A command has the batches collected only once it waits for something.
  bool collects_ = false;
  /// How many attempts are in batches of routes that have left the config.
  std::int64_t stranded_ = 0;
  bool has_freed_a_slot_ = false;
  bool rebuilt_ = false;
  bool waits_are_over_ = false;
  std::optional<Instant> alarm_;
  /// Until then, work that no route fits may only be waiting for its node.
  std::optional<Instant> nodes_due_;
  /// Once we are stopping: when the attempts that still run are released.
  std::optional<Instant> stop_at_;
};

}  // namespace bailiff
