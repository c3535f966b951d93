#pragma once

#include "persistence/store.hpp"
#include "platform/random.hpp"

// What makes a store safe to use once it has gone back in time. The world has not gone back with it: workers
// hold later leases, and consumers have had later calls.
namespace bailiff {

/// The store keeps its id, so that a receipt's id means the same effect as before.
[[nodiscard]] StoreIdentity next_incarnation(const StoreIdentity& before, HandoffKey last_handoff,
                                             Random& random);

struct Restoration {
  std::int64_t attempts_released = 0;
  std::int64_t effects_put_in_doubt = 0;
  /// Any verdict that these got later is lost.
  std::int64_t without_result = 0;
  /// The backup's own last change.
  std::optional<WallTime> goes_back_to;
  /// The names of the tokens that work, whether or not they were revoked later.
  std::vector<std::string> tokens;
};

/// For a store that has its next incarnation, and no other user. Releases every active attempt, and puts in
/// doubt all that is owed to a consumer which `consumers` does not show to be idempotent. It may be repeated.
Restoration resume_from_backup(Store& store, const std::vector<Consumer>& consumers, WallTime now);

}  // namespace bailiff
