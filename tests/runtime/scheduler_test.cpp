#include "runtime/scheduler.hpp"

#include <functional>
#include <future>
#include <latch>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <catch2/catch.hpp>

#include "api/event_loop.hpp"
#include "runtime/actor_host.hpp"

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

TEST_CASE("a loop on the actors' threads is held up by no job, and holds up none") {
  ActorHost host;
  Pool& pool = pool_of(host.actors);
  api::EventLoop loop(pool);
  for (int round = 0; round < 50; ++round) {
    const auto all = std::make_shared<std::latch>(3);
    const auto meet = [all] { all->arrive_and_wait(); };
    loop.post([&, meet] {
      pool.post([&, meet] {
        loop.post(meet);
        meet();
      });
    });
    meet();
    loop.post([&, both = std::make_shared<std::latch>(2)] {
      pool.post([both] { both->arrive_and_wait(); });
      both->arrive_and_wait();
    });
  }
  bool has_run = false;
  loop.run_and_wait([&] { has_run = true; });
  CHECK(has_run);
}

TEST_CASE("jobs keep their order and never overlap, whichever thread takes them") {
  constexpr int jobs = 20000;
  std::vector<int> done;
  ThreadExecutor executor;
  ActorHost host;
  executor.share(pool_of(host.actors));
  for (int job = 0; job < jobs; ++job) {
    const auto note = [&done, job] { done.push_back(job); };
    job % 7 < 4 ? executor.post_alone(note) : executor.post(note);
    if (job % 50 != 0) continue;
    const auto caught_up = std::make_shared<std::promise<void>>();
    executor.post_alone([caught_up] { caught_up->set_value(); });
    caught_up->get_future().wait();
  }
  executor.finish();
  CHECK(done.size() == jobs);
  CHECK(std::ranges::is_sorted(done));
}

}  // namespace bailiff::test
