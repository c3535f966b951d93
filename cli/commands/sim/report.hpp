#pragma once

#include "sim/sweep.hpp"

// What `bailiff sim` prints for a person.

namespace bailiff::cli {

void print_fault_list(bool as_json);

/// A long story is left out unless it is asked for `in_full`.
void print_story(const sim::Run& run, bool in_full);
void print_violations(const std::vector<sim::Violation>& violations);
void print_summary(const sim::Summary& summary);

[[nodiscard]] json::Array to_json(const std::vector<sim::Violation>& violations);

}  // namespace bailiff::cli
