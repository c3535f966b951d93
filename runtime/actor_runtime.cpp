#include "runtime/actor_runtime.hpp"

#include <caf/actor_system_config.hpp>

#include "messages/actors/actor.hpp"
#include "persistence/sqlite_store.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff {
namespace {

// Never parsed, or CAF would read a caf-application.ini from the working folder.
struct SchedulerConfig : caf::actor_system_config {
  SchedulerConfig() {
    // Under load, CAF's work stealing starves timers, so leases would not expire.
    set("scheduler.policy", caf::atom("sharing"));
    // At least two, so that validating one large answer holds up no heartbeat.
    set("scheduler.max-threads", std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
    set("logger.inline-output", true);
  }
};

}  // namespace

struct ActorRuntime::Parts {
  Parts(const std::filesystem::path& store_file, const Config& config, Dispatch dispatch)
      : store(store_file, random),
        environment{clock,         random, store,    store_thread,    metrics,
                    config.routes, {},     dispatch, config.consumers},
        event_types(config.event_types) {
    const Variables variables = own_variables();
    for (const Route& route : config.routes)
      environment.adapters.push_back(make_adapter(route, processes, variables));
    for (const Consumer& consumer : config.consumers)
      environment.outlets.emplace_back(consumer, processes, http, variables);
    root = spawn_root(actors, environment);
  }

  SystemClock clock;
  SystemRandom random;
  SqliteStore store;
  ThreadExecutor store_thread;
  SystemProcesses processes;
  SystemHttp http;
  Metrics metrics;
  Environment environment;
  rules::EventTypes event_types;
  SchedulerConfig scheduling;
  caf::actor_system actors{scheduling};
  RootHandle root;
};

ActorRuntime::ActorRuntime(const std::filesystem::path& store_file, const Config& config, Dispatch dispatch)
    : parts_(std::make_unique<Parts>(store_file, config, dispatch)) {}

ActorRuntime::~ActorRuntime() {
  stop(0ms);
}

void ActorRuntime::stop(Millis patience) {
  tell(parts_->root, Stop{patience});
  parts_->actors.await_all_actors_done();
  // These threads hold handles to actors, which must not outlive the actor system.
  parts_->processes.wait_until_idle();
  parts_->http.finish();
  parts_->store_thread.finish();
}

void ActorRuntime::send(Call call) {
  tell(parts_->root, Incoming{std::move(call)});
}

const StoreIdentity& ActorRuntime::identity() const {
  return parts_->store.identity();
}

api::Services ActorRuntime::services() {
  return {*this,
          parts_->clock,
          parts_->random,
          parts_->metrics,
          parts_->environment.consumers,
          parts_->event_types};
}

}  // namespace bailiff
