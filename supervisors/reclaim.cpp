#include <map>

#include "messages/actors/actor.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff {
namespace {

/// A lease actor that dies each time that it is started must not spin a core.
constexpr Millis pause_after_death = 100ms;

class ReclaimSupervisor final : public Actor<ReclaimHandle> {
 public:
  explicit ReclaimSupervisor(caf::actor_config& config) : Actor(config, "reclaim") {}

  void on_exit() override {
    // This also reaches those that the manager has retired, and that still wait for their workers.
    for (const auto& [id, watch] : leases_) kill(watch.lease);
    leases_.clear();
    workers_.clear();
  }

 private:
  Behavior make_behavior() override {
    set_down_handler([this](caf::down_msg& down) {
      ended(down.source.id(), static_cast<bool>(down.reason));
      quit_if_drained();
    });
    return {
        [this](const WatchLease& watch) {
          leases_.emplace(watch.lease.id(), watch);
          monitor(watch.lease);
        },
        [this](const WatchWorker& watch) {
          workers_.emplace(watch.worker.id(), watch);
          monitor(watch.worker);
        },
        [this](const LostWithNode& lost) {
          for (const auto& [id, watch] : leases_) {
            if (const auto attempt = lost.attempts.find(watch.key); attempt != lost.attempts.end())
              tell(watch.lease, NodeLost{attempt->second});
          }
        },
        [this](const Drain&) {
          draining_ = true;
          quit_if_drained();
        },
    };
  }

  void ended(caf::actor_id id, bool died) {
    if (const auto worker = workers_.extract(id); worker && died) tell(worker.mapped().lease, WorkerDied{});
    const auto lease = leases_.extract(id);
    if (!lease) return;
    const Vacated news{lease.mapped().key, id};
    if (died) return tell_later(lease.mapped().manager, pause_after_death, news);
    if (lease.mapped().report_any_end) tell(lease.mapped().manager, news);
  }

  void quit_if_drained() {
    if (draining_ && leases_.empty() && workers_.empty()) quit();
  }

  std::map<caf::actor_id, WatchLease> leases_;
  std::map<caf::actor_id, WatchWorker> workers_;
  bool draining_ = false;
};

}  // namespace

ReclaimHandle spawn_reclaim(caf::actor_system& system) {
  return system.spawn<ReclaimSupervisor>();
}

}  // namespace bailiff
