#pragma once

#include "api/api.hpp"
#include "sim/world/database.hpp"
#include "sim/world/machine.hpp"

namespace bailiff::sim {

/// One machine that runs `bailiff serve`: the production operations, actors and store, on a simulated disk or
/// a shared database.
class Server final : public Machine, public FaultInjector {
 public:
  /// Gets nothing if the connection is refused or breaks.
  using Respond = std::function<void(std::optional<api::Response>)>;
  /// Carries out a fault that strikes at one of this server's points.
  using Happen = std::function<void(const Fault&, Server*)>;

  struct Message {
    /// The token's secret; empty for the command line on the data folder.
    std::string secret;
    std::string operation;
    json::Value body;
    HangUp hang_up;
  };

  /// Without a `database`, it has a disk of its own.
  Server(World& world, std::string name, Wires& wires, Database* database, Happen happen);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override;

  bool fails_at(const std::string& point) override;

  void receive(Message message, Respond respond);
  void notice_hang_up();

  /// False if the fault finds nothing to strike.
  bool suffer(const Fault& fault);

  /// After `switch_off`. It starts a process that only reads, so that what it shows is what was durable.
  void boot_for_survey();

  /// It believes that it may act on the store.
  [[nodiscard]] bool is_active() const;
  /// It is away, or has a call of a route or a consumer under way.
  [[nodiscard]] bool is_busy() const;
  /// Whether a consumer is still at work on this receipt, or may yet be called for it.
  [[nodiscard]] bool is_delivering(const std::string& receipt_id) const;

 private:
  struct Process;

  Workings start_process() override;
  void isolate(bool loses_power) override;
  void drop_process() override;
  void begin_stop() override;
  bool dies_before_step() override;
  void finish_job(SlowThread& thread) override;
  void take_stock() override;

  Millis time_for_store_job();
  void check_right_to_call();

  Wires& wires_;
  Database* database_;
  Happen happen_;
  std::unique_ptr<Drive> drive_;
  std::unique_ptr<Process> process_;
  Dispatch dispatch_ = Dispatch::all;
};

}  // namespace bailiff::sim
