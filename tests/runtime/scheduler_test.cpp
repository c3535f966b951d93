#include "runtime/scheduler.hpp"

#include <functional>
#include <latch>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <catch2/catch.hpp>

namespace bailiff::test {

// Each pair ends only if both run at once. The first starts the second, so that at times no other thread is
// awake.
TEST_CASE("an actor that keeps its thread holds up no other, and the threads stop with the system") {
  constexpr int pairs = 100;
  std::atomic<int> met = 0;
  {
    caf::actor_system_config config;
    use_thrifty_scheduler(config);
    caf::actor_system system(config);
    for (int pair = 0; pair < pairs; ++pair) {
      std::latch both(2);
      // CAF dereferences a null pointer if a spawned function is given no argument.
      const auto meet = [&](std::reference_wrapper<std::latch> place) {
        place.get().arrive_and_wait();
        ++met;
      };
      const auto fetch_and_meet = [&](std::reference_wrapper<std::latch> place) {
        system.spawn(meet, place);
        meet(place);
      };
      system.spawn(fetch_and_meet, std::ref(both));
      system.await_all_actors_done();
    }
  }
  CHECK(met == 2 * pairs);
}

}  // namespace bailiff::test
