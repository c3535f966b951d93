#pragma once

#include "sim/world/network.hpp"

namespace bailiff::sim {

/// The server did not answer the simulator's own call.
struct NoAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A scenario's machines and network, which take their steps and suffer their faults as its seed chooses.
/// It throws if the run cannot go on.
class Stage {
 public:
  /// Carries out a fault of a client. False if that finds nothing to strike.
  using Suffer = std::function<bool(const Fault&)>;

  Stage(const Scenario& scenario, Suffer clients_suffer);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  void run_until(Millis time);

  /// Makes calls that take no network, and are in no history.
  [[nodiscard]] Ask asker() { return std::bind_front(&Stage::ask, this); }

  /// Ends the story, cuts the power, and reads back what is left.
  [[nodiscard]] Survey survey();

  void trace(std::uint64_t fact) { trace_ = Dice::scrambled(trace_ + fact + 1); }

  [[nodiscard]] std::uint64_t trace() const { return trace_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

  World world;
  Deployment deployment{world, std::bind_front(&Stage::happen, this)};
  Network network{world, deployment};

 private:
  void happen(const Fault& fault, Server* at);
  json::Value ask(std::string_view operation, json::Object body);
  /// Does one of the things that could happen now, or else lets time pass, to `limit` at most.
  void step(Millis limit);
  void move_to(Millis time);

  Suffer clients_suffer_;
  std::int64_t steps_ = 0;
  std::int64_t rested_at_ = 0;
  std::uint64_t trace_ = 0;
};

}  // namespace bailiff::sim
