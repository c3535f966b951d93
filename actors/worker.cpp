#include "actors/actors.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff {
namespace {

/// Two heartbeats in a row can be late without losing the lease.
constexpr int heartbeats_per_lease = 3;

class WorkerActor final : public Actor<WorkerHandle> {
 public:
  WorkerActor(caf::actor_config& config, const Staff& staff, LeaseHandle lease, Assignment assignment)
      : Actor(config, "worker"),
        environment_(*staff.environment),
        expiry_(staff.expiry),
        lease_(std::move(lease)),
        assignment_(std::move(assignment)) {}

  void on_exit() override {
    stop_.request_stop();
    lease_ = nullptr;
    expiry_ = nullptr;
  }

 private:
  Behavior make_behavior() override {
    start_call();
    await_next_heartbeat();
    return {
        [this](const Alarm&) {
          tell(lease_, Heartbeat{grant().lease_token});
          await_next_heartbeat();
        },
        [this](const StopWork&) { stop_.request_stop(); },
        [this](CallEnded& ended) { report(std::move(ended.outcome)); },
    };
  }

  void start_call() {
    environment_.adapters.at(assignment_.route)
        ->call(assignment_.errand, stop_.get_token(), [self = handle()](std::optional<Outcome> outcome) {
          tell(self, CallEnded{std::move(outcome)});
        });
    assignment_.errand.grant.packet.question = std::string();
  }

  void await_next_heartbeat() {
    tell(expiry_, SetAlarm{handle(), environment_.clock.now().steady + grant().lease / heartbeats_per_lease});
  }

  void report(std::optional<Outcome> outcome) {
    // The runtime binds the reply to its attempt, so that a model never has to echo a hash.
    if (auto* answer = outcome ? std::get_if<Answer>(&*outcome) : nullptr) {
      answer->fingerprint = grant().packet.fingerprint;
      answer->job_id = grant().packet.job_id;
    }
    tell(lease_, Report{grant().lease_token, std::move(outcome)});
    tell(expiry_, SetAlarm{handle()});
    quit();
  }

  const Grant& grant() const { return assignment_.errand.grant; }

  const Environment& environment_;
  ExpiryHandle expiry_;
  LeaseHandle lease_;
  Assignment assignment_;
  std::stop_source stop_;
};

}  // namespace

WorkerHandle spawn_worker(caf::actor_system& system, const Staff& staff, const LeaseHandle& lease,
                          Assignment assignment) {
  return system.spawn<WorkerActor>(staff, lease, std::move(assignment));
}

}  // namespace bailiff
