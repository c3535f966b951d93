#pragma once

#include "actors/environment.hpp"
#include "messages/actors/interfaces.hpp"
#include "rules/attempts/lease.hpp"
#include "rules/routing/dispatcher.hpp"

// How each actor is started. The actors themselves are private to their files.
namespace bailiff {

/// What the actors of one generation share. The root replaces them all together.
struct Staff {
  const Environment* environment = nullptr;
  PersistenceHandle persistence;
  ExpiryHandle expiry;
  ReclaimHandle reclaim;
  /// Null unless the store is shared. Once it is over they grant, start and commit nothing.
  std::shared_ptr<Tenure> tenure;
  /// Null unless nodes can join.
  NodesHandle nodes;
  /// Null unless this process calls a model's API.
  ClerkHandle clerk;
};

/// Keeps the queue, gives each handoff its turn on a route, and answers calls about handoffs.
/// Its memory is a projection of the store, which it rebuilds before it tells `root` that it is ready.
ManagerHandle spawn_manager(caf::actor_system& system, const Staff& staff, const RootHandle& root);

/// Writes receipts, checkpoints, events and tokens: all that needs no knowledge but the store's.
ConsumerHandle spawn_consumer(caf::actor_system& system, const Staff& staff);

/// Gives one configured consumer what it is owed. Each has a courier of its own, so one that is down delays
/// only itself.
CourierHandle spawn_courier(caf::actor_system& system, const Staff& staff, const Outlet& outlet);

/// Says that reviews wait on one human route.
CourierHandle spawn_notifier(caf::actor_system& system, const Staff& staff, const Notice& notice,
                             const Outlet& outlet);

/// Holds the long polls for events and for the journal.
FeedHandle spawn_feed(caf::actor_system& system, const Staff& staff);

/// Holds the connections of worker nodes, carries attempts to and from them, and notices when one is lost.
NodesHandle spawn_nodes(caf::actor_system& system, const Staff& staff);

/// Gathers attempts into batches, orders those, collects their answers and has the provider delete them.
ClerkHandle spawn_clerk(caf::actor_system& system, const Staff& staff);

/// A queued handoff that an outside worker is claiming.
struct Pull : rules::Turn {
  std::uint64_t claim = 0;
  /// Without its responder.
  Claim terms;
};

/// An active attempt whose lease actor has gone.
struct Orphan {
  HandoffKey key = 0;
  std::int64_t attempt_number = 0;
  rules::Loss loss = rules::Loss::restart;
  /// Given if it is in a batch, whose answers come through this process.
  RouteTable routes;
  std::size_t route = 0;
};

/// What a lease actor starts with. For a call about an attempt that has ended, it keeps nothing.
using Charge = std::variant<rules::Turn, Pull, Orphan, AttemptCall>;

/// Keeps one attempt, of which it is the only writer. Unless it `stays_awake`, it holds little between
/// requests, and reads the handoff again when the answer comes.
LeaseHandle spawn_lease(caf::actor_system& system, const Staff& staff, const ManagerHandle& manager,
                        Charge charge, bool stays_awake);

/// All that a worker actor needs, so that it can run where there is no store.
struct Assignment {
  Errand errand;
  const Adapter* adapter = nullptr;
  const Clock* clock = nullptr;
  ExpiryHandle expiry;
  WorkerOwner owner;
  std::shared_ptr<Tenure> tenure;
  /// If given, it is shown the outcome as that arrives, even once the worker has died. Called from any
  /// thread.
  std::function<void(const Outcome&)> witness;
};

/// Runs one attempt over its route, sends heartbeats meanwhile, and reports the outcome.
WorkerHandle spawn_worker(caf::actor_system& system, Assignment assignment);

}  // namespace bailiff
