#include "runtime/actor_runtime.hpp"

#include <caf/actor_system_config.hpp>
#include <sysexits.h>

#include "adapters/secrets.hpp"
#include "messages/actors/actor.hpp"
#include "persistence/sqlite_store.hpp"
#include "runtime/scheduler.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff {
namespace {

// Never parsed, or CAF would read a caf-application.ini from the working folder.
struct SchedulerConfig : caf::actor_system_config {
  SchedulerConfig() {
    use_thrifty_scheduler(*this);
    set("logger.inline-output", true);
  }
};

/// Nothing supervises the root, and a process without one would refuse every call for ever.
void end_process_if_it_dies(const RootHandle& root) {
  root->attach_functor([](const caf::error& reason) {
    if (!reason) return;
    log::error("the root supervisor has died, so this process ends. Nothing is lost: start it again");
    std::_Exit(EX_SOFTWARE);
  });
}

/// What a server with `--fault` has beside the rest.
struct Injection {
  Injection(const std::vector<PlannedFault>& plan, Processes& processes, Http& http)
      : faults(plan),
        routes(faults, thread, "route", processes, http),
        consumers(faults, thread, "consumer", processes, http) {}

  PlannedFaults faults;
  ThreadExecutor thread;
  CallsWithFaults routes;
  CallsWithFaults consumers;
};

}  // namespace

struct ActorRuntime::Parts {
  Parts(const std::filesystem::path& store_file, const Config& config, Dispatch dispatch, bool listens,
        const std::vector<PlannedFault>& faults)
      : injection(faults.empty() ? nullptr : std::make_unique<Injection>(faults, processes, http)),
        store(injection ? std::make_unique<StoreWithFaults>(injection->faults, store_file, random)
                        : std::make_unique<SqliteStore>(store_file, random)),
        environment{clock,         random, *store,   store_thread,    metrics,
                    config.routes, {},     dispatch, config.consumers},
        event_types(config.event_types),
        webhooks(config.webhooks) {
    store_thread.post([] { pthread_setname_np(pthread_self(), "store"); });
    environment.listens = listens;
    const Variables variables = own_variables();
    for (Webhook& webhook : webhooks) webhook.secret = secret_in(variables, webhook.secret_env);
    if (injection) {
      environment.connect_routes(injection->routes, injection->routes, variables);
      environment.connect_consumers(injection->consumers, injection->consumers, variables);
    } else {
      environment.connect_routes(processes, http, variables);
      environment.connect_consumers(processes, http, variables);
    }
    root = spawn_root(actors, environment);
    end_process_if_it_dies(root);
  }

  SystemClock clock;
  SystemRandom random;
  SystemProcesses processes;
  SystemHttp http;
  std::unique_ptr<Injection> injection;
  std::unique_ptr<SqliteStore> store;
  ThreadExecutor store_thread;
  Metrics metrics;
  Environment environment;
  rules::EventTypes event_types;
  std::vector<Webhook> webhooks;
  SchedulerConfig scheduling;
  caf::actor_system actors{scheduling};
  RootHandle root;
};

ActorRuntime::ActorRuntime(const std::filesystem::path& store_file, const Config& config, Dispatch dispatch,
                           bool listens, const std::vector<PlannedFault>& faults)
    : parts_(std::make_unique<Parts>(store_file, config, dispatch, listens, faults)) {}

ActorRuntime::~ActorRuntime() {
  stop(0ms);
}

void ActorRuntime::stop(Millis patience) {
  tell(parts_->root, Stop{patience});
  parts_->actors.await_all_actors_done();
  // These threads hold handles to actors, which must not outlive the actor system.
  if (parts_->injection) parts_->injection->thread.finish();
  parts_->processes.wait_until_idle();
  parts_->http.finish();
  parts_->store_thread.finish();
}

void ActorRuntime::send(Call call) {
  tell(parts_->root, Incoming{std::move(call)});
}

const StoreIdentity& ActorRuntime::identity() const {
  return parts_->store->identity();
}

api::Services ActorRuntime::services() {
  return {*this,
          parts_->clock,
          parts_->random,
          parts_->metrics,
          parts_->environment.consumers,
          parts_->event_types,
          parts_->environment.routes,
          parts_->webhooks};
}

}  // namespace bailiff
