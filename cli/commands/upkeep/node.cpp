#include <csignal>

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/deployment.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/log.hpp"
#include "runtime/node_runtime.hpp"

namespace bailiff::cli {
namespace {

std::vector<Route> routes_in(const Options& options) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input, "A node takes no --server. Give the server's cluster port with --join.");
  Config config = find_place(options).runtime_options.config;
  if (config.routes.empty()) {
    throw Failure(
        Exit::bad_input,
        config.file.empty()
            ? "A node runs the routes of its own config, and there is no bailiff.yaml here or above. "
              "--config names one."
            : config.file.string() + " has no routes, so this node could do nothing. Add one.");
  }
  if (!config.consumers.empty() || !config.webhooks.empty())
    log::warn("the consumers and webhooks of this config are passed over, as only a server has those");
  return std::move(config.routes);
}

void announce(const Options& options, const std::string& node, const std::string& server,
              const std::string& address) {
  log::write(log::Level::info, "joined", {{"server", server}, {"address", address}});
  options.json
      ? print_json(json::write(json::Object{{"node", node}, {"server", server}, {"address", address}}))
      : print_line(fmt::format("Node {} has joined {} at {}", node, server, address));
  (void)std::fflush(stdout);
}

}  // namespace

Exit run_node(const Options& options, const NodeOptions& how) {
  NodePlan plan{credentials_in(how.certificate, MemberKind::node), {}, routes_in(options)};
  for (const std::string& address : how.addresses) plan.addresses.push_back(address_in("--join", address));
  if (plan.addresses.empty()) (void)address_in("--join", "");
  plan.on_joined = std::bind_front(announce, options, plan.credentials.self.name);
  catch_stop_signals();
  (void)std::signal(SIGPIPE, SIG_IGN);
  NodeRuntime node(std::move(plan));
  await_stop_signal([&] {
    if (const auto refusal = node.refusal()) throw Failure(Exit::bad_input, *refusal);
  });
  node.drain(Millis(how.drain_ms));
  log::info("stopped");
  return Exit::ok;
}

}  // namespace bailiff::cli
