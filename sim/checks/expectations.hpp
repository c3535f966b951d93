#pragma once

#include "sim/checks/checks.hpp"
#include "sim/record/figures.hpp"

namespace bailiff::sim {

/// Holds a run against the `expect` of its scenario.
void check_expectations(const json::Value& expected, const Observations& observed, const Figures& figures,
                        Findings& findings);

}  // namespace bailiff::sim
