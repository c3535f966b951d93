#pragma once

#include "adapters/program.hpp"

namespace bailiff {

/// Runs a program with the packet on its stdin, and takes its stdout as the reply.
class CommandAdapter final : public Adapter {
 public:
  CommandAdapter(Route route, Processes& processes, const Variables& variables)
      : program_(std::move(route), processes, variables) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override;
  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& terms) const override;
  void examine(Examined examined) const override { examined(program_.look()); }

 private:
  Program program_;
};

}  // namespace bailiff
