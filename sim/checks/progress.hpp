#pragma once

#include "sim/checks/checks.hpp"
#include "sim/plan/scenario.hpp"

namespace bailiff::sim {

/// What is left of a scenario's work, a sentence for each piece. A handoff that nobody in the scenario can
/// carry is not left, if it says that it waits for that reason. A glance at the store is enough.
[[nodiscard]] std::vector<std::string> unfinished_work(const Scenario& scenario, const Survey& stored);

/// What holds only once all is finished: each confirmed effect was applied, and each receipt counted.
void check_totals(const Observations& observed, Findings& findings);

/// A route's reply that has arrived is stored or noted before its question is asked again, unless its process
/// dies.
void check_nothing_dropped(const Scenario& scenario, const Observations& observed, Findings& findings);

/// Holds the calls of each route against the pauses that it asked for, until the server may start anew.
void check_pauses(const Scenario& scenario, const Observations& observed, Findings& findings);

/// While the first call with an opening fills a route's cache, no other with that opening begins.
void check_cache_filled_once(const Scenario& scenario, const Observations& observed, Findings& findings);

}  // namespace bailiff::sim
