#include "sim/world/node.hpp"

#include "cluster/node.hpp"
#include "sim/cast/reviewers.hpp"

namespace bailiff::sim {
namespace {

constexpr Millis patience_with_reviewers = 10s;

}  // namespace

struct Node::Process {
  Process(Node& node, World& world)
      : reviewers(world),
        calls(node, edge, "route", reviewers, reviewers),
        port(node.wires_, {node.name(), MemberKind::node, node.name()}, edge),
        setup{.clock = node,
              .dialler = port,
              .addresses = world.scenario.server_names(),
              .process = world.dice.hex(16),
              .on_joined = [&node](const std::string& server,
                                   const std::string&) { node.note("joins " + server, Tone::plain); },
              .on_refused = [&world](const std::string& why) { world.mishaps.push_back(why); }},
        actors(node.now().steady) {
    for (const std::string& name : node.plan_.routes)
      setup.routes.push_back(world.scenario.route_named(name).route);
    setup.connect_routes(calls, calls, Reviewers::variables());
    reviewers.overhear(setup.routes, setup.adapters);
    actors.start(setup);
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    port.unplug(true);
    actors.halt();
    reviewers.kill_all();
    edge.drop_all();
  }

  ManualExecutor edge;
  Reviewers reviewers;
  CallsWithFaults calls;
  Wires::Port port;
  cluster::NodeSetup setup;
  SteppedActors actors;
};

Node::Node(World& world, Wires& wires, const NodePlan& plan)
    : Machine(world, plan.name), wires_(wires), plan_(plan) {
  world.agenda.at(plan.starts.value_or(world.now()), [this] { boot(); });
}

Node::~Node() {
  switch_off();
}

bool Node::is_busy() const {
  return !is_running() || process_->reviewers.is_busy();
}

Machine::Workings Node::start_process() {
  process_ = std::make_unique<Process>(*this, world_);
  return {&process_->actors, &process_->edge};
}

void Node::isolate(bool loses_power) {
  if (process_) process_->port.unplug(!loses_power);
}

void Node::drop_process() {
  process_.reset();
}

void Node::begin_stop() {
  process_->actors.stop(patience_with_reviewers);
}

}  // namespace bailiff::sim
