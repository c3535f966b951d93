#pragma once

#include "actors/environment.hpp"
#include "messages/actors/interfaces.hpp"
#include "rules/dispatcher.hpp"
#include "rules/lease.hpp"

// How each actor is started. The actors themselves are private to their files.
namespace bailiff {

/// What the actors of one generation share. The root replaces them all together.
struct Staff {
  const Environment* environment = nullptr;
  PersistenceHandle persistence;
  ExpiryHandle expiry;
  ReclaimHandle reclaim;
};

/// Keeps the queue, gives each handoff its turn on a route, and answers calls about handoffs.
/// Its memory is a projection of the store, which it rebuilds before it tells `root` that it is ready.
ManagerHandle spawn_manager(caf::actor_system& system, const Staff& staff, const RootHandle& root);

/// Writes receipts.
ConsumerHandle spawn_consumer(caf::actor_system& system, const Staff& staff);

/// An active attempt whose keeper has gone.
struct Orphan {
  HandoffKey key = 0;
  std::int64_t attempt_number = 0;
  rules::Loss loss = rules::Loss::restart;
};

/// Keeps one attempt, of which it is the only writer: either it claims a new one, or it ends an orphan.
LeaseHandle spawn_lease(caf::actor_system& system, const Staff& staff, const ManagerHandle& manager,
                        std::variant<rules::Turn, Orphan> charge);

struct Assignment {
  Packet packet;
  std::string lease_token;
  Millis lease{};
  std::size_t route = 0;
};

/// Runs one attempt over its route, sends heartbeats meanwhile, and reports the outcome to `lease`.
WorkerHandle spawn_worker(caf::actor_system& system, const Staff& staff, const LeaseHandle& lease,
                          Assignment assignment);

}  // namespace bailiff
