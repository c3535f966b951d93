#pragma once

#include "sim/checks/checks.hpp"
#include "sim/record/figures.hpp"

namespace bailiff::sim {

/// What is kept of a run in a sweep.
struct Verdict {
  std::uint64_t seed = 0;
  std::vector<Violation> violations;
  std::int64_t steps = 0;
  /// Of every step, every reply and the journal.
  std::uint64_t trace = 0;
  Tally tally;
  Figures figures;
};

struct Run : Verdict {
  History history;
  Survey stored;
  std::deque<Note> notes;
  /// The places in the scenario of the faults that never struck.
  std::vector<std::size_t> idle_faults;
};

/// Plays the scenario until its work is finished, cuts the power, and judges what is left.
/// The same scenario gives the same run, on any thread of any process.
[[nodiscard]] Run simulate(const Scenario& scenario);

}  // namespace bailiff::sim
