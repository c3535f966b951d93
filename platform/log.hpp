#pragma once

#include <string_view>
#include <vector>

#include <fmt/core.h>

/// Lines for the operator, on stderr. They hold ids, hashes and codes: never a payload or a secret.
/// While stderr is not being read, lines are dropped and counted, so that a log can hold nothing up.
namespace bailiff::log {

enum class Level { debug, info, warn, error, off };
enum class Format { text, json };

/// Names and values. One whose value is empty is left out.
using Fields = std::vector<std::pair<std::string_view, std::string_view>>;

/// Before any other thread starts.
void configure(Level level, Format format);
[[nodiscard]] bool enabled(Level level);
void write(Level level, std::string_view message, const Fields& fields = {});

template <Level Severity>
struct Writer {
  template <class... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(Severity)) write(Severity, fmt::format(format, std::forward<Args>(args)...));
  }
};

inline constexpr Writer<Level::info> info;
inline constexpr Writer<Level::warn> warn;
inline constexpr Writer<Level::error> error;

}  // namespace bailiff::log
