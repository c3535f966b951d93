#pragma once

#include "sim/world/machine.hpp"

namespace bailiff::sim {

/// One machine that runs `bailiff node`: the production node, worker actors and adapters.
class Node final : public Machine, private FaultInjector {
 public:
  Node(World& world, Wires& wires, const NodePlan& plan);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() override;

  /// It is away, or has a call under way.
  [[nodiscard]] bool is_busy() const;

 private:
  struct Process;

  Workings start_process() override;
  void isolate(bool loses_power) override;
  void drop_process() override;
  void begin_stop() override;
  bool fails_at(const std::string& /*point*/) override { return is_dead(); }

  Wires& wires_;
  const NodePlan& plan_;
  std::unique_ptr<Process> process_;
};

}  // namespace bailiff::sim
