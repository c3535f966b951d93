#include "api/event_loop.hpp"

#include <future>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "platform/log.hpp"

namespace bailiff::api {

struct EventLoop::Parts {
  using Ending = std::shared_ptr<std::promise<void>>;

  /// False once the loop has been stopped.
  bool survives(const auto& run) {
    try {
      run();
    } catch (const std::exception& error) {
      log::error("a call was dropped: {}", error.what());
    }
    return !context.stopped();
  }

  void take_turn(Pool& pool, Ending ending) {
    pool.post([this, &pool, ending = std::move(ending)]() mutable {
      pool.wait_if_idle([this] { survives([this] { context.run_one(); }); },
                        [this] { boost::asio::post(context, [] {}); });
      survives([this] { context.poll(); }) ? take_turn(pool, std::move(ending)) : ending->set_value();
    });
  }

  boost::asio::io_context context{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work = make_work_guard(context);
  std::future<void> ended;
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {
  parts_->ended = std::async(std::launch::async, [&parts = *parts_] {
    while (parts.survives([&] { parts.context.run(); })) {
    }
  });
}

EventLoop::EventLoop(Pool& pool) : parts_(std::make_unique<Parts>()) {
  auto ending = std::make_shared<std::promise<void>>();
  parts_->ended = ending->get_future();
  parts_->take_turn(pool, std::move(ending));
}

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
  parts_->ended.wait();
}

boost::asio::io_context& EventLoop::context() {
  return parts_->context;
}

}  // namespace bailiff::api
