#pragma once

#include <string>
#include <vector>

#include "persistence/store.hpp"
#include "platform/executor.hpp"
#include "platform/http.hpp"
#include "platform/processes.hpp"

// Named moments at which a fault can be injected, into a real server or a simulated one. They are wrappers
// around the seams, so the actors know nothing of them, and a server with no faults does not have them.

namespace bailiff {

struct FaultPoint {
  std::string name;
  /// When it is reached.
  std::string moment;
};

[[nodiscard]] const std::vector<FaultPoint>& fault_points();

class FaultInjector {
 public:
  virtual ~FaultInjector() = default;

  /// Whether the step at this point is to fail. It may also block, or end the process.
  virtual bool fails_at(const std::string& point) = 0;
};

/// A failure before a commit refuses its whole batch. One after it leaves the outcome unknown. So with a
/// filing.
class StoreWithFaults final : public Store {
 public:
  template <class... Arguments>
  explicit StoreWithFaults(FaultInjector& injector, Arguments... arguments)
      : Store(std::move(arguments)...), injector_(injector) {}

  std::vector<CommitStatus> commit(std::span<Transaction> batch) override;
  bool file() override;

 private:
  FaultInjector& injector_;
};

/// The calls of the routes, or those of the consumers. A failure before a call means that it never began. One
/// after it loses what the call brought back.
class CallsWithFaults final : public Processes, public Http {
 public:
  /// `party` is "route" or "consumer". The injector is asked on `executor`, as it may block.
  CallsWithFaults(FaultInjector& injector, Executor& executor, const std::string& party, Processes& processes,
                  Http& http);

  void run(ProcessSpec spec, std::stop_token stop, Processes::Done done) override;
  void send(HttpRequest request, std::stop_token stop, Http::Done done) override;

 private:
  template <class Ended>
  void pass(std::function<void(std::function<void(Ended)>)> call, Ended never_began, Ended lost,
            std::function<void(Ended)> done);

  FaultInjector& injector_;
  Executor& executor_;
  std::string before_;
  std::string after_;
  Processes& processes_;
  Http& http_;
};

}  // namespace bailiff
