#pragma once

#include "adapters/adapter.hpp"
#include "sim/cast/conduct.hpp"
#include "sim/cast/programs.hpp"

namespace bailiff::sim {

/// What stands behind the routes: commands, providers of models, and services.
class Reviewers final : public Programs {
 public:
  using Programs::Programs;
  void run(ProcessSpec spec, std::stop_token stop, Processes::Done done) override;
  void send(HttpRequest request, std::stop_token stop, Http::Done done) override;

  /// A prompt does not say which handoff it is about, so this wraps the models' adapters to overhear that.
  void overhear(const std::vector<Route>& routes, std::vector<std::unique_ptr<Adapter>>& adapters);

  /// What the routes need in their environment.
  [[nodiscard]] static Variables variables() { return {{signing_variable, "whsec_c2ltdWxhdGVk"}}; }

 private:
  void send_about_batches(const RoutePlan& plan, const HttpRequest& request, const std::stop_token& stop,
                          const Http::Done& done);

  /// By attempt, until its request arrives.
  std::map<std::string, json::Value> packets_;
};

}  // namespace bailiff::sim
