#include "sim/plan/library.hpp"

#include <array>

namespace bailiff::sim {

std::span<const NamedScenario> named_scenarios() {
  static constexpr std::array all{
#include "scenarios.inc"
  };
  return all;
}

}  // namespace bailiff::sim
