#pragma once

#include "sim/checks/checks.hpp"
#include "sim/world/stage.hpp"

namespace bailiff::sim {

/// Writes the ledger of a run that has ended, and submits its items with that to an empty store. The run's
/// faults strike there too, and no judge is at hand.
void check_clone(Stage& origin, const Survey& stored, Findings& findings);

}  // namespace bailiff::sim
