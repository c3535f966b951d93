#pragma once

#include "sim/plan/scenario.hpp"

namespace bailiff::sim {

/// What a schema cannot see: names that clash or mean nothing, and settings that could have no effect.
[[nodiscard]] std::optional<Problem> first_mistake(const Scenario& scenario);

}  // namespace bailiff::sim
