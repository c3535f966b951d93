#pragma once

#include <span>

#include "messages/handoff.hpp"

// What a panel's rule makes of its votes. A seat without a result is no vote either way.
// Panels, ladders and `measure` all count by it.
namespace bailiff::rules {

/// For each of a panel's seats, whether its vote is positive, if it has one.
using Votes = std::vector<std::optional<bool>>;

struct Count {
  /// Set once no vote that is yet to come could change it.
  std::optional<bool> passes;
  /// For a ladder, the place of the rung that has decided, or that it has got to.
  std::size_t rung = 0;
  /// The places of the seats that have a say: a rung's, or all but a tie-break.
  std::vector<std::int64_t> sitting;
};

[[nodiscard]] Count count_of(const Panel& panel, const Votes& votes);

/// The verdict on which all of a rung's seats agree, if it may give that.
[[nodiscard]] std::optional<bool> verdict_of(const Rung& rung, std::span<const std::optional<bool>> votes);

}  // namespace bailiff::rules
