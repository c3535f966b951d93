#include "platform/executor.hpp"

#include "platform/log.hpp"

namespace bailiff {

ThreadExecutor::ThreadExecutor() : thread_([this] { work(); }) {}

ThreadExecutor::~ThreadExecutor() {
  finish();
}

bool ThreadExecutor::add(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  if (finishing_) return false;
  jobs_.push_back(std::move(job));
  return true;
}

void ThreadExecutor::post(std::function<void()> job) {
  if (add(std::move(job))) changed_.notify_one();
}

void ThreadExecutor::post_alone(std::function<void()> job) {
  if (pool_ == nullptr) return post(std::move(job));
  if (!add(std::move(job))) return;
  pool_->post([this] {
    std::unique_lock lock(mutex_);
    // Whoever is running a job sees to the next.
    if (is_running_ || jobs_.empty()) return;
    run_next(lock);
    if (finishing_ || !jobs_.empty()) changed_.notify_one();
  });
}

void ThreadExecutor::finish() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void ThreadExecutor::work() {
  for (std::unique_lock lock(mutex_);; run_next(lock)) {
    changed_.wait(lock, [this] { return !is_running_ && (finishing_ || !jobs_.empty()); });
    if (jobs_.empty()) return;
  }
}

void ThreadExecutor::run_next(std::unique_lock<std::mutex>& lock) {
  auto job = std::move(jobs_.front());
  jobs_.pop_front();
  is_running_ = true;
  lock.unlock();
  try {
    job();
  } catch (const std::exception& error) {
    log::error("a job was dropped: {}", error.what());
  }
  job = nullptr;
  lock.lock();
  is_running_ = false;
}

}  // namespace bailiff
