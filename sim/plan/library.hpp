#pragma once

#include <span>
#include <string_view>

namespace bailiff::sim {

/// A file of sim/scenarios, which the program carries.
struct NamedScenario {
  std::string_view name;
  std::string_view yaml;
};

[[nodiscard]] std::span<const NamedScenario> named_scenarios();

}  // namespace bailiff::sim
