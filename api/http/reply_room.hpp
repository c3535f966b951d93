#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "api/bulk.hpp"
#include "platform/executor.hpp"

namespace bailiff::api {

/// Bounds the memory of replies: how many large ones are being made, and how much waits to be sent.
/// Callable from any thread.
class ReplyRoom {
 public:
  /// Its bytes count as unsent for as long as it lives.
  using Hold = std::shared_ptr<void>;

  /// Runs `start` when few enough replies of this bulk are being made: at once, or else later on `executor`,
  /// and it is told which. False, with nothing done, if `most_queued` calls are in line already.
  [[nodiscard]] bool take_turn(Bulk bulk, std::size_t most_queued, Executor& executor,
                               std::function<void(bool was_queued)> start);
  /// Once for each call that was started.
  void end_turn(Bulk bulk);

  /// Whether a read may be answered with so many bytes. A small reply always may, and so may the only one.
  [[nodiscard]] bool fits(std::size_t bytes) const;
  /// Whether to refuse a write whose reply may be large. Once it is made, its reply cannot be refused.
  [[nodiscard]] bool is_full() const;

  [[nodiscard]] Hold hold(std::size_t bytes);

 private:
  struct Lane {
    std::size_t running = 0;
    std::deque<std::pair<Executor*, std::function<void(bool)>>> queued;
  };

  std::mutex mutex_;
  std::map<Bulk, Lane> lanes_;
  /// Shared, as a connection's last write may outlive the server.
  std::shared_ptr<std::atomic<std::size_t>> unsent_bytes_ = std::make_shared<std::atomic<std::size_t>>(0);
};

}  // namespace bailiff::api
