#pragma once

#include "adapters/adapter.hpp"

namespace bailiff {

/// What a child gets of our environment: PATH, the locale, and the variables in `names`.
[[nodiscard]] Variables passed_on(const Variables& ours, const std::vector<std::string>& names);

/// Runs a program with the packet on its stdin, and takes its stdout as the reply.
class CommandAdapter final : public Adapter {
 public:
  CommandAdapter(Route route, Processes& processes, const Variables& variables);

  void call(const Packet& packet, std::stop_token stop, Done done) const override;

 private:
  [[nodiscard]] Outcome outcome_of(ProcessResult result) const;
  [[nodiscard]] std::string without_secrets(std::string text) const;

  Route route_;
  Processes& processes_;
  Variables variables_;
};

}  // namespace bailiff
