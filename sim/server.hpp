#pragma once

#include <functional>
#include <memory>

#include "api/api.hpp"
#include "sim/cast/programs.hpp"
#include "sim/disk.hpp"
#include "sim/world.hpp"

namespace bailiff::sim {

/// One machine that runs `bailiff serve`: the production operations, actors and store, on a simulated disk.
/// Whenever its process ends, it starts another.
class Server final : public Clock, public FaultInjector {
 public:
  /// Gets nothing if the connection is refused or breaks.
  using Respond = std::function<void(std::optional<api::Response>)>;

  struct Message {
    /// The token's secret; empty for the command line on the data folder.
    std::string secret;
    std::string operation;
    json::Value body;
    HangUp hang_up;
  };

  /// `happen` carries out a fault that strikes at a point.
  Server(World& world, std::function<void(const Fault&)> happen);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override;

  [[nodiscard]] Now now() const override;
  bool fails_at(const std::string& point) override;

  void receive(Message message, Respond respond);
  void notice_hang_up();

  /// How many things it could do next. `run` does one, and returns a number that tells which.
  [[nodiscard]] std::size_t runnable() const;
  std::uint64_t run(std::size_t choice);
  /// When it will next have something to do by itself.
  [[nodiscard]] Millis next_time() const;
  void catch_up();

  /// False if the fault finds nothing to strike.
  bool suffer(const Fault& fault);

  /// Cuts the power, and starts a process that only reads, so that what it shows is what was durable.
  void restart_for_survey();

  /// It is away, or has a call of a route or a consumer under way.
  [[nodiscard]] bool is_busy() const;
  /// Whether a consumer is still at work on this receipt.
  [[nodiscard]] bool is_delivering(const std::string& receipt_id) const;

 private:
  struct Process;
  enum class State { down, up, stopping, dead };

  void boot();
  void crash(bool loses_power, Millis downtime);
  void bury();
  bool kill_actor(const std::string& role);
  bool disk_fails(Disk::Access access);
  void note_commits();
  Note& note(std::string text, Tone tone = Tone::fault);
  [[nodiscard]] bool is_running() const;

  World& world_;
  std::function<void(const Fault&)> happen_;
  Disk disk_;
  std::unique_ptr<Process> process_;
  State state_ = State::down;
  Dispatch dispatch_ = Dispatch::all;
  Millis downtime_{};
  Millis asleep_until_ = Millis::min();
  Millis full_until_ = Millis::min();
  Millis booted_at_{};
  Millis wall_shift_{};
  std::int64_t noted_sequence_ = 0;
  /// The note that lasts until it is up again.
  Note* outage_ = nullptr;
};

}  // namespace bailiff::sim
