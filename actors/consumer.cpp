#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"
#include "rules/consumption.hpp"

namespace bailiff {
namespace {

class ConsumerActor final : public Actor<ConsumerHandle> {
 public:
  ConsumerActor(caf::actor_config& config, const Staff& staff)
      : Actor(config, "consumer"), environment_(*staff.environment), store_(this, staff.persistence) {}

  void on_exit() override { store_.close(); }

 private:
  Behavior make_behavior() override {
    return {[this](const Consume& call) { consume(call); }};
  }

  void consume(const Consume& call) {
    store_.amend(call, {call.handoff_id}, [this, call](const Dossier* dossier) -> Expected<Decision> {
      if (dossier == nullptr) return no_such_handoff(call.handoff_id);
      return rules::consume(*dossier, call.terms, environment_.store.identity(),
                            {environment_.clock.now().wall, call.caller.name});
    });
  }

  const Environment& environment_;
  StoreClient store_;
};

}  // namespace

ConsumerHandle spawn_consumer(caf::actor_system& system, const Staff& staff) {
  return system.spawn<ConsumerActor>(staff);
}

}  // namespace bailiff
