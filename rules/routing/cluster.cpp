#include "rules/routing/cluster.hpp"

#include <algorithm>

namespace bailiff::rules {
namespace {

/// After every route of the server's own config.
constexpr std::size_t first_rank_on_a_node = 1000;

/// All that decides which handoffs fit it.
auto profile_of(const Route& route) {
  return std::tuple(route.name, route.classes, route.capabilities, route.max_input_bytes, route.caller,
                    route.reviewers, route.price.has_value(), route.model);
}

std::size_t unused_profile(const Routes& routes) {
  return routes.empty() ? 0 : std::ranges::max(routes, {}, &RouteStatus::profile).profile + 1;
}

auto find_on_node(Routes& routes, const std::string& node, const std::string& name) {
  return std::ranges::find_if(routes, [&](const RouteStatus& status) {
    return status.route.node == node && status.route.name == name;
  });
}

/// Nodes that come and go under new names take over the places of those that have gone.
RouteStatus& place_for(Routes& routes, const Route& route, std::size_t profile) {
  if (const auto own = find_on_node(routes, route.node, route.name); own != routes.end()) return *own;
  const auto spare = std::ranges::find_if(routes, [&](const RouteStatus& status) {
    return status.presence == Presence::gone && status.running == 0 && status.profile == profile;
  });
  return spare != routes.end() ? *spare = {} : routes.emplace_back();
}

}  // namespace

Vigil after_look(const std::optional<Vigil>& before, HelmState seen, Instant now) {
  return before && before->helm == seen ? *before : Vigil{std::move(seen), now};
}

bool may_take_helm(const Vigil& vigil, const Occupant& self, Instant now) {
  const std::optional<Occupant>& occupant = vigil.helm.occupant;
  if (!occupant || occupant->process == self.process) return true;
  // The margin is for clocks that run at different rates.
  return now >= vigil.since + occupant->tenure + occupant->tenure / 4;
}

bool admit_node(Routes& routes, const std::string& node, const std::vector<Route>& offered) {
  withdraw_node(routes, node, Presence::gone);
  bool is_any_new = false;
  for (std::size_t place = 0; place < offered.size(); ++place) {
    Route route = offered[place];
    route.node = node;
    const auto like = std::ranges::find(routes, profile_of(route),
                                        [](const RouteStatus& status) { return profile_of(status.route); });
    is_any_new = is_any_new || like == routes.end();
    const std::size_t profile = like != routes.end() ? like->profile : unused_profile(routes);
    RouteStatus& status = place_for(routes, route, profile);
    // It may have been started again with the key that it lacked.
    if (status.pause && status.pause->needs_mending) status.pause->is_over = true;
    if (status.route.requests_per_minute != route.requests_per_minute) status.starts.clear();
    status.route = std::move(route);
    status.rank = first_rank_on_a_node + place;
    status.profile = profile;
    status.presence = Presence::here;
  }
  return is_any_new;
}

void withdraw_node(Routes& routes, const std::string& node, Presence presence) {
  for (RouteStatus& status : routes) {
    if (status.route.node == node && status.presence != Presence::gone) status.presence = presence;
  }
}

std::size_t place_on_node(Routes& routes, const std::string& node, const std::string& route) {
  if (const auto own = find_on_node(routes, node, route); own != routes.end()) return own - routes.begin();
  routes.push_back({.route = {.name = route, .node = node},
                    .profile = unused_profile(routes),
                    .presence = Presence::gone});
  return routes.size() - 1;
}

}  // namespace bailiff::rules
