#include "tests/support/stage.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "messages/actors/actor.hpp"
#include "persistence/sqlite_store.hpp"
#include "platform/ensure.hpp"
#include "platform/text.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff::test {
namespace {

struct ManualExecutor final : Executor {
  void post(std::function<void()> job) override { jobs.push_back(std::move(job)); }

  bool run_one() {
    if (jobs.empty() || held) return false;
    const auto job = std::move(jobs.front());
    jobs.pop_front();
    job();
    return true;
  }

  std::deque<std::function<void()>> jobs;
  bool held = false;
};

struct FakeProcesses final : Processes {
  void run(ProcessSpec spec, std::stop_token stop, Done done) override {
    children.push_back({std::move(spec), std::move(stop), std::move(done)});
  }

  bool end_one_stopped() {
    for (FakeChild& child : children) {
      if (!child.running() || !child.stop.stop_requested()) continue;
      std::exchange(child.done, nullptr)({.end = ProcessEnd::stopped, .output = child.output});
      return true;
    }
    return false;
  }

  std::deque<FakeChild> children;
};

struct FaultyStore final : SqliteStore {
  using SqliteStore::SqliteStore;

  std::vector<CommitStatus> commit(std::span<Transaction> batch) override {
    std::vector<CommitStatus> statuses(batch.size(), CommitStatus::unavailable);
    if (fault == DiskFault::full) return statuses;
    statuses = SqliteStore::commit(batch);
    batches.push_back(batch.size());
    if (std::exchange(fault, DiskFault::none) == DiskFault::outcome_unknown)
      throw StoreError(StoreFault::unavailable, "the sync failed");
    return statuses;
  }

  DiskFault fault = DiskFault::none;
  std::vector<std::size_t> batches;
};

struct SteppedConfig : caf::actor_system_config {
  SteppedConfig() {
    set("scheduler.policy", caf::atom("testing"));
    set("logger.inline-output", true);
  }
};

}  // namespace

struct Stage::World final : Clock, ControlPlane {
  World(std::vector<Route> routes, Dispatch dispatch, const std::vector<Consumer>& consumers)
      : environment{*this, random, store, store_thread, metrics, std::move(routes), {}, dispatch, consumers} {
    log::configure(log::Level::off, log::Format::text);
    for (const Consumer& one : consumers) environment.outlets.emplace_back(one, processes, http, Variables());
    for (const Route& one : environment.routes)
      environment.adapters.push_back(make_adapter(one, processes, {}));
    scheduler.clock().current_time = Instant(1h);
    root = spawn_root(actors, environment);
  }

  [[nodiscard]] Now now() const override {
    const Instant steady = std::chrono::floor<Millis>(scheduler.clock().now());
    return {WallTime(std::chrono::days(20000)) + steady.time_since_epoch() + wall_shift, steady};
  }
  void send(Call call) override { tell(root, Incoming{std::move(call)}); }
  [[nodiscard]] const StoreIdentity& identity() const override { return store.identity(); }

  bool run_one_actor() {
    if (scheduler.jobs.empty()) return false;
    auto* actor = dynamic_cast<caf::local_actor*>(scheduler.jobs.front());
    seen.try_emplace(actor->id(), actor->name(), actor->address());
    if (actor->id() == frozen_id) {
      frozen = scheduler.jobs.front();
      scheduler.jobs.pop_front();
      return true;
    }
    return scheduler.try_run_once();
  }

  void settle() {
    while (run_one_actor() || edge.run_one() || store_thread.run_one() || processes.end_one_stopped() ||
           scheduler.advance_time(0ms) > 0) {
    }
  }

  caf::actor_addr newest(std::string_view role) {
    for (auto entry = seen.rbegin(); entry != seen.rend(); ++entry) {
      if (entry->second.first == role) return entry->second.second;
    }
    broken_invariant("the test names an actor that has run");
  }

  // A killed actor still handles its earlier mail, so the disk is taken away first.
  void crash() {
    store.fault = DiskFault::full;
    store_thread.held = false;
    frozen_id = 0;
    if (frozen != nullptr) scheduler.jobs.push_back(std::exchange(frozen, nullptr));
    kill(root);
    settle();
    scheduler.clock().cancel_all();
    settle();
    store.fault = DiskFault::none;
  }

  void restart() {
    ensure(actors.registry().running() == 0, "every actor has ended");
    store.reopen();
    root = spawn_root(actors, environment);
    settle();
  }

  TemporaryFolder folder;
  SeededRandom random{1};
  FaultyStore store{folder / "store.db", random};
  ManualExecutor store_thread;
  ManualExecutor edge;
  FakeProcesses processes;
  SystemHttp http;
  Metrics metrics;
  Environment environment;
  api::Api api{{*this, *this, random, metrics, environment.consumers}};
  SteppedConfig config;
  caf::actor_system actors{config};
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(actors.scheduler());
  RootHandle root;
  std::map<caf::actor_id, std::pair<std::string, caf::actor_addr>> seen;
  caf::actor_id frozen_id = 0;
  caf::resumable* frozen = nullptr;
  Millis wall_shift{};
};

Stage::Stage(std::vector<Route> routes, Dispatch dispatch, const std::vector<Consumer>& consumers)
    : world_(std::make_unique<World>(std::move(routes), dispatch, consumers)) {
  settle();
}

Stage::~Stage() {
  world_->crash();
}

Stage::Pending Stage::begin(const std::string& operation, json::Value body, Caller caller, HangUp hang_up) {
  auto pending = std::make_shared<std::optional<api::Response>>();
  world_->api.call({operation, std::move(body), std::move(caller), std::move(hang_up)}, world_->edge,
                   [pending](api::Response response) { *pending = std::move(response); });
  return pending;
}

api::Response Stage::call(const std::string& operation, json::Value body, Caller caller) {
  const Pending pending = begin(operation, std::move(body), std::move(caller));
  settle();
  return pending->value();
}

std::string Stage::submit(json::Value handoff) {
  const api::Response response = call("submit", std::move(handoff));
  if (!response.ok()) throw std::runtime_error(json::write(response.body));
  return json::string_at(response.body, "handoff_id");
}

json::Value Stage::view(const std::string& id) {
  return call("get_handoff", json::Object{{"handoff_id", id}}).body;
}

std::string Stage::attempts(const std::string& id) {
  const json::Value seen = view(id);
  std::vector<std::string> statuses;
  for (const json::Value& attempt : json::elements(json::member(seen, "attempts")))
    statuses.push_back(json::string_at(attempt, "status"));
  return text::joined(statuses, " ");
}

bool Stage::is_sound() {
  return json::member(call("check", json::Object()).body, "ok") == true;
}

std::deque<FakeChild>& Stage::children() {
  return world_->processes.children;
}

void Stage::end_child(std::size_t index, ProcessResult result) {
  std::exchange(children().at(index).done, nullptr)(std::move(result));
}

void Stage::settle() {
  world_->settle();
}

void Stage::advance(Millis time) {
  auto& clock = world_->scheduler.clock();
  const auto end = clock.now() + time;
  for (settle(); clock.now() < end; settle()) {
    clock.current_time = clock.schedule().empty() ? end : std::min(end, clock.schedule().begin()->first);
  }
}

void Stage::stall(Millis time) {
  world_->scheduler.clock().current_time += time;
}

void Stage::set_wall_clock_by(Millis shift) {
  world_->wall_shift += shift;
}

void Stage::kill_actor(std::string_view role) {
  kill(caf::actor_cast<caf::actor>(world_->newest(role)));
}

void Stage::freeze_actor(std::string_view role) {
  world_->frozen_id = world_->newest(role).id();
}

void Stage::crash_and_restart(Millis downtime) {
  world_->crash();
  stall(downtime);
  world_->restart();
}

void Stage::stop_and_restart(Millis patience, const std::function<void()>& meanwhile) {
  tell(world_->root, Stop{patience});
  settle();
  meanwhile();
  advance(patience);
  world_->restart();
}

void Stage::set_disk(DiskFault fault) {
  world_->store.fault = fault;
}

void Stage::hold_store(bool held) {
  world_->store_thread.held = held;
}

const std::vector<std::size_t>& Stage::batches() const {
  return world_->store.batches;
}

}  // namespace bailiff::test
