#include <deque>

#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "json/write.hpp"
#include "messages/actors/actor.hpp"
#include "messages/views.hpp"
#include "rules/effects/effects.hpp"

namespace bailiff {
namespace {

constexpr std::int64_t page_size = 256;
constexpr Millis first_backoff = 250ms;
constexpr Millis longest_backoff = 30s;

/// New deliveries go out at once. Those that have failed take turns behind one backoff, so that neither a
/// consumer that is down nor one delivery that it always refuses causes a storm or holds up the rest.
class CourierActor final : public Actor<CourierHandle> {
 public:
  CourierActor(caf::actor_config& config, const Staff& staff, const Outlet* outlet)
      : Actor(config, "courier"),
        environment_(*staff.environment),
        expiry_(staff.expiry),
        tenure_(staff.tenure),
        outlet_(*outlet),
        consumer_(outlet->consumer()),
        store_(this, staff.persistence) {}

  void on_exit() override {
    stop_.request_stop();
    store_.close();
    expiry_ = nullptr;
  }

 private:
  Behavior make_behavior() override {
    advance();
    return {
        [this](const News& news) {
          if (!news.owed.contains(consumer_.name)) return;
          may_be_more_ = true;
          advance();
        },
        [this](const Alarm&) { advance(); },
        [this](const DeliveryEnded& ended) { record(ended); },
        [this](const Stop& request) {
          // A call that is cut short may end in doubt, so none starts in the second half.
          last_start_ = now().steady + request.patience / 2;
          stop_at_ = now().steady + request.patience;
          advance();
        },
    };
  }

  void advance() {
    const Instant time = now().steady;
    const bool may_start = !last_start_ || time < *last_start_;
    while (may_start && running_ < consumer_.concurrency) {
      const bool retries = !failed_.empty() && retry_at_ <= time;
      auto& line = retries ? failed_ : fresh_;
      if (line.empty()) break;
      if (retries) {
        backoff_ = std::min(2 * backoff_, longest_backoff);
        retry_at_ = time + backoff_;
      }
      begin(line.front());
      line.pop_front();
    }
    if (may_start && fresh_.empty() && may_be_more_ && !loading_) load();
    if (stop_at_ && running_ == 0 && !loading_) return quit();
    if (stop_at_ && *stop_at_ <= time) return (void)stop_.request_stop();
    const bool awaits_retry = may_start && !failed_.empty() && running_ < consumer_.concurrency;
    tell(expiry_,
         SetAlarm{handle(), earlier(stop_at_, awaits_retry ? std::optional(retry_at_) : std::nullopt)});
  }

  void load() {
    loading_ = true;
    may_be_more_ = false;
    store_.read([name = consumer_.name,
                 after = last_loaded_](Store& store) { return store.deliveries(name, after, page_size); },
                [this](const Expected<std::vector<Delivery>>& page) {
                  if (!page) return die(page.error());
                  loading_ = false;
                  may_be_more_ = may_be_more_ || std::ssize(*page) == page_size;
                  fresh_.assign(page->begin(), page->end());
                  if (!page->empty()) last_loaded_ = page->back().number;
                  advance();
                });
  }

  void begin(const Delivery& delivery) {
    ++running_;
    const auto rule = [this](const Found& found) {
      return rules::begin_delivery(found, consumer_, environment_.store.identity(), now().wall);
    };
    store_.amend({.source = delivery.source}, rule, [this, delivery](Expected<Reply> reply) {
      if (!reply) return defer(delivery, reply.error().detail);
      if (reply->body.empty()) return finish();
      if (stop_.stop_requested() || !may_act(tenure_))
        return record({delivery, {DeliveryEnd::never_began, "bailiff was stopped before the call."}});
      add_contents(*reply);
      const std::string id(json::string_of(reply->body.at("receipt_id")));
      outlet_.deliver(
          id, json::write(reply->body), now().wall, stop_.get_token(),
          [self = handle(), delivery, id, words = environment_.last_words](DeliveryOutcome outcome) {
            words->note(id, std::exchange(outcome.said, {}));
            tell(self, DeliveryEnded{delivery, std::move(outcome)});
          });
    });
  }

  void record(const DeliveryEnded& ended) {
    const auto rule = [this, ended](const Found& found) {
      return rules::end_delivery(found, consumer_, ended.outcome, now().wall);
    };
    store_.amend({.parts = Parts::all_but_question, .source = ended.delivery.source}, rule,
                 [this, ended](const Expected<Reply>& reply) {
                   // The outcome is held until the store takes it.
                   if (!reply) return tell_later(handle(), pause_for_store, ended);
                   const json::Value receipt = reply->body;
                   if (json::member(receipt, "effect") == "pending")
                     return defer(ended.delivery, ended.outcome.detail);
                   if (ended.outcome.end == DeliveryEnd::succeeded) {
                     backoff_ = first_backoff;
                     const bool is_back = was_retried_.erase(ended.delivery.number) > 0;
                     retry_at_ = std::min(retry_at_, now().steady + (is_back ? 0ms : first_backoff));
                   } else {
                     log::write(log::Level::error,
                                "an effect is in doubt; `bailiff settle` decides it. " + ended.outcome.detail,
                                {{"consumer", consumer_.name},
                                 {"receipt_id", json::string_of(json::member(receipt, "receipt_id"))}});
                   }
                   finish();
                 });
  }

  void defer(const Delivery& delivery, const std::string& why) {
    log::write(log::Level::warn, "a delivery failed, and stays owed. " + why, {{"consumer", consumer_.name}});
    failed_.push_back(delivery);
    was_retried_.insert(delivery.number);
    if (retry_at_ < now().steady) retry_at_ = now().steady + backoff_;
    finish();
  }

  void finish() {
    --running_;
    advance();
  }

  Now now() const { return environment_.clock.now(); }

  const Environment& environment_;
  ExpiryHandle expiry_;
  std::shared_ptr<Tenure> tenure_;
  const Outlet& outlet_;
  const Consumer& consumer_;
  StoreClient store_;
  std::stop_source stop_;

  std::deque<Delivery> fresh_;
  std::deque<Delivery> failed_;
  /// When one of these succeeds the consumer is back, and the rest follow with no pause.
  std::set<std::int64_t> was_retried_;
  std::int64_t last_loaded_ = 0;
  bool may_be_more_ = true;
  bool loading_ = false;
  std::int64_t running_ = 0;
  Millis backoff_ = first_backoff;
  Instant retry_at_;
  std::optional<Instant> last_start_;
  std::optional<Instant> stop_at_;
};

}  // namespace

CourierHandle spawn_courier(caf::actor_system& system, const Staff& staff, const Outlet& outlet) {
  return system.spawn<CourierActor>(staff, &outlet);
}

}  // namespace bailiff
