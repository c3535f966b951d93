#include "api/event_loop.hpp"

#include <future>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "platform/log.hpp"

namespace bailiff::api {

struct EventLoop::Parts {
  void run() {
    pthread_setname_np(pthread_self(), "loop");
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception& error) {
        log::error("a call was dropped: {}", error.what());
      }
    }
  }

  boost::asio::io_context context{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work = make_work_guard(context);
  std::thread thread{[this] { run(); }};
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {}

EventLoop::~EventLoop() {
  stop();
}

void EventLoop::post(std::function<void()> job) {
  boost::asio::post(parts_->context, std::move(job));
}

void EventLoop::run_and_wait(const std::function<void()>& job) {
  const auto task = std::make_shared<std::packaged_task<void()>>(job);
  auto ended = task->get_future();
  post([task] { (*task)(); });
  ended.get();
}

void EventLoop::stop() {
  parts_->context.stop();
  if (parts_->thread.joinable()) parts_->thread.join();
}

boost::asio::io_context& EventLoop::context() {
  return parts_->context;
}

}  // namespace bailiff::api
