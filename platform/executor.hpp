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

  /// The same, when there is no other work that could go on beside it.
  virtual void post_alone(std::function<void()> job) { post(std::move(job)); }
};

/// The actors' threads, which other work can share. One of them does all the jobs for as long as it keeps up.
class Pool {
 public:
  virtual ~Pool() = default;

  /// Jobs begin in order, and may overlap. Callable from any thread.
  virtual void post(std::function<void()> job) = 0;

  /// For one job at a time, which has events to wait for. Calls `wait`, unless other jobs are in line; and
  /// `wake`, from any thread, if one comes meanwhile.
  virtual void wait_if_idle(const std::function<void()>& wait, const std::function<void()>& wake) = 0;
};

class ThreadExecutor final : public Executor {
 public:
  ThreadExecutor();
  ~ThreadExecutor() override;

  /// From now on, a job that is alone wakes no thread of its own. The pool's threads must end before this
  /// does.
  void share(Pool& pool) { pool_ = &pool; }

  void post(std::function<void()> job) override;
  void post_alone(std::function<void()> job) override;

  /// Runs what has been posted, and ends the thread. Later jobs are dropped.
  void finish();

 private:
  [[nodiscard]] bool add(std::function<void()> job);
  void work();
  void run_next(std::unique_lock<std::mutex>& lock);

  Pool* pool_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool is_running_ = false;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace bailiff
