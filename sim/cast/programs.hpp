#pragma once

#include <map>
#include <memory>

#include "platform/http.hpp"
#include "platform/processes.hpp"
#include "sim/world/world.hpp"

// What the server calls: the programs behind its routes and its consumers.

namespace bailiff::sim {

/// Children that take their time, obey a stop or a timeout after a moment, and die with the server.
class Programs : public Processes, public Http {
 public:
  explicit Programs(World& world) : world_(world) {}

  void kill_all() { std::exchange(running_, {}).clear(); }
  [[nodiscard]] bool is_busy() const { return !running_.empty(); }
  [[nodiscard]] bool is_running(std::string_view task) const;

 protected:
  struct Script {
    /// What it is at work on.
    std::string task;
    /// None if it hangs.
    std::optional<Millis> takes;
    Millis timeout{};
    /// If it gets that far.
    std::function<void()> finish;
    /// If it is stopped or timed out first.
    std::function<void(bool timed_out)> break_off;
  };

  void start(Script script, const std::stop_token& stop);

  World& world_;

 private:
  struct Child;

  void end_after(Millis delay, const std::weak_ptr<Child>& child, std::function<void(const Script&)> end);

  std::map<std::uint64_t, std::shared_ptr<Child>> running_;
  std::uint64_t started_ = 0;
};

class Receivers final : public Programs {
 public:
  using Programs::Programs;

  /// Its task is the receipt's id.
  void run(ProcessSpec spec, std::stop_token stop, Processes::Done done) override;
  void send(HttpRequest request, std::stop_token stop, Http::Done done) override;
};

/// Records that `consumer` has carried out the effect of `receipt`, a reply that names its source.
void apply_effect(World& world, const std::string& consumer, const json::Value& receipt, bool is_idempotent);

}  // namespace bailiff::sim
