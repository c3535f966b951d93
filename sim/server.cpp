#include "sim/server.hpp"

#include <fmt/core.h>

#include "sim/cast/reviewers.hpp"
#include "sim/stepped_actors.hpp"

namespace bailiff::sim {
namespace {

constexpr Millis patience_with_calls = 10s;
/// As a service manager would wait.
constexpr Millis pause_before_start = 1s;

template <class Plan, class Setting>
std::vector<Setting> settings_of(const std::vector<Plan>& plans, Setting Plan::* setting) {
  std::vector<Setting> settings;
  settings.reserve(plans.size());
  for (const Plan& plan : plans) settings.push_back(plan.*setting);
  return settings;
}

/// The store's thread, on which each job takes its time.
struct StoreThread final : Executor {
  explicit StoreThread(World& given) : world(given) {}

  void post(std::function<void()> job) override {
    queue.post(std::move(job));
    if (queue.jobs.size() == 1) start_next();
  }

  void run_one() {
    queue.run_one();
    start_next();
  }

  void start_next() {
    done_at = queue.jobs.empty() ? Millis::max() : world.now() + world.delay(world.scenario.disk);
    const Fault* slow = queue.jobs.empty() ? nullptr : world.strikes(FaultKind::slow_disk);
    if (slow == nullptr) return;
    done_at += slow->lasts;
    world.note("server", "", "waits " + spoken(slow->lasts) + " for its disk", Tone::fault).until = done_at;
  }

  World& world;
  ManualExecutor queue;
  Millis done_at = Millis::max();
};

}  // namespace

struct Server::Process {
  Process(Server& server, World& world)
      : store(server, "store.db", world.dice, server.disk_.vfs_name()),
        store_thread(world),
        reviewers(world),
        receivers(world),
        route_calls(server, edge, "route", reviewers, reviewers),
        consumer_calls(server, edge, "consumer", receivers, receivers),
        environment{
            server,       world.dice,       store,
            store_thread, metrics,          settings_of(world.scenario.routes, &RoutePlan::route),
            {},           server.dispatch_, settings_of(world.scenario.consumers, &ConsumerPlan::consumer)},
        actors(environment, server.now().steady),
        api({actors, server, world.dice, metrics, environment.consumers, rules::built_in_event_types(),
             environment.routes}) {
    if (world.scenario.seed % 2 == 0) environment.most_awake_leases = world.scenario.seed / 2 % 2;
    environment.connect_routes(route_calls, route_calls, {{signing_variable, "whsec_c2ltdWxhdGVk"}});
    for (std::size_t place = 0; place < environment.routes.size(); ++place) {
      auto& adapter = environment.adapters[place];
      if (environment.routes[place].asks_a_model()) adapter = reviewers.overhearing(std::move(adapter));
    }
    environment.connect_consumers(consumer_calls, consumer_calls, {});
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    actors.halt();
    reviewers.kill_all();
    receivers.kill_all();
    store_thread.queue.drop_all();
    edge.drop_all();
  }

  StoreWithFaults store;
  StoreThread store_thread;
  ManualExecutor edge;
  Reviewers reviewers;
  Receivers receivers;
  CallsWithFaults route_calls;
  CallsWithFaults consumer_calls;
  Metrics metrics;
  Environment environment;
  SteppedActors actors;
  api::Api api;
  std::map<std::uint64_t, Respond> connections;
  std::uint64_t last_connection = 0;
};

Server::Server(World& world, std::function<void(const Fault&)> happen)
    : world_(world),
      happen_(std::move(happen)),
      disk_(world.dice, [this](Disk::Access access) { return disk_fails(access); }) {
  boot();
}

Server::~Server() {
  state_ = State::dead;
  disk_.set_reachable(false);
  process_.reset();
}

Now Server::now() const {
  return {first_day + world_.now() + wall_shift_, Instant(1h + world_.now() - booted_at_)};
}

void Server::boot() {
  if (state_ != State::down) return;
  state_ = State::up;
  booted_at_ = world_.now();
  asleep_until_ = Millis::min();
  disk_.set_reachable(true);
  try {
    process_ = std::make_unique<Process>(*this, world_);
  } catch (const StoreError& error) {
    if (state_ == State::dead) return;
    if (error.fault() != StoreFault::unavailable) world_.mishaps.push_back(error.problem().detail);
    note(fmt::format("cannot start: {}", error.what()), Tone::bad);
    return crash(false, pause_before_start);
  }
  if (state_ == State::dead) return;
  note_commits();
  if (outage_ == nullptr) return;
  std::exchange(outage_, nullptr)->until = world_.now();
  note("is up again", Tone::plain);
}

// This may be called from deep inside an actor or SQLite, so the process is only cut off here.
void Server::crash(bool loses_power, Millis downtime) {
  disk_.set_reachable(false);
  if (loses_power) {
    const Disk::Damage damage = disk_.lose_power();
    world_.tally.cases["lost_write"] += damage.lost;
    world_.tally.cases["torn_write"] += damage.torn;
  }
  if (state_ == State::down || state_ == State::dead) return;
  state_ = State::dead;
  downtime_ = downtime;
  world_.agenda.after(0ms, [this] { bury(); });
}

void Server::bury() {
  if (state_ != State::dead) return;
  const auto connections = process_ ? std::move(process_->connections) : std::map<std::uint64_t, Respond>();
  process_.reset();
  state_ = State::down;
  for (const auto& [number, respond] : connections) respond(std::nullopt);
  world_.agenda.after(downtime_, [this] { boot(); });
}

void Server::restart_for_survey() {
  dispatch_ = Dispatch::none;
  outage_ = nullptr;
  disk_.set_full(false);
  crash(true, 0ms);
  process_.reset();
  state_ = State::down;
  boot();
}

bool Server::suffer(const Fault& fault) {
  using enum FaultKind;
  const std::string moment = fault.point.empty() ? "" : " at " + fault.point;
  const auto go_down = [&](const std::string& how) {
    Note& noted = note(how + moment);
    if (outage_ == nullptr) outage_ = &noted;
  };
  const bool is_alive = state_ == State::up || state_ == State::stopping;
  if (!is_alive && fault.kind != power_loss && fault.kind != disk_full && fault.kind != clock_jump)
    return false;

  if (fault.kind == FaultKind::crash || fault.kind == power_loss) {
    go_down(fault.kind == power_loss ? "loses power" : "is killed");
    this->crash(fault.kind == power_loss, fault.lasts);
  } else if (fault.kind == restart) {
    if (!process_ || state_ != State::up) return false;
    go_down("is asked to stop");
    state_ = State::stopping;
    downtime_ = fault.lasts;
    process_->actors.send(EndWaits{});
    process_->actors.stop(patience_with_calls);
  } else if (fault.kind == FaultKind::kill_actor) {
    return process_ && this->kill_actor(fault.target);
  } else if (fault.kind == sleep) {
    asleep_until_ = std::max(asleep_until_, world_.now() + fault.lasts);
    note("sleeps for " + spoken(fault.lasts) + moment).until = asleep_until_;
  } else if (fault.kind == clock_jump) {
    wall_shift_ += fault.by;
    note(fmt::format("has its clock set {} by {}", fault.by < 0ms ? "back" : "forward",
                     spoken(abs(fault.by))));
  } else if (fault.kind == disk_full) {
    full_until_ = std::max(full_until_, world_.now() + fault.lasts);
    note("has a full disk for " + spoken(fault.lasts)).until = full_until_;
    disk_.set_full(true);
    world_.agenda.at(full_until_,
                     [this] { disk_.set_full(dispatch_ == Dispatch::all && world_.now() < full_until_); });
  } else {
    note("meets an error" + moment);
  }
  return true;
}

bool Server::kill_actor(const std::string& role) {
  const auto living = process_->actors.living(role);
  if (living.empty()) return false;
  const auto& [id, its_role] = world_.dice.pick(living);
  ++world_.tally.cases[its_role + "_actor_killed"];
  note(fmt::format("has its {} actor killed", its_role));
  process_->actors.kill(id);
  return true;
}

bool Server::fails_at(const std::string& point) {
  if (state_ == State::dead) return true;
  const Fault* fault = world_.strikes_at(point);
  if (fault == nullptr) return false;
  note_commits();
  happen_(*fault);
  return fault->kind == FaultKind::error || state_ == State::dead;
}

bool Server::disk_fails(Disk::Access access) {
  static const std::map<Disk::Access, std::pair<FaultKind, std::string>> meanings{
      {Disk::Access::read, {FaultKind::read_error, "read"}},
      {Disk::Access::write, {FaultKind::write_error, "write"}},
      {Disk::Access::sync, {FaultKind::sync_error, "sync"}}};
  const auto& [kind, word] = meanings.at(access);
  if (fails_at("disk." + word)) return true;
  if (world_.strikes(kind) == nullptr) return false;
  note(fmt::format("has a {} of its disk fail", word));
  return true;
}

void Server::receive(Message message, Respond respond) {
  if (state_ != State::up) return respond(std::nullopt);
  Process& process = *process_;
  const std::uint64_t number = ++process.last_connection;
  process.connections.emplace(number, std::move(respond));
  const auto answer = [this, &process, number](api::Response response) {
    if (state_ != State::dead) process.connections.extract(number).mapped()(std::move(response));
  };
  process.edge.post([&process, answer, sent = std::make_shared<Message>(std::move(message))] {
    const auto go_on = [&process, answer, sent](Expected<Caller> caller) {
      if (!caller) return answer(api::refusal(caller.error()));
      process.api.call({sent->operation, std::move(sent->body), std::move(*caller), sent->hang_up},
                       process.edge, answer);
    };
    sent->secret.empty() ? go_on(local_caller())
                         : process.api.authenticate(sent->secret, process.edge, go_on);
  });
}

void Server::notice_hang_up() {
  if (state_ == State::up) process_->actors.send(EndWaits{.only_abandoned = true});
}

bool Server::is_running() const {
  return (state_ == State::up || state_ == State::stopping) && asleep_until_ <= world_.now();
}

std::size_t Server::runnable() const {
  if (!is_running()) return 0;
  return process_->actors.runnable() + (process_->edge.jobs.empty() ? 0 : 1) +
         (process_->store_thread.done_at <= world_.now() ? 1 : 0);
}

std::uint64_t Server::run(std::size_t choice) {
  static const std::string each_step = "actor.step";
  Process& process = *process_;
  if (choice >= process.actors.runnable()) {
    const bool is_edge = choice == process.actors.runnable() && !process.edge.jobs.empty();
    is_edge ? process.edge.run_one() : process.store_thread.run_one();
    note_commits();
    return is_edge ? 0 : 1;
  }
  const std::uint64_t id = process.actors.id_at(choice);
  if (fails_at(each_step) || !is_running()) return id;
  if (const auto role = process.actors.run(choice))
    world_.mishaps.push_back(
        fmt::format("An exception ended the {} actor. --log-level error shows it.", *role));

  if (state_ == State::stopping && process.actors.all_have_ended()) {
    // The disk stays within reach, so the store is closed in good order.
    state_ = State::dead;
    bury();
  } else if (state_ == State::up && process.actors.root_has_ended()) {
    outage_ = &note("exits, as its root supervisor has died", Tone::bad);
    crash(false, pause_before_start);
  }
  return id;
}

Millis Server::next_time() const {
  if (state_ == State::down || state_ == State::dead) return Millis::max();
  if (!is_running()) return asleep_until_;
  const auto timer = process_->actors.next_timer();
  return std::min(process_->store_thread.done_at,
                  timer ? world_.now() + (*timer - now().steady) : Millis::max());
}

void Server::catch_up() {
  if (is_running()) process_->actors.set_time(now().steady);
}

bool Server::is_busy() const {
  return !is_running() || process_->reviewers.is_busy() || process_->receivers.is_busy();
}

bool Server::is_delivering(const std::string& receipt_id) const {
  return process_ && process_->receivers.is_running(receipt_id);
}

void Server::note_commits() {
  if (!process_ || process_->store.journal_head().sequence == noted_sequence_) return;
  noted_sequence_ = process_->store.journal_head().sequence;
  note("").journal_sequence = noted_sequence_;
}

Note& Server::note(std::string text, Tone tone) {
  return world_.note("server", "", std::move(text), tone);
}

}  // namespace bailiff::sim
