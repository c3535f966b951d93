#pragma once

#include <memory>

#include "platform/executor.hpp"

namespace boost::asio {
class io_context;
}

namespace bailiff::api {

/// Reads and writes all connections, and handles small calls, one at a time.
class EventLoop final : public Executor {
 public:
  /// On a thread of its own.
  EventLoop();
  /// As one of the pool's jobs, so that a call goes to the actors and back without waking a thread.
  explicit EventLoop(Pool& pool);
  ~EventLoop() override;

  void post(std::function<void()> job) override;

  /// Runs `job` on the loop, and waits for it. Not for a job of the loop's.
  void run_and_wait(const std::function<void()>& job);

  /// Returns once its last job has ended. What is posted later is dropped.
  void stop();

  [[nodiscard]] boost::asio::io_context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::api
