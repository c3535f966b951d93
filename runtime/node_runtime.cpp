#include "runtime/node_runtime.hpp"

#include "cluster/actors.hpp"
#include "cluster/tls_network.hpp"
#include "messages/actors/actor.hpp"
#include "platform/random.hpp"
#include "runtime/actor_host.hpp"

namespace bailiff {

struct NodeRuntime::Parts {
  explicit Parts(NodePlan plan)
      : network(plan.credentials),
        setup{.clock = clock,
              .dialler = network,
              .addresses = std::move(plan.addresses),
              .process = SystemRandom().hex(16),
              .routes = std::move(plan.routes),
              .on_joined = std::move(plan.on_joined),
              .on_refused = [this](const std::string& why) {
                const std::lock_guard lock(mutex);
                refusal = why;
              }} {
    setup.connect_routes(processes, http, own_variables());
    for (const Route& route : setup.routes) {
      if (route.obstacle) log::warn("route {} cannot be used. {}", route.name, *route.obstacle);
    }
    node = cluster::spawn_node(host.actors, setup);
    end_process_if_it_dies(node);
  }

  SystemClock clock;
  SystemProcesses processes;
  SystemHttp http;
  cluster::TlsNetwork network;
  std::mutex mutex;
  std::optional<std::string> refusal;
  cluster::NodeSetup setup;
  ActorHost host;
  cluster::NodeHandle node;
};

NodeRuntime::NodeRuntime(NodePlan plan) : parts_(std::make_unique<Parts>(std::move(plan))) {}

NodeRuntime::~NodeRuntime() {
  drain(0ms);
}

void NodeRuntime::drain(Millis patience) {
  tell(parts_->node, Stop{patience});
  parts_->host.actors.await_all_actors_done();
  // These threads hold handles to actors, which must not outlive the actor system.
  parts_->network.finish();
  parts_->processes.wait_until_idle();
  parts_->http.finish();
}

std::optional<std::string> NodeRuntime::refusal() const {
  const std::lock_guard lock(parts_->mutex);
  return parts_->refusal;
}

}  // namespace bailiff
