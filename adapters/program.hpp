#pragma once

#include "adapters/adapter.hpp"

namespace bailiff {

/// What a child gets of our environment: PATH, the locale, and the variables in `names`.
[[nodiscard]] Variables passed_on(const Variables& ours, const std::vector<std::string>& names);

/// The program behind a route, and what every adapter that runs one has in common.
class Program {
 public:
  Program(Route route, Processes& processes, const Variables& variables);

  /// The route's command, with its environment and its limits.
  [[nodiscard]] ProcessSpec spec() const;

  /// What it wrote to stderr reaches `done` without the secrets that it was given.
  void run(ProcessSpec spec, std::stop_token stop, Processes::Done done) const;

  /// Why a run that did not exit with 0 brought no answer. Its output is not looked at.
  [[nodiscard]] Failure failure_of(const ProcessResult& result) const;

  /// Whether the program is there, and may be run.
  [[nodiscard]] Checkup look() const;

  [[nodiscard]] const Route& route() const { return route_; }

 private:
  Route route_;
  Processes& processes_;
  Variables variables_;
};

}  // namespace bailiff
