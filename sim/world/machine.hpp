#pragma once

#include "sim/world/stepped_actors.hpp"
#include "sim/world/wires.hpp"

namespace bailiff::sim {

/// A thread on which each job takes its time.
class SlowThread final : public Executor {
 public:
  /// `takes` is asked as each job begins.
  SlowThread(const World& world, std::function<Millis()> takes) : world_(world), takes_(std::move(takes)) {}

  void post(std::function<void()> job) override;
  void finish_one();
  void drop_all() { queue_.drop_all(); }
  [[nodiscard]] Millis done_at() const { return done_at_; }

 private:
  void start_next();

  const World& world_;
  std::function<Millis()> takes_;
  ManualExecutor queue_;
  Millis done_at_ = Millis::max();
};

/// A machine that runs one process of bailiff's. Whenever that ends, it starts another.
class Machine : public Clock {
 public:
  Machine(World& world, std::string name) : world_(world), name_(std::move(name)) {}
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  [[nodiscard]] Now now() const final;
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Does nothing unless it is down.
  void boot();
  /// Cuts the power, and leaves it down.
  void switch_off();

  /// How many things it could do next. `run` does one, and returns a number that tells which.
  [[nodiscard]] std::size_t runnable() const;
  std::uint64_t run(std::size_t choice);
  /// When it will next have something to do by itself.
  [[nodiscard]] Millis next_time() const;
  void catch_up();

  [[nodiscard]] bool is_up() const { return state_ == State::up; }
  [[nodiscard]] bool is_asleep() const { return is_alive() && world_.now() < asleep_until_; }
  [[nodiscard]] bool has_actor(const std::string& role) const;

  // Each of these is false if it finds nothing to strike.
  bool kill(const Fault& fault, bool loses_power);
  bool stop(const Fault& fault);
  bool freeze(const Fault& fault);
  bool kill_actor(const std::string& role);
  void shift_clock(Millis by);

 protected:
  enum class State { down, up, stopping, dead };

  /// What the machine needs of its process.
  struct Workings {
    SteppedActors* actors = nullptr;
    ManualExecutor* edge = nullptr;
    std::vector<SlowThread*> threads;
  };

  /// Throws StoreError if it cannot.
  virtual Workings start_process() = 0;
  /// From now on the process must change nothing outside, though it may run on for a little.
  virtual void isolate(bool loses_power) = 0;
  virtual void drop_process() = 0;
  virtual void begin_stop() = 0;
  /// Whether a fault has ended the process, just before an actor's step.
  virtual bool dies_before_step() { return false; }
  virtual void finish_job(SlowThread& thread) { thread.finish_one(); }
  /// After it has started, and after each job on a thread.
  virtual void take_stock() {}

  [[nodiscard]] bool is_alive() const { return state_ == State::up || state_ == State::stopping; }
  [[nodiscard]] bool is_running() const { return is_alive() && !is_asleep(); }
  [[nodiscard]] bool is_dead() const { return state_ == State::dead; }
  Note& note(std::string text, Tone tone = Tone::fault);
  [[nodiscard]] static std::string moment_of(const Fault& fault);

  World& world_;

 private:
  void note_outage(std::string how, Tone tone = Tone::fault);
  void crash(bool loses_power, Millis downtime);
  void bury();
  std::uint64_t run_thread(std::size_t choice);

  std::string name_;
  Workings workings_;
  State state_ = State::down;
  Millis downtime_{};
  Millis asleep_until_ = Millis::min();
  Millis booted_at_{};
  Millis wall_shift_{};
  /// The note that lasts until it is up again.
  Note* outage_ = nullptr;
};

}  // namespace bailiff::sim
