#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "json/write.hpp"
#include "messages/actors/actor.hpp"
#include "rules/reviews/digest.hpp"
#include "rules/reviews/inbox.hpp"

namespace bailiff {
namespace {

struct WaitingPage {
  rules::Digest::Waiting waiting;
  std::optional<HandoffKey> resume_after;
};

WaitingPage read_waiting(Store& store, const std::string& route, HandoffKey after) {
  const Listed listed = store.list(rules::with_people({}, after));
  WaitingPage page{.resume_after = listed.resume_after};
  for (const HandoffKey key : listed.keys) {
    damage_in([&] {
      const Handoff handoff = store.handoff(key);
      if (handoff.attempts.back().provenance.route == route)
        page.waiting.emplace(handoff.attempts.back().id, rules::review_id_of(handoff));
    });
  }
  return page;
}

/// It stores nothing, so after a restart it tells once more of all that waits.
class NotifierActor final : public Actor<CourierHandle> {
 public:
  NotifierActor(caf::actor_config& config, const Staff& staff, const Notice* notice, const Outlet* outlet)
      : Actor(config, "notifier"),
        environment_(*staff.environment),
        expiry_(staff.expiry),
        tenure_(staff.tenure),
        route_(notice->route),
        outlet_(*outlet),
        store_(this, staff.persistence),
        digest_(*notice) {}

  void on_exit() override {
    stop_.request_stop();
    store_.close();
    expiry_ = nullptr;
  }

 private:
  Behavior make_behavior() override {
    digest_.stir(now().steady);
    advance();
    return {
        [this](const News&) {
          digest_.stir(now().steady);
          advance();
        },
        [this](const Alarm&) {
          alarm_.reset();
          advance();
        },
        [this](const DeliveryEnded& ended) {
          const bool has_arrived = ended.outcome.end == DeliveryEnd::succeeded;
          if (!has_arrived)
            log::write(log::Level::warn, "a notice failed, and will be sent again. " + ended.outcome.detail,
                       {{"route", route_}});
          if (has_arrived) unarrived_.clear();
          digest_.note_sent(has_arrived, now().steady);
          advance();
        },
        [this](const Stop&) { quit(); },
    };
  }

  void advance() {
    if (seen_) return;
    const auto next = digest_.next_look();
    if (next && *next <= now().steady) {
      digest_.begin_look();
      seen_.emplace();
      return look(0);
    }
    if (std::exchange(alarm_, next) != next) tell(expiry_, SetAlarm{handle(), next});
  }

  void look(HandoffKey after) {
    store_.read([route = route_, after](Store& store) { return read_waiting(store, route, after); },
                [this](Expected<WaitingPage> page) {
                  if (!page) {
                    seen_.reset();
                    digest_.stir(now().steady);
                    return advance();
                  }
                  seen_.value().merge(page->waiting);
                  page->resume_after ? look(*page->resume_after) : conclude();
                });
  }

  void conclude() {
    const auto notice = digest_.end_look(std::exchange(seen_, std::nullopt).value(), now().steady);
    if (notice && may_act(tenure_)) {
      if (std::exchange(unarrived_, *notice) != *notice) id_ = "n_" + environment_.random.hex(32);
      outlet_.deliver(
          id_, json::write(*notice), now().wall, stop_.get_token(),
          [self = handle()](DeliveryOutcome outcome) { tell(self, DeliveryEnded{{}, std::move(outcome)}); });
    }
    advance();
  }

  Now now() const { return environment_.clock.now(); }

  const Environment& environment_;
  ExpiryHandle expiry_;
  std::shared_ptr<Tenure> tenure_;
  std::string route_;
  const Outlet& outlet_;
  StoreClient store_;
  std::stop_source stop_;
  rules::Digest digest_;
  /// While it is looking.
  std::optional<rules::Digest::Waiting> seen_;
  std::optional<Instant> alarm_;
  /// The same notice is sent again under the same id, so that its receiver knows a repeat.
  json::Object unarrived_;
  std::string id_;
};

}  // namespace

CourierHandle spawn_notifier(caf::actor_system& system, const Staff& staff, const Notice& notice,
                             const Outlet& outlet) {
  return system.spawn<NotifierActor>(staff, &notice, &outlet);
}

}  // namespace bailiff
