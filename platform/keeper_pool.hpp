#pragma once

#include <mutex>
#include <vector>

#include <sys/types.h>

#include "platform/descriptor.hpp"
#include "platform/keeper.hpp"

namespace bailiff {

/// The keepers that are between calls. To fork a large process costs more than a short call does, so one that
/// has just ended a call takes the next. Callable from any thread.
class KeeperPool {
 public:
  struct Member {
    pid_t pid = -1;
    Descriptor socket;
  };

  /// Returns the keeper that has taken them. Every signal must be blocked. It throws std::system_error if
  /// none can be had.
  [[nodiscard]] Member give(KeeperOrders orders, const KeeperOrders::Descriptors& descriptors);
  /// Waits until its call is over, and all that the child started has gone.
  void take_back(Member keeper);
  void dismiss_all();

 private:
  std::mutex mutex_;
  std::vector<Member> idle_;
};

}  // namespace bailiff
