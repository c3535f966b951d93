#include "sim/world/deployment.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

/// Long enough for the members to find each other. An idle cluster still takes steps, so it is no longer.
constexpr Millis time_to_assemble = 2s;

}  // namespace

Deployment::Deployment(World& world, const Server::Happen& happen) : world_(world), wires_(world) {
  const Scenario& scenario = world.scenario;
  if (scenario.is_cluster()) world.agenda.move_to(-time_to_assemble);
  if (scenario.servers > 0) database_ = std::make_unique<Database>(world, [this] { check_none_is_active(); });
  for (const std::string& name : scenario.server_names())
    machines_.push_back(&servers_.emplace_back(world, name, wires_, database_.get(), happen));
  for (const NodePlan& plan : scenario.nodes) machines_.push_back(&nodes_.emplace_back(world, wires_, plan));
  // So the first takes the helm.
  servers_.front().boot();
  for (Server& server : servers_) {
    if (!server.is_up()) world.agenda.after(time_to_assemble / 20, [&server] { server.boot(); });
  }
}

void Deployment::receive(Server::Message message, Server::Respond respond) {
  Server& server = servers_.size() > 1 ? servers_[world_.dice.below(servers_.size())] : servers_.front();
  if (server.is_up() && !server.is_active()) ++world_.tally.cases["call_to_standby"];
  server.receive(std::move(message), std::move(respond));
}

void Deployment::notice_hang_up() {
  for (Server& server : servers_) server.notice_hang_up();
}

Server& Deployment::active() {
  const auto occupant = database_ ? database_->helm().occupant : std::nullopt;
  return occupant ? *std::ranges::find(servers_, occupant->name, &Server::name) : servers_.front();
}

std::size_t Deployment::runnable() const {
  std::size_t count = 0;
  for (const Machine* machine : machines_) count += machine->runnable();
  return count;
}

std::uint64_t Deployment::run(std::size_t choice) {
  std::size_t place = 0;
  for (; choice >= machines_.at(place)->runnable(); ++place) choice -= machines_[place]->runnable();
  return machines_[place]->run(choice) + (place << 32);
}

Millis Deployment::next_time() const {
  Millis next = Millis::max();
  for (const Machine* machine : machines_) next = std::min(next, machine->next_time());
  return next;
}

void Deployment::catch_up() {
  for (Machine* machine : machines_) machine->catch_up();
}

bool Deployment::suffer(const Fault& fault, Server* at) {
  using enum FaultKind;
  if (describe(fault.kind).aim == Aim::node) return strike_node(fault);
  if (fault.kind == restart_database) return database_ && database_->restart(fault.lasts);
  Server* server = server_for(fault, at);
  if (server == nullptr) return false;
  if (fault.kind == FaultKind::kill_actor) return this->kill_actor(fault.target, *server);
  if (fault.kind == partition_server || fault.kind == lose_database) return this->cut_off(*server, fault);
  return server->suffer(fault);
}

Server* Deployment::server_for(const Fault& fault, Server* at) {
  if (fault.target != standby_name) return at != nullptr ? at : &active();
  const auto standby = std::ranges::find_if(servers_, [&](const Server& one) { return &one != &active(); });
  return standby != servers_.end() ? &*standby : nullptr;
}

bool Deployment::strike_node(const Fault& fault) {
  using enum FaultKind;
  std::vector<Node*> named;
  for (Node& node : nodes_) {
    if (node.is_up() && (fault.target.empty() || node.name() == fault.target)) named.push_back(&node);
  }
  if (named.empty()) return false;
  Node& node = *world_.dice.pick(named);
  if (fault.kind == kill_node) return node.kill(fault, false);
  if (fault.kind == freeze_node) return node.freeze(fault);
  if (fault.kind == drain_node) return node.stop(fault);
  wires_.cut_off(node.name(), fault.lasts);
  world_.note(node.name(), "", "is cut off for " + spoken(fault.lasts), Tone::fault).until =
      world_.now() + fault.lasts;
  return true;
}

bool Deployment::cut_off(const Server& server, const Fault& fault) {
  const bool is_whole = fault.kind == FaultKind::partition_server;
  if (is_whole ? !world_.scenario.is_cluster() : !database_) return false;
  if (is_whole) wires_.cut_off(server.name(), fault.lasts);
  if (database_) database_->cut_off(server.name(), fault.lasts);
  world_
      .note(server.name(), "",
            fmt::format("is cut off from {} for {}", is_whole ? "all but its clients" : "the database",
                        spoken(fault.lasts)),
            Tone::fault)
      .until = world_.now() + fault.lasts;
  return true;
}

bool Deployment::kill_actor(const std::string& role, Server& server) {
  std::vector<Machine*> hosts;
  if (server.has_actor(role)) hosts.push_back(&server);
  for (Node& node : nodes_) {
    if (node.has_actor(role)) hosts.push_back(&node);
  }
  return !hosts.empty() && (hosts.size() > 1 ? world_.dice.pick(hosts) : hosts.front())->kill_actor(role);
}

void Deployment::check_none_is_active() {
  for (const Server& server : servers_) {
    if (server.is_active())
      world_.usurpations.push_back(
          fmt::format("The helm was taken while {} still believed that it was active.", server.name()));
  }
}

void Deployment::restart_for_survey() {
  for (Machine* machine : machines_) machine->switch_off();
  world_.agenda.clear();
  if (database_) database_->restart_for_survey();
  active().boot_for_survey();
}

bool Deployment::is_busy() const {
  return std::ranges::any_of(servers_, &Server::is_busy) || std::ranges::any_of(nodes_, &Node::is_busy);
}

bool Deployment::is_delivering(const std::string& receipt_id) const {
  return std::ranges::any_of(servers_,
                             [&](const Server& server) { return server.is_delivering(receipt_id); });
}

}  // namespace bailiff::sim
