#pragma once

#include <functional>

#include "sim/checks/checks.hpp"
#include "sim/plan/scenario.hpp"

namespace bailiff::sim {

/// Whether a scenario still shows what is being looked for.
using Symptom = std::function<bool(const Scenario&)>;

/// Takes faults, handoffs, clients and settings out of a scenario for as long as it keeps its symptom, within
/// a fixed number of runs. Each removal changes every later draw of the dice, so each gets a few seeds.
[[nodiscard]] Scenario shrink(Scenario scenario, const Symptom& shows);

[[nodiscard]] Symptom breaking(Promise promise);

}  // namespace bailiff::sim
