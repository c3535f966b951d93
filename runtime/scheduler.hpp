#pragma once

#include "platform/executor.hpp"

namespace caf {
class actor_system;
class actor_system_config;
}  // namespace caf

namespace bailiff {

/// Gives the actors a scheduler that keeps to one thread for as long as that thread keeps up.
///
/// Most messages take less time to handle than a thread takes to wake, so CAF's work sharing, which wakes one
/// for each, spends more on that than on the actors. Its work stealing starves timers under load, so leases
/// would not expire. Here another thread joins in once an actor has waited a few milliseconds for its turn,
/// so validating one large answer still holds up no heartbeat.
void use_thrifty_scheduler(caf::actor_system_config& config);

/// The threads of a system that has this scheduler.
[[nodiscard]] Pool& pool_of(caf::actor_system& system);

}  // namespace bailiff
