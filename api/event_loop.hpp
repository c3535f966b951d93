#pragma once

#include <memory>

#include "platform/executor.hpp"

namespace boost::asio {
class io_context;
}

namespace bailiff::api {

/// The one thread on which all connections are read and written, and on which small calls are handled.
class EventLoop final : public Executor {
 public:
  EventLoop();
  ~EventLoop() override;

  void post(std::function<void()> job) override;

  /// Runs `job` on the loop, and waits for it. Not for the loop's own thread.
  void run_and_wait(const std::function<void()>& job);

  /// Ends the thread. What is posted later is dropped.
  void stop();

  [[nodiscard]] boost::asio::io_context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::api
