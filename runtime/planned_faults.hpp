#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "messages/problem.hpp"
#include "runtime/fault_points.hpp"

namespace bailiff {

/// One `--fault` of a real server.
struct PlannedFault {
  enum class Action { crash, error, delay };

  std::string point;
  Action action = Action::crash;
  /// Which arrival at the point crashes or fails, or how many milliseconds every arrival waits.
  std::int64_t number = 1;
};

/// Reads `POINT=crash|error|delay[:N]`.
[[nodiscard]] Expected<PlannedFault> parse_fault(std::string_view text);

/// Kills this process, fails a step or sleeps, as planned. Callable from any thread.
class PlannedFaults final : public FaultInjector {
 public:
  explicit PlannedFaults(std::vector<PlannedFault> plan) : plan_(std::move(plan)) {}

  bool fails_at(const std::string& point) override;

 private:
  std::vector<PlannedFault> plan_;
  std::mutex mutex_;
  std::map<std::string, std::int64_t> arrivals_;
};

}  // namespace bailiff
