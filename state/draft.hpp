#pragma once

#include "state/working_set.hpp"

namespace bailiff::state {

/// A commit, worked out in memory.
struct Draft {
  /// For each transaction.
  std::vector<CommitStatus> statuses;
  Writes writes;
};

/// Decides each transaction of a batch in turn, and applies those that it admits. It gives new subjects their
/// keys, and entries their numbers. A refusal costs the rest nothing.
[[nodiscard]] Draft draft(WorkingSet& set, std::span<Transaction> batch);

/// The request key under which it is remembered that a submit of this handoff applied this checkpoint.
[[nodiscard]] Hash submitted_checkpoint_key(HandoffKey handoff, const Hash& checkpoint);

}  // namespace bailiff::state
