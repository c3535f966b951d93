#pragma once

#include "state/working_set.hpp"

// What no journal entry vouches for can be worked out again from the records. Each of these reads them all.
namespace bailiff::state {

/// Says what the index lacks; and `with_sums`, which counts and accounts do not add up.
[[nodiscard]] std::vector<std::string> faults_in(WorkingSet& set, Tables& tables, bool with_sums);

/// Makes the index of tables that have none.
void rebuild_index(Tables& tables);

}  // namespace bailiff::state
