#include "platform/log.hpp"

#include <array>
#include <mutex>

#include <poll.h>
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
    made.set_level(spdlog::level::warn);
    return made;
  }();
  return instance;
}

Format chosen_format = Format::text;
std::int64_t dropped_lines = 0;

void put(Level level, std::string_view message, const Fields& fields) {
  const bool as_json = chosen_format == Format::json;
  std::string line = as_json ? R"("message":)" + text::quoted(message) : text::printable(message);
  for (const auto& [name, value] : fields) {
    if (value.empty()) continue;
    line += as_json ? fmt::format(R"(,"{}":{})", name, text::quoted(value))
                    : fmt::format(" {}={}", name, text::printable(value));
  }
  logger().log(spdlog_level(level), spdlog::string_view_t(line));
}

}  // namespace

void configure(Level level, Format format) {
  chosen_format = format;
  // On a terminal, a progress bar may be on the line.
  const std::string clear_line = isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
  logger().set_pattern(format == Format::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                                              : clear_line + "%Y-%m-%dT%H:%M:%S.%eZ %l: %v",
                       spdlog::pattern_time_type::utc);
  logger().set_level(spdlog_level(level));
}

bool enabled(Level level) {
  return logger().should_log(spdlog_level(level));
}

void write(Level level, std::string_view message, const Fields& fields) {
  if (!enabled(level)) return;
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  if (poll(&stream, 1, 0) != 1 || stream.revents != POLLOUT) {
    ++dropped_lines;
  } else if (const auto dropped = std::exchange(dropped_lines, 0); dropped > 0) {
    Fields noted = fields;
    const std::string count = std::to_string(dropped);
    noted.emplace_back("lines_dropped_before", count);
    put(level, message, noted);
  } else {
    put(level, message, fields);
  }
}

}  // namespace bailiff::log
