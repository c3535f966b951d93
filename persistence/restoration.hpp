#pragma once

#include "persistence/store.hpp"
#include "platform/random.hpp"

// What makes a store safe to use once it has gone back in time. The world has not gone back with it: workers
// hold later leases, and consumers have had later calls.
namespace bailiff {

/// The store keeps its id, so that a receipt's id means the same effect as before.
[[nodiscard]] StoreIdentity next_incarnation(const StoreIdentity& before, HandoffKey last_handoff,
                                             Random& random);

/// What a later state of the store had taken away for good, so that a backup must not bring it back.
struct Withdrawn {
  /// An id with the time of its creation, as a question may have been asked anew since an earlier restore.
  using Subject = std::pair<std::string, WallTime>;

  /// The seals of the revoked tokens, as the journal has them.
  std::set<Hash> tokens;
  /// The erased handoffs, each with the journal entry that says so.
  std::map<Subject, JournalEntry> handoffs;
  std::set<Subject> events;
  /// Each session's state as it last stood.
  std::map<std::string, std::string> checkpoints;
  /// False if there is no later state, or a part of it could not be read.
  bool is_whole = false;
};

struct Restoration {
  std::int64_t attempts_released = 0;
  std::int64_t effects_put_in_doubt = 0;
  /// Any verdict that these got later is lost.
  std::int64_t without_result = 0;
  /// The backup's own last change.
  std::optional<WallTime> goes_back_to;
  /// The names of the tokens that work.
  std::vector<std::string> tokens;
  std::int64_t tokens_revoked = 0;
  std::int64_t texts_erased = 0;
  /// The sessions whose checkpoints held copies of those.
  std::vector<std::string> sessions_cleaned;
  /// Whether those are all that had been revoked and erased since.
  bool knows_all_withdrawn = false;
};

/// For a store that has its next incarnation, and no other user. Releases every active attempt, and puts in
/// doubt all that is owed to a consumer which `consumers` does not show to be idempotent. It may be repeated.
Restoration resume_from_backup(Store& store, const std::vector<Consumer>& consumers, WallTime now,
                               const Withdrawn& withdrawn = {});

}  // namespace bailiff
