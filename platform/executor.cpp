#include "platform/executor.hpp"

#include "platform/log.hpp"

namespace bailiff {

ThreadExecutor::ThreadExecutor() : thread_([this] { work(); }) {}

ThreadExecutor::~ThreadExecutor() {
  finish();
}

void ThreadExecutor::post(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    if (finishing_) return;
    jobs_.push_back(std::move(job));
  }
  posted_.notify_one();
}

void ThreadExecutor::finish() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  posted_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void ThreadExecutor::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return finishing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    try {
      job();
    } catch (const std::exception& error) {
      log::error("a job was dropped: {}", error.what());
    }
  }
}

}  // namespace bailiff
