#pragma once

#include <mutex>

#include "platform/clock.hpp"

namespace bailiff {

/// The time for which a server can be sure that no other has taken its helm. Once over, it stays over: only a
/// new epoch, and a rebuild from the store, make the server active again. Callable from any thread.
class Tenure {
 public:
  Tenure(const Clock& clock, std::int64_t epoch, Instant until)
      : clock_(clock), epoch_(epoch), until_(until) {}

  [[nodiscard]] std::int64_t epoch() const { return epoch_; }

  [[nodiscard]] bool holds() const {
    const std::lock_guard lock(mutex_);
    return clock_.now().steady < until_;
  }

  void extend(Instant until) {
    const std::lock_guard lock(mutex_);
    if (clock_.now().steady < until_) until_ = until;
  }

  void end() {
    const std::lock_guard lock(mutex_);
    until_ = Instant::min();
  }

 private:
  const Clock& clock_;
  std::int64_t epoch_;
  mutable std::mutex mutex_;
  Instant until_;
};

/// A server that shares its store with no other has no tenure, and needs none.
[[nodiscard]] inline bool may_act(const std::shared_ptr<Tenure>& tenure) {
  return !tenure || tenure->holds();
}

}  // namespace bailiff
