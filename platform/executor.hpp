#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace bailiff {

/// Where blocking or heavy work runs, so that no actor does it.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Jobs run one at a time, in the order posted. Callable from any thread.
  virtual void post(std::function<void()> job) = 0;
};

class ThreadExecutor final : public Executor {
 public:
  ThreadExecutor();
  ~ThreadExecutor() override;

  void post(std::function<void()> job) override;

  /// Runs what has been posted, and ends the thread. Later jobs are dropped.
  void finish();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> jobs_;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace bailiff
