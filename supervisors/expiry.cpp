#include <map>

#include "messages/actors/actor.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff {
namespace {

/// A stall shows only as a late tick, so while anything is due we tick at least this often.
constexpr Millis longest_tick = 500ms;
constexpr Millis shortest_stall = 1s;

class ExpirySupervisor final : public Actor<ExpiryHandle> {
 public:
  ExpirySupervisor(caf::actor_config& config, const Clock* clock) : Actor(config, "expiry"), clock_(*clock) {}

  void on_exit() override { alarms_.clear(); }

 private:
  Behavior make_behavior() override {
    return {
        [this](const SetAlarm& request) {
          set(request);
          schedule_tick();
        },
        [this](const Tick& tick) {
          if (tick.generation != generation_) return;
          ring();
          schedule_tick();
        },
    };
  }

  void set(const SetAlarm& request) {
    const caf::actor_id owner = request.owner.id();
    if (const auto old = due_.extract(owner)) alarms_.erase({old.mapped(), owner});
    if (!request.at) return;
    due_.emplace(owner, *request.at);
    alarms_.emplace(std::pair(*request.at, owner), request.owner);
  }

  void ring() {
    const Instant now = clock_.now().steady;
    const Millis late = now - std::exchange(next_tick_, std::nullopt).value_or(now);
    const Millis stall = late >= shortest_stall ? late : 0ms;
    while (!alarms_.empty() && (stall > 0ms || alarms_.begin()->first.first <= now)) {
      const auto alarm = alarms_.extract(alarms_.begin());
      due_.erase(alarm.key().second);
      tell(alarm.mapped(), Alarm{stall});
    }
  }

  // A delayed message cannot be cancelled, so one that has been overtaken is known by its generation.
  void schedule_tick() {
    if (alarms_.empty()) return;
    const Instant now = clock_.now().steady;
    const Instant wanted = std::clamp(alarms_.begin()->first.first, now, now + longest_tick);
    if (next_tick_ && *next_tick_ <= wanted) return;
    next_tick_ = wanted;
    tell_later(handle(), wanted - now, Tick{++generation_});
  }

  const Clock& clock_;
  std::map<std::pair<Instant, caf::actor_id>, AlarmOwner> alarms_;
  std::map<caf::actor_id, Instant> due_;
  std::optional<Instant> next_tick_;
  std::uint64_t generation_ = 0;
};

}  // namespace

ExpiryHandle spawn_expiry(caf::actor_system& system, const Clock& clock) {
  return system.spawn<ExpirySupervisor>(&clock);
}

}  // namespace bailiff
