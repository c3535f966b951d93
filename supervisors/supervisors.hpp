#pragma once

#include "actors/environment.hpp"
#include "messages/actors/interfaces.hpp"

namespace bailiff {

/// Holds every deadline, and wakes each one's owner. After a sleep or a stall it wakes them all, and says so.
ExpiryHandle spawn_expiry(caf::actor_system& system, const Clock& clock);

/// Watches lease and worker actors, so that the death of one costs one attempt and no more. It also takes
/// back the attempts of a node that is lost, however long their leases.
ReclaimHandle spawn_reclaim(caf::actor_system& system);

/// Starts all the other actors, and hands them the calls that come in.
///
/// If one of its children dies, it stops them all and builds a new generation from the store. Start-up is the
/// same path. After `Stop` it ends once every attempt has been released and every child process has gone.
///
/// On a shared store each generation needs an `Appoint`, and ends with its tenure.
RootHandle spawn_root(caf::actor_system& system, const Environment& environment);

}  // namespace bailiff
