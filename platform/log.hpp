#pragma once

#include <string_view>

#include <fmt/core.h>

/// Lines for the operator, on stderr. They hold ids, hashes and codes: never a payload or a secret.
namespace bailiff::log {

enum class Level { debug, info, warn, error, off };

void set_level(Level level);
[[nodiscard]] bool enabled(Level level);
void write(Level level, std::string_view line);

template <Level Severity>
struct Writer {
  template <class... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(Severity)) write(Severity, fmt::format(format, std::forward<Args>(args)...));
  }
};

inline constexpr Writer<Level::debug> debug;
inline constexpr Writer<Level::info> info;
inline constexpr Writer<Level::warn> warn;
inline constexpr Writer<Level::error> error;

}  // namespace bailiff::log
