#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>

namespace bailiff {

/// What consumers have said as their latest calls failed. It may quote users' text, so it is neither stored
/// nor logged. Callable from any thread.
class LastWords {
 public:
  void note(const std::string& receipt_id, std::string words) {
    const std::lock_guard lock(mutex_);
    std::erase_if(said_, [&](const auto& one) { return one.first == receipt_id; });
    if (!words.empty()) said_.emplace_back(receipt_id, std::move(words));
    if (said_.size() > most_kept) said_.pop_front();
  }

  [[nodiscard]] std::optional<std::string> about(const std::string& receipt_id) {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, words] : said_) {
      if (id == receipt_id) return words;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t most_kept = 1000;

  std::mutex mutex_;
  std::deque<std::pair<std::string, std::string>> said_;
};

}  // namespace bailiff
