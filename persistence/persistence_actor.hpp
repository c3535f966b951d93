#pragma once

#include "messages/actors/interfaces.hpp"
#include "persistence/store.hpp"
#include "platform/executor.hpp"
#include "platform/metrics.hpp"

namespace bailiff {

/// Spawns the one actor that uses the store, which it does on `executor`.
///
/// Whatever arrives during one commit goes into the next, with no timer. A commit is answered only once it is
/// synced. If its outcome is unknown the actor dies, and its successor starts with `reopen`.
/// On a shared store it commits under the epoch of `tenure`, and only while that holds.
PersistenceHandle spawn_persistence(caf::actor_system& system, Store& store, Executor& executor,
                                    Metrics& metrics, std::shared_ptr<Tenure> tenure, bool reopen);

}  // namespace bailiff
