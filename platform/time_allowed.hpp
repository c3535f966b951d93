#pragma once

#include <algorithm>
#include <utility>

#include "platform/clock.hpp"

namespace bailiff {

/// A timeout for a call that this process tends in a loop of short waits. While the process is suspended the
/// other side can be neither fed nor heard, so that time is not held against it.
class TimeAllowed {
 public:
  static constexpr Millis longest_wait = 500ms;

  TimeAllowed(Millis timeout, Instant now) : left_(timeout), last_look_(now) {}

  /// Call it after each wait.
  void count_up_to(Instant now) {
    const auto passed = now - std::exchange(last_look_, now);
    if (passed < next_wait() + longest_wait) left_ -= passed;
  }

  [[nodiscard]] bool is_up() const { return left_ <= 0ms; }
  [[nodiscard]] Millis next_wait() const {
    return std::clamp(std::chrono::ceil<Millis>(left_), 0ms, longest_wait);
  }

 private:
  Instant::duration left_;
  Instant last_look_;
};

}  // namespace bailiff
