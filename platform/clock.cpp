#include "platform/clock.hpp"

#include <charconv>
#include <ctime>

#include <fmt/core.h>

namespace bailiff {

Now SystemClock::now() const {
  // Unlike CLOCK_MONOTONIC, this one counts sleep, so a sleep shows up as a stall and earns its grace.
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const auto since_boot = std::chrono::seconds(uptime.tv_sec) + std::chrono::nanoseconds(uptime.tv_nsec);
  return {.wall = std::chrono::floor<Millis>(std::chrono::system_clock::now()),
          .steady = Instant(std::chrono::floor<Millis>(since_boot))};
}

std::string to_rfc3339(WallTime time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::optional<WallTime> from_rfc3339(const std::string& text) {
  std::tm parts{};
  const char* fraction = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S.", &parts);
  if (fraction == nullptr) return std::nullopt;
  int millis = 0;
  std::from_chars(fraction, text.data() + text.size(), millis);
  const WallTime time(std::chrono::seconds(timegm(&parts)) + Millis(millis));
  return to_rfc3339(time) == text ? std::optional(time) : std::nullopt;
}

}  // namespace bailiff
