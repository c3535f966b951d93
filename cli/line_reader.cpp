#include "cli/line_reader.hpp"

#include <array>
#include <utility>

#include <poll.h>
#include <unistd.h>

namespace bailiff::cli {
namespace {

bool is_readable(Millis wait) {
  pollfd watched{STDIN_FILENO, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(wait.count())) > 0;
}

}  // namespace

std::optional<std::string> LineReader::next(Millis wait) {
  while (true) {
    const auto end = unread_.find('\n');
    if (line_.size() <= max_bytes_) line_.append(unread_, 0, end);
    unread_.erase(0, end == std::string::npos ? end : end + 1);
    if (end != std::string::npos || (is_closed_ && !line_.empty())) return std::exchange(line_, {});
    if (is_closed_ || !is_readable(std::exchange(wait, 0ms))) return std::nullopt;

    std::array<char, 65536> chunk{};
    const auto count = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (count > 0) unread_.assign(chunk.data(), count);
    is_closed_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
  }
}

bool LineReader::has_more() const {
  return !unread_.empty() || (!is_closed_ && is_readable(0ms));
}

}  // namespace bailiff::cli
