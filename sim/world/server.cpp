#include "sim/world/server.hpp"

#include <fmt/core.h>

#include "cluster/membership.hpp"
#include "persistence/sqlite/tables.hpp"
#include "sim/cast/reviewers.hpp"

namespace bailiff::sim {
namespace {

constexpr Millis patience_with_calls = 10s;
constexpr Millis patience_with_store = 10s;
constexpr Millis patience_with_helm = 2s;

std::vector<Route> own_routes(const Scenario& scenario) {
  std::vector<Route> routes;
  for (const RoutePlan& plan : scenario.routes) {
    if (!scenario.is_on_nodes(plan.route.name)) routes.push_back(plan.route);
  }
  return routes;
}

std::vector<Consumer> consumers_of(const Scenario& scenario) {
  std::vector<Consumer> consumers;
  consumers.reserve(scenario.consumers.size());
  for (const ConsumerPlan& plan : scenario.consumers) consumers.push_back(plan.consumer);
  return consumers;
}

/// Most are short, so that a run has many filings, and crashes on both sides of them.
constexpr std::array<std::int64_t, 5> filing_distances{2048, 24, 7, 60, 2};

/// Tells of each call as an actor begins it.
class Watched final : public Processes, public Http {
 public:
  Watched(std::function<void()> watch, FaultInjector& injector, Executor& edge, const std::string& party,
          Programs& programs)
      : watch_(std::move(watch)), calls_(injector, edge, party, programs, programs) {}

  void run(ProcessSpec spec, std::stop_token stop, Processes::Done done) override {
    watch_();
    calls_.run(std::move(spec), std::move(stop), std::move(done));
  }
  void send(HttpRequest request, std::stop_token stop, Http::Done done) override {
    watch_();
    calls_.send(std::move(request), std::move(stop), std::move(done));
  }

 private:
  std::function<void()> watch_;
  CallsWithFaults calls_;
};

}  // namespace

struct Server::Process {
  Process(Server& server, World& world, Database* database)
      : client{server.name(), server},
        store(server, tables_for(server, world, database), filing_distances.at(world.scenario.seed % 5)),
        helm(database != nullptr ? database->helm_for(client) : nullptr),
        store_thread(world, [&server] { return server.time_for_store_job(); }),
        helm_thread(world,
                    [&server, &world, database] {
                      return 2 * world.delay(world.scenario.network) +
                             database->stall(server.name(), patience_with_helm);
                    }),
        reviewers(world),
        receivers(world),
        route_calls([&server] { server.check_right_to_call(); }, server, edge, "route", reviewers),
        consumer_calls([&server] { server.check_right_to_call(); }, server, edge, "consumer", receivers),
        port(server.wires_, {server.name(), MemberKind::server, server.name()}, edge),
        environment{server,       world.dice,       store,
                    store_thread, metrics,          own_routes(world.scenario),
                    {},           server.dispatch_, consumers_of(world.scenario)},
        actors(server.now().steady),
        membership(start_actors(server, world)),
        api({.plane = actors,
             .clock = server,
             .random = world.dice,
             .metrics = metrics,
             .consumers = environment.consumers,
             .routes = environment.routes,
             .peers = membership}) {
    if (membership == nullptr) return;
    membership->open(api, edge);
    port.listen([this](WireNews news) { membership->receive(std::move(news)); });
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    port.unplug(true);
    actors.halt();
    reviewers.kill_all();
    receivers.kill_all();
    store_thread.drop_all();
    helm_thread.drop_all();
    edge.drop_all();
  }

  std::unique_ptr<state::Tables> tables_for(Server& server, World& world, Database* database) {
    if (database != nullptr) return database->open(client);
    return std::make_unique<sqlite::Tables>("store.db", world.dice, server.drive_->vfs_name());
  }

  cluster::Membership* start_actors(Server& server, World& world) {
    const Scenario& scenario = world.scenario;
    if (scenario.seed % 2 == 0) environment.most_awake_leases = scenario.seed / 2 % 2;
    if (scenario.seed % 3 != 0) environment.queue_page = scenario.seed % 3;
    environment.connect_routes(route_calls, route_calls, Reviewers::variables());
    reviewers.overhear(environment.routes, environment.adapters);
    environment.connect_consumers(consumer_calls, consumer_calls, {});
    for (const Route& route : environment.routes) {
      if (route.kind == RouteKind::human && scenario.people > 1 && server.dispatch_ != Dispatch::none)
        environment.connect_notice({route.name, {.command = {notices_name}}, time_between_notices},
                                   consumer_calls, consumer_calls, {});
    }
    environment.shares_store = helm != nullptr;
    if (scenario.is_cluster()) environment.member_name = server.name();
    actors.start(environment);
    if (!scenario.is_cluster()) return nullptr;
    const Occupant self{server.name(), world.dice.hex(16), server.name(), scenario.tenure};
    return &actors.join({server, self, helm.get(), &helm_thread}, port);
  }

  Database::Client client;
  StoreWithFaults store;
  std::unique_ptr<Helm> helm;
  SlowThread store_thread;
  SlowThread helm_thread;
  ManualExecutor edge;
  Reviewers reviewers;
  Receivers receivers;
  Watched route_calls;
  Watched consumer_calls;
  Wires::Port port;
  Metrics metrics;
  Environment environment;
  SteppedActors actors;
  cluster::Membership* membership;
  api::Api api;
  std::map<std::uint64_t, Respond> connections;
  std::uint64_t last_connection = 0;
};

Server::Server(World& world, std::string name, Wires& wires, Database* database, Happen happen)
    : Machine(world, std::move(name)), wires_(wires), database_(database), happen_(std::move(happen)) {
  if (database == nullptr)
    drive_ = std::make_unique<Drive>(world, this->name(),
                                     [this](const std::string& point) { return fails_at(point); });
}

Server::~Server() {
  if (process_) process_->connections.clear();
  switch_off();
}

Machine::Workings Server::start_process() {
  if (drive_) drive_->set_reachable(true);
  process_ = std::make_unique<Process>(*this, world_, database_);
  return {&process_->actors, &process_->edge, {&process_->store_thread, &process_->helm_thread}};
}

void Server::isolate(bool loses_power) {
  if (drive_) drive_->set_reachable(false);
  if (drive_ && loses_power) drive_->lose_power();
  if (!process_) return;
  process_->client.is_dead = true;
  process_->port.unplug(!loses_power);
}

void Server::drop_process() {
  const auto connections = process_ ? std::move(process_->connections) : std::map<std::uint64_t, Respond>();
  process_.reset();
  for (const auto& [number, respond] : connections) respond(std::nullopt);
}

void Server::begin_stop() {
  process_->api.end_waits({});
  process_->actors.stop(patience_with_calls);
}

void Server::boot_for_survey() {
  dispatch_ = Dispatch::none;
  if (drive_) drive_->make_room();
  boot();
}

bool Server::suffer(const Fault& fault) {
  using enum FaultKind;
  switch (fault.kind) {
    case FaultKind::crash: return kill(fault, false);
    case power_loss: return kill(fault, true);
    case restart: return stop(fault);
    case sleep: return freeze(fault);
    case clock_jump: return shift_clock(fault.by), true;
    case disk_full: return (drive_ ? *drive_ : database_->drive()).fill(fault.lasts), true;
    default: return is_alive() && (note("meets an error" + moment_of(fault)), true);
  }
}

bool Server::fails_at(const std::string& point) {
  if (is_dead()) return true;
  if (point == "prune.before_commit") world_.archive.copy_from(process_->store);
  const Fault* fault = world_.strikes_at(point);
  if (fault == nullptr) return false;
  take_stock();
  happen_(*fault, this);
  return fault->kind == FaultKind::error || is_dead();
}

bool Server::dies_before_step() {
  static const std::string each_step = "actor.step";
  return fails_at(each_step);
}

Millis Server::time_for_store_job() {
  Millis takes = world_.delay(world_.scenario.disk);
  if (database_ != nullptr) takes += database_->stall(name(), patience_with_store);
  const Fault* slow = world_.strikes(FaultKind::slow_disk);
  if (slow == nullptr) return takes;
  note("waits " + spoken(slow->lasts) + " for its disk").until = world_.now() + takes + slow->lasts;
  return takes + slow->lasts;
}

void Server::finish_job(SlowThread& thread) {
  database_ != nullptr ? database_->serve(process_->client, [&] { thread.finish_one(); })
                       : thread.finish_one();
}

void Server::take_stock() {
  if (process_ && !process_->helm) world_.note_commits(process_->store.journal_head().sequence);
}

void Server::check_right_to_call() {
  if (database_ != nullptr && !is_dead() && process_->client.epoch != database_->helm().epoch)
    world_.usurpations.push_back(fmt::format("{} began a call after its epoch had passed.", name()));
}

void Server::receive(Message message, Respond respond) {
  if (!is_up()) return respond(std::nullopt);
  Process& process = *process_;
  const std::uint64_t number = ++process.last_connection;
  process.connections.emplace(number, std::move(respond));
  const auto answer = [this, &process, number](api::Response response) {
    if (!is_dead()) process.connections.extract(number).mapped()(std::move(response));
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
  if (is_up()) process_->api.end_waits({.only_abandoned = true});
}

bool Server::is_active() const {
  return is_alive() && process_ && !process_->api.stands_by();
}

bool Server::is_busy() const {
  return !is_running() || process_->reviewers.is_busy() || process_->receivers.is_busy();
}

bool Server::is_delivering(const std::string& receipt_id) const {
  return (process_ && process_->receivers.is_running(receipt_id)) || (database_ != nullptr && is_asleep());
}

}  // namespace bailiff::sim
