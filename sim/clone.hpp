#pragma once

#include "sim/checks/checks.hpp"
#include "sim/world/stage.hpp"

namespace bailiff::sim {

/// Writes the ledger of a run that has ended, and submits its items with that to an empty store. The run's
/// faults strike there too, and no judge is at hand.
/// Each item must stand as it did, and the ledger must gain nothing. Where entries are unsigned or text was
/// erased, an item may stand worse, and never better.
void check_clone(Stage& origin, const Survey& stored, Findings& findings);

}  // namespace bailiff::sim
