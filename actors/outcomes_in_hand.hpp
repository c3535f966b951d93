#pragma once

#include <map>
#include <mutex>

#include "messages/work.hpp"

namespace bailiff {

/// The replies that have reached this process, and are not stored yet. It outlives the actors, so a reply
/// survives their restart, and an outage of the database. Callable from any thread.
class OutcomesInHand {
 public:
  struct Held {
    std::string attempt_id;
    std::int64_t attempt_number = 0;
    std::shared_ptr<const Outcome> outcome;
  };

  void hold(HandoffKey key, Held held) {
    const std::lock_guard lock(mutex_);
    held_.emplace(key, std::move(held));
  }

  /// Once the store has what there is to say of that attempt.
  void drop(HandoffKey key, const std::string& attempt_id) {
    const std::lock_guard lock(mutex_);
    for (auto [one, end] = held_.equal_range(key); one != end;)
      one = one->second.attempt_id == attempt_id ? held_.erase(one) : std::next(one);
  }

  [[nodiscard]] std::vector<Held> of(HandoffKey key) const {
    const std::lock_guard lock(mutex_);
    std::vector<Held> found;
    for (auto [one, end] = held_.equal_range(key); one != end; ++one) found.push_back(one->second);
    return found;
  }

  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return held_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::multimap<HandoffKey, Held> held_;
};

}  // namespace bailiff
