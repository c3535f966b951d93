#pragma once

#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

namespace bailiff::state {

/// What was last kept: at least `room` of it, by weight, and at most twice that.
template <class Value>
class Recent {
 public:
  explicit Recent(std::size_t room) : room_(room) {}

  /// It stays where it is until the next `keep`.
  [[nodiscard]] Value* find(std::int64_t key) {
    for (auto* values : {&newer_, &older_}) {
      if (const auto found = values->find(key); found != values->end()) return &found->second;
    }
    return nullptr;
  }

  Value& keep(std::int64_t key, Value value, std::size_t weight = 1) {
    weight_ += weight;
    if (weight_ > room_) {
      std::swap(older_, newer_);
      newer_.clear();
      weight_ = weight;
    }
    return newer_[key] = std::move(value);
  }

  void forget(std::int64_t key) {
    newer_.erase(key);
    older_.erase(key);
  }

  void clear() { *this = Recent(room_); }

 private:
  std::size_t room_;
  std::size_t weight_ = 0;
  boost::unordered_flat_map<std::int64_t, Value> newer_;
  boost::unordered_flat_map<std::int64_t, Value> older_;
};

}  // namespace bailiff::state
