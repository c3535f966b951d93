#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"
#include "rules/amendments.hpp"

namespace bailiff {
namespace {

class ConsumerActor final : public Actor<ConsumerHandle> {
 public:
  ConsumerActor(caf::actor_config& config, const Staff& staff)
      : Actor(config, "consumer"), environment_(*staff.environment), store_(this, staff.persistence) {}

  void on_exit() override { store_.close(); }

 private:
  Behavior make_behavior() override {
    return {[this](const Amend& call) {
      auto rule = [this, call](const Found& found) {
        return rules::decide(call, found, environment_.store.identity(), environment_.clock.now().wall);
      };
      store_.amend(rules::lookup_for(call), std::move(rule), call.respond, call.request_key);
    }};
  }

  const Environment& environment_;
  StoreClient store_;
};

}  // namespace

ConsumerHandle spawn_consumer(caf::actor_system& system, const Staff& staff) {
  return system.spawn<ConsumerActor>(staff);
}

}  // namespace bailiff
