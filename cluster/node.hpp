#pragma once

#include "adapters/adapter.hpp"
#include "messages/wire.hpp"

namespace bailiff::cluster {

/// All that a worker node stands on. It outlives the node's actors.
struct NodeSetup {
  const Clock& clock;
  Dialler& dialler;
  /// The servers' cluster addresses, which it tries in turn.
  std::vector<std::string> addresses;
  /// Random, so that it tells this run of the node from another.
  std::string process;
  std::vector<Route> routes;
  /// One for each route.
  std::vector<std::unique_ptr<Adapter>> adapters;
  /// Told the server's name and address each time that it joins.
  std::function<void(const std::string&, const std::string&)> on_joined;
  /// Told why, if it ends because every server has refused it.
  std::function<void(const std::string&)> on_refused;

  /// Makes the adapters, which take what they name from `variables`.
  void connect_routes(Processes& processes, Http& http, const Variables& variables) {
    for (Route& route : routes) {
      const bool needs_server = route.kind == RouteKind::human || route.kind == RouteKind::github;
      route.obstacle = needs_server  ? "Its answers come over HTTP, so it belongs in the server's config."
                       : route.batch ? "A batch outlives a node, so it belongs in the server's config."
                                     : obstacle_to(route, variables, false);
      adapters.push_back(make_adapter(route, processes, http, variables));
    }
  }
};

}  // namespace bailiff::cluster
