#pragma once

#include <optional>
#include <string>

#include "platform/clock.hpp"

// Several servers may share one store. The one in its helm is active, and the others stand by.
namespace bailiff {

/// The server that took the helm.
struct Occupant {
  std::string name;
  /// Random, so that it tells one run of that server from another.
  std::string process;
  /// Where other servers reach it; empty if they cannot.
  std::string address;
  /// How long it goes on serving after each confirmation.
  Millis tenure{};

  bool operator==(const Occupant&) const = default;
};

struct HelmState {
  std::int64_t epoch = 0;
  /// It only grows. While it does, the occupant is alive.
  std::int64_t confirmations = 0;
  /// None if the helm was never taken, or was left in good order.
  std::optional<Occupant> occupant;

  bool operator==(const HelmState&) const = default;
};

}  // namespace bailiff
