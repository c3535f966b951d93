#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace bailiff {

using namespace std::chrono_literals;

using Millis = std::chrono::milliseconds;

/// What a calendar says. It is stored and shown, and may jump either way.
using WallTime = std::chrono::sys_time<Millis>;

/// A point on a clock that only moves forward, through sleep too. It means nothing to another process.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Millis>;

struct Now {
  WallTime wall;
  Instant steady;
};

class Clock {
 public:
  virtual ~Clock() = default;

  /// Callable from any thread.
  [[nodiscard]] virtual Now now() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Now now() const override;
};

/// The first of two deadlines, either of which may be none.
[[nodiscard]] inline std::optional<Instant> earlier(std::optional<Instant> a, std::optional<Instant> b) {
  return !a || (b && *b < *a) ? b : a;
}

/// RFC 3339 in UTC, to the millisecond.
[[nodiscard]] std::string to_rfc3339(WallTime time);
/// Nothing unless `to_rfc3339` would have written exactly this.
[[nodiscard]] std::optional<WallTime> from_rfc3339(const std::string& text);

}  // namespace bailiff
