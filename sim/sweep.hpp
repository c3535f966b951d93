#pragma once

#include <functional>

#include "platform/crypto.hpp"
#include "sim/simulation.hpp"

namespace bailiff::sim {

/// Both are included.
struct Seeds {
  std::uint64_t first = 1;
  std::uint64_t last = 1;
};

/// Runs, added up in the order of their seeds.
struct Summary {
  std::int64_t seeds = 0;
  /// The seeds that broke a promise.
  std::int64_t violations = 0;
  std::int64_t steps = 0;
  Hash trace_hash;
  Tally tally;
  Figures figures;

  void add(const Verdict& verdict);
};

/// Every kind of fault and every point is listed, also with a count of 0.
[[nodiscard]] json::Object to_json(const Summary& summary);

/// Simulates the scenario of each seed on `jobs` threads. `take` gets the verdicts on this thread, in the
/// order of their seeds, until it returns false.
void sweep(const std::function<Scenario(std::uint64_t)>& scenario_of, Seeds seeds, std::size_t jobs,
           const std::function<bool(const Verdict&)>& take);

}  // namespace bailiff::sim
