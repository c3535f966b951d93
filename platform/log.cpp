#include "platform/log.hpp"

#include <array>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include "platform/text.hpp"

namespace bailiff::log {
namespace {

spdlog::level::level_enum spdlog_level(Level level) {
  using namespace spdlog::level;
  constexpr std::array levels{level_enum::debug, level_enum::info, level_enum::warn, err, off};
  return levels.at(static_cast<std::size_t>(level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("bailiff", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    // On a terminal, a progress bar may be on the line.
    const std::string clear_line = isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
    made.set_pattern(clear_line + "%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    made.set_level(spdlog::level::warn);
    return made;
  }();
  return instance;
}

}  // namespace

void set_level(Level level) {
  logger().set_level(spdlog_level(level));
}

bool enabled(Level level) {
  return logger().should_log(spdlog_level(level));
}

void write(Level level, std::string_view line) {
  const std::string safe = text::printable(line);
  logger().log(spdlog_level(level), spdlog::string_view_t(safe));
}

}  // namespace bailiff::log
