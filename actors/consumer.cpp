#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff {
namespace {

class ConsumerActor final : public Actor<ConsumerHandle> {
 public:
  ConsumerActor(caf::actor_config& config, const Staff& staff)
      : Actor(config, "consumer"), environment_(*staff.environment), store_(this, staff.persistence) {}

  void on_exit() override { store_.close(); }

 private:
  Behavior make_behavior() override {
    return {[this](Amend& call) {
      auto rule = [this, decide = std::move(call.rule)](const Found& found) {
        return decide(found, environment_.clock.now().wall);
      };
      store_.amend(std::move(call.lookup), std::move(rule), call.respond, call.request_key);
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
