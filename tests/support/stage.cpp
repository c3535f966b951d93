#include "tests/support/stage.hpp"

#include "persistence/sqlite/tables.hpp"
#include "persistence/store.hpp"
#include "platform/ensure.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"
#include "sim/world/stepped_actors.hpp"

namespace bailiff::test {
namespace {

bool run_one(sim::ManualExecutor& executor) {
  if (executor.jobs.empty()) return false;
  executor.run_one();
  return true;
}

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

struct FaultyStore final : Store {
  using Store::Store;

  std::vector<CommitStatus> commit(std::span<Transaction> batch) override {
    std::vector<CommitStatus> statuses(batch.size(), CommitStatus::unavailable);
    if (fault == DiskFault::full) return statuses;
    statuses = Store::commit(batch);
    batches.push_back(batch.size());
    if (std::exchange(fault, DiskFault::none) == DiskFault::outcome_unknown)
      throw StoreError(StoreFault::unavailable, "the sync failed");
    return statuses;
  }

  Listed list(const HandoffFilter& filter) override {
    ++lists;
    return Store::list(filter);
  }

  std::size_t lists = 0;
  DiskFault fault = DiskFault::none;
  std::vector<std::size_t> batches;
};

}  // namespace

struct Stage::World final : Clock, ControlPlane {
  World(std::vector<Route> routes, Dispatch dispatch, const std::vector<Consumer>& consumers)
      : environment{*this, random, store, store_thread, metrics, std::move(routes), {}, dispatch, consumers} {
    log::configure(log::Level::off, log::Format::text);
    environment.connect_routes(processes, http, {});
    environment.connect_consumers(processes, http, {});
    actors.emplace(steady);
    actors->start(environment);
  }

  [[nodiscard]] Now now() const override {
    return {WallTime(std::chrono::days(20000)) + steady.time_since_epoch() + wall_shift, steady};
  }
  void send(Call call) override { actors->send(std::move(call)); }
  [[nodiscard]] const StoreIdentity& identity() const override { return store.identity(); }

  bool run_one_actor() {
    for (std::size_t place = 0; place < actors->runnable(); ++place) {
      if (actors->id_at(place) == frozen) continue;
      actors->run(place);
      return true;
    }
    return false;
  }

  bool run_one_store_job() {
    if (store_jobs_allowed == 0 || !run_one(store_thread)) return false;
    --store_jobs_allowed;
    return true;
  }

  bool ring_due_timers() {
    if (actors->next_timer().value_or(Instant::max()) > steady) return false;
    actors->set_time(steady);
    return true;
  }

  void settle() {
    actors->set_time(steady);
    while (run_one_actor() || run_one(edge) || run_one_store_job() || processes.end_one_stopped() ||
           ring_due_timers()) {
    }
  }

  [[nodiscard]] sim::SteppedActors::Id newest(std::string_view role) const {
    const auto living = actors->living(role);
    ensure(!living.empty(), "the test names an actor that has run");
    return living.back().first;
  }

  // A killed actor still handles its earlier mail, so the disk is taken away first.
  void crash() {
    store.fault = DiskFault::full;
    const std::size_t allowed = std::exchange(store_jobs_allowed, SIZE_MAX);
    frozen = 0;
    actors->halt();
    settle();
    if (allowed > 0) store_jobs_allowed = allowed;
    store.fault = DiskFault::none;
  }

  void restart() {
    ensure(actors->all_have_ended(), "every actor has ended");
    actors->halt();
    store.reopen();
    actors.emplace(steady);
    actors->start(environment);
    settle();
  }

  TemporaryFolder folder;
  Dice random{1};
  FaultyStore store{std::make_unique<sqlite::Tables>(folder / "store.db", random), 16};
  sim::ManualExecutor store_thread;
  sim::ManualExecutor edge;
  FakeProcesses processes;
  SystemHttp http;
  Metrics metrics;
  Environment environment;
  api::Api api{{*this, *this, random, metrics, environment.consumers}};
  std::optional<sim::SteppedActors> actors;
  sim::SteppedActors::Id frozen = 0;
  std::size_t store_jobs_allowed = SIZE_MAX;
  Instant steady{1h};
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
  const Instant end = world_->steady + time;
  for (settle(); world_->steady < end; settle())
    world_->steady = std::min(end, world_->actors->next_timer().value_or(end));
}

void Stage::stall(Millis time) {
  world_->steady += time;
}

void Stage::set_wall_clock_by(Millis shift) {
  world_->wall_shift += shift;
}

void Stage::kill_actor(std::string_view role) {
  world_->actors->kill(world_->newest(role));
}

void Stage::freeze_actor(std::string_view role) {
  world_->frozen = world_->newest(role);
}

void Stage::crash_and_restart(Millis downtime) {
  world_->crash();
  stall(downtime);
  world_->restart();
}

void Stage::stop_and_restart(Millis patience, const std::function<void()>& meanwhile) {
  world_->actors->stop(patience);
  settle();
  meanwhile();
  advance(patience);
  world_->restart();
}

void Stage::set_disk(DiskFault fault) {
  world_->store.fault = fault;
}

void Stage::hold_store(bool held) {
  hold_store_after(held ? 0 : SIZE_MAX);
}

void Stage::hold_store_after(std::size_t jobs) {
  world_->store_jobs_allowed = jobs;
}

void Stage::set_queue_page(std::int64_t size) {
  world_->environment.queue_page = size;
}

const std::vector<std::size_t>& Stage::batches() const {
  return world_->store.batches;
}

std::size_t Stage::lists() const {
  return world_->store.lists;
}

}  // namespace bailiff::test
