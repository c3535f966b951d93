#pragma once

#include <map>

#include "messages/handoff.hpp"

namespace bailiff {

/// The handoffs that were last committed or read. Each is mostly read again within its next few steps, and
/// putting one together from its rows costs ten times as much as a copy.
class RecentHandoffs {
 public:
  [[nodiscard]] const Handoff* find(HandoffKey key) const {
    const auto slot = slots_.find(key % capacity);
    return slot != slots_.end() && slot->second.key == key ? &slot->second : nullptr;
  }

  /// It takes the place of an earlier revision, or of another handoff.
  const Handoff& keep(const Handoff& handoff) { return slots_[handoff.key % capacity] = handoff; }

  void clear() { slots_.clear(); }

 private:
  static constexpr HandoffKey capacity = 512;

  std::map<HandoffKey, Handoff> slots_;
};

}  // namespace bailiff
