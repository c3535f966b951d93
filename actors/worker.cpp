#include "actors/actors.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff {
namespace {

/// Two heartbeats in a row can be late without losing the lease.
constexpr int heartbeats_per_lease = 3;

class WorkerActor final : public Actor<WorkerHandle> {
 public:
  WorkerActor(caf::actor_config& config, Assignment assignment)
      : Actor(config, "worker"), assignment_(std::move(assignment)) {}

  void on_exit() override {
    stop_.request_stop();
    assignment_.owner = nullptr;
    assignment_.expiry = nullptr;
  }

 private:
  Behavior make_behavior() override {
    if (may_act(assignment_.tenure)) start_call();
    await_next_heartbeat();
    return {
        [this](const Alarm&) {
          tell(assignment_.owner, Heartbeat{grant().lease_token});
          await_next_heartbeat();
        },
        [this](const StopWork&) { stop_.request_stop(); },
        [this](CallEnded& ended) { report(std::move(ended.outcome)); },
    };
  }

  void start_call() {
    auto ended = [self = handle(), witness = assignment_.witness, fingerprint = grant().packet.fingerprint,
                  job_id = grant().packet.job_id](std::optional<Outcome> outcome) {
      // The runtime binds the reply to its attempt, so that a model never has to echo a hash.
      if (auto* answer = outcome ? std::get_if<Answer>(&*outcome) : nullptr) {
        answer->fingerprint = fingerprint;
        answer->job_id = job_id;
      }
      if (outcome && witness) witness(*outcome);
      tell(self, CallEnded{std::move(outcome)});
    };
    assignment_.adapter->call(assignment_.errand, stop_.get_token(), std::move(ended));
    assignment_.errand.grant.packet.question = std::string();
  }

  void await_next_heartbeat() {
    tell(assignment_.expiry,
         SetAlarm{handle(), assignment_.clock->now().steady + grant().lease / heartbeats_per_lease});
  }

  void report(std::optional<Outcome> outcome) {
    tell(assignment_.owner, Report{grant().lease_token, std::move(outcome)});
    tell(assignment_.expiry, SetAlarm{handle()});
    quit();
  }

  const Grant& grant() const { return assignment_.errand.grant; }

  Assignment assignment_;
  std::stop_source stop_;
};

}  // namespace

WorkerHandle spawn_worker(caf::actor_system& system, Assignment assignment) {
  return system.spawn<WorkerActor>(std::move(assignment));
}

}  // namespace bailiff
