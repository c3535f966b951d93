#include "runtime/scheduler.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/policy/unprofiled.hpp>
#include <caf/scheduler/coordinator.hpp>

namespace bailiff {
namespace {

constexpr std::chrono::milliseconds watch_period{2};

/// A job that is no actor.
class Chore final : public caf::resumable, public caf::ref_counted {
 public:
  explicit Chore(std::function<void()> job) : job_(std::move(job)) {}

  resume_result resume(caf::execution_unit* /*unit*/, std::size_t /*most*/) override {
    job_();
    return done;
  }
  void intrusive_ptr_add_ref_impl() override { ref(); }
  void intrusive_ptr_release_impl() override { deref(); }

 private:
  std::function<void()> job_;
};

/// The actors that have mail, and the other jobs, in order. Of the threads that have nothing to do, one
/// watches the queue while it moves, and the rest sleep.
class RunQueue final : public Pool {
 public:
  explicit RunQueue(caf::scheduler::abstract_coordinator* /*scheduler*/) {}

  void post(std::function<void()> job) override { push(new Chore(std::move(job))); }

  void wait_if_idle(const std::function<void()>& wait, const std::function<void()>& wake) override {
    std::unique_lock lock(mutex_);
    if (!jobs_.empty()) return;
    wake_ = &wake;
    lock.unlock();
    wait();
    lock.lock();
    wake_ = nullptr;
  }

  void push(caf::resumable* job) {
    std::unique_lock lock(mutex_);
    jobs_.push_back(job);
    ++pushed_;
    // If another is working too, that one will come for it.
    if (wake_ != nullptr && working_ == 1) (*std::exchange(wake_, nullptr))();
    const bool needs_a_thread = jobs_.size() == 1 && working_ == 0;
    const bool needs_a_watcher = working_ > 0 && !is_watched_;
    std::condition_variable& idle = sleeping_ > 0 ? sleepers_ : watcher_;
    lock.unlock();
    if (needs_a_thread || needs_a_watcher) idle.notify_one();
  }

  caf::resumable* pop(bool was_working) {
    std::unique_lock lock(mutex_);
    if (was_working) --working_;
    if (jobs_.empty()) await_turn(lock);
    ++working_;
    caf::resumable* job = jobs_.front();
    jobs_.pop_front();
    if (!jobs_.empty() && !is_watched_) sleepers_.notify_one();
    return job;
  }

  /// For a thread that is about to end.
  void leave() {
    const std::lock_guard lock(mutex_);
    --working_;
    sleepers_.notify_one();
  }

  std::deque<caf::resumable*> take_all() {
    const std::lock_guard lock(mutex_);
    return std::exchange(jobs_, {});
  }

 private:
  void await_turn(std::unique_lock<std::mutex>& lock) {
    while (jobs_.empty() || working_ > 0) {
      if (!is_watched_ && watch(lock)) return;
      ++sleeping_;
      sleepers_.wait(lock);
      --sleeping_;
    }
  }

  /// True once a job needs this thread, and false once a whole period has brought no job.
  bool watch(std::unique_lock<std::mutex>& lock) {
    is_watched_ = true;
    const auto is_unattended = [this] { return !jobs_.empty() && working_ == 0; };
    bool is_needed = false;
    for (bool moves = true; moves && !is_needed;) {
      const std::uint64_t before = pushed_;
      is_needed = watcher_.wait_for(lock, watch_period, is_unattended) || pushed_ - jobs_.size() < before;
      moves = pushed_ != before;
    }
    is_watched_ = false;
    return is_needed;
  }

  std::mutex mutex_;
  std::condition_variable sleepers_;
  std::condition_variable watcher_;
  std::deque<caf::resumable*> jobs_;
  std::uint64_t pushed_ = 0;
  /// With the one that waits for events, whom `wake_` wakes.
  std::size_t working_ = 0;
  const std::function<void()>* wake_ = nullptr;
  std::size_t sleeping_ = 0;
  bool is_watched_ = false;
};

/// CAF names these members.
struct ThriftyPolicy : caf::policy::unprofiled {
  using coordinator_data = RunQueue;
  struct worker_data {
    explicit worker_data(caf::scheduler::abstract_coordinator* /*scheduler*/) {}
    bool has_worked = false;
  };

  static void central_enqueue(auto* scheduler, caf::resumable* job) { scheduler->data().push(job); }
  static void external_enqueue(auto* worker, caf::resumable* job) { central_enqueue(worker->parent(), job); }
  static void internal_enqueue(auto* worker, caf::resumable* job) { central_enqueue(worker->parent(), job); }
  static void resume_job_later(auto* worker, caf::resumable* job) { central_enqueue(worker->parent(), job); }
  static caf::resumable* dequeue(auto* worker) {
    return worker->parent()->data().pop(std::exchange(worker->data().has_worked, true));
  }
  static void before_shutdown(auto* worker) { worker->parent()->data().leave(); }
  static void foreach_resumable(auto* /*worker*/, auto /*visit*/) {}
  static void foreach_central_resumable(auto* scheduler, auto visit) {
    for (caf::resumable* job : scheduler->data().take_all()) visit(job);
  }
};

class Coordinator final : public caf::scheduler::coordinator<ThriftyPolicy> {
 public:
  using coordinator::coordinator;

 private:
  /// CAF's own is woken whenever an actor ends, to cancel timeouts that ours do not set.
  struct Timer final : caf::detail::thread_safe_actor_clock {
    void cancel_timeouts(caf::abstract_actor* /*actor*/) override {}
  };

  Timer& clock() noexcept override { return timer_; }

  void start() override {
    timer_thread_ = std::thread([this] { timer_.run_dispatch_loop(); });
    coordinator::start();
  }

  void stop() override {
    coordinator::stop();
    timer_.cancel_dispatch_loop();
    timer_thread_.join();
  }

  Timer timer_;
  std::thread timer_thread_;
};

}  // namespace

void use_thrifty_scheduler(caf::actor_system_config& config) {
  // One may be waiting for events, and one for the store.
  config.set("scheduler.max-threads", 2 + std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
  config.module_factories.emplace_back(
      [](caf::actor_system& system) -> caf::actor_system::module* { return new Coordinator(system); });
}

Pool& pool_of(caf::actor_system& system) {
  return dynamic_cast<Coordinator&>(system.scheduler()).data();
}

}  // namespace bailiff
