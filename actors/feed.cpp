#include "actors/actors.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff {
namespace {

class FeedActor final : public Actor<FeedHandle> {
 public:
  FeedActor(caf::actor_config& config, const Staff& staff)
      : Actor(config, "feed"), clock_(staff.environment->clock), expiry_(staff.expiry) {}

  void on_exit() override {
    waiters_.clear();
    expiry_ = nullptr;
  }

 private:
  /// The journal, events of any type, or those of one.
  using Topic = std::optional<std::string>;

  Behavior make_behavior() override {
    return {
        [this](AwaitNews& call) {
          // The commit may have come between the caller's read and this call.
          if (latest_[call.event_type] > call.seen) return call.respond(true);
          waiters_[call.event_type].emplace(call.until, std::move(call.respond));
          end_overdue();
        },
        [this](const News& news) {
          wake(std::nullopt, news);
          if (!news.event_types.empty()) wake("", news);
          for (const auto& type : news.event_types) wake(type, news);
        },
        [this](const Alarm&) {
          alarm_.reset();
          end_overdue();
        },
        [this](const EndWaits& request) {
          waits_are_over_ = waits_are_over_ || !request.only_abandoned;
          for (auto& [topic, waiting] : waiters_)
            std::erase_if(waiting, [](const auto& waiter) { return waiter.second.is_abandoned(); });
          end_overdue();
        },
    };
  }

  void wake(const Topic& topic, const News& news) {
    latest_[topic] = news.journal_sequence;
    const auto woken = waiters_.extract(topic);
    if (!woken) return;
    for (const auto& [until, respond] : woken.mapped()) respond(true);
  }

  void end_overdue() {
    const Instant now = clock_.now().steady;
    std::optional<Instant> next;
    for (auto& [topic, waiting] : waiters_) {
      while (!waiting.empty() && (waits_are_over_ || waiting.begin()->first <= now))
        waiting.extract(waiting.begin()).mapped()(false);
      if (!waiting.empty()) next = earlier(next, waiting.begin()->first);
    }
    if (std::exchange(alarm_, next) != next) tell(expiry_, SetAlarm{handle(), next});
  }

  const Clock& clock_;
  ExpiryHandle expiry_;
  std::map<Topic, std::int64_t> latest_;
  std::map<Topic, std::multimap<Instant, Responder<bool>>> waiters_;
  std::optional<Instant> alarm_;
  bool waits_are_over_ = false;
};

}  // namespace

FeedHandle spawn_feed(caf::actor_system& system, const Staff& staff) {
  return system.spawn<FeedActor>(staff);
}

}  // namespace bailiff
