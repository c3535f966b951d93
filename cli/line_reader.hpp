#pragma once

#include <optional>
#include <string>

#include "platform/clock.hpp"

namespace bailiff::cli {

/// The lines of stdin, for a loop that has other things to do.
class LineReader {
 public:
  /// Of a longer line, only a little more than this is kept.
  explicit LineReader(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// The next whole line, if it comes in time.
  [[nodiscard]] std::optional<std::string> next(Millis wait);

  /// Whether `next` has something to read at once.
  [[nodiscard]] bool has_more() const;
  [[nodiscard]] bool has_ended() const { return is_closed_ && unread_.empty() && line_.empty(); }

 private:
  std::size_t max_bytes_;
  std::string unread_;
  std::string line_;
  bool is_closed_ = false;
};

}  // namespace bailiff::cli
