#pragma once

#include "sim/simulation.hpp"

namespace bailiff::sim {

/// One HTML page that needs nothing else: a lane for each party over time, and the story under it.
[[nodiscard]] std::string timeline_page(const std::string& title, const Scenario& scenario, const Run& run);

}  // namespace bailiff::sim
