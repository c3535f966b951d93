#pragma once

#include "messages/helm.hpp"
#include "rules/routing/health.hpp"

// When a member of a cluster counts as gone, and what follows from that.
namespace bailiff::rules {

inline constexpr Millis ping_interval = 1s;
/// A connection that is silent for this long is closed, and its node is lost.
inline constexpr Millis longest_silence = 5s;
/// For a connection to be made and welcomed.
inline constexpr Millis time_to_connect = 3s;
/// A node whose connection breaks keeps its attempts for this long.
inline constexpr Millis time_to_reconnect = 2s;
/// And for this long if it was the server that was away. It has to notice that, and find the new one.
inline constexpr Millis time_to_rejoin = 15s;

inline constexpr Millis usual_tenure = 3s;

/// What a standby has seen of the helm, and since when it has seen no change.
struct Vigil {
  HelmState helm;
  Instant since;
};

/// `now` is taken after the look, so the occupant began its last confirmation before `since`.
[[nodiscard]] Vigil after_look(const std::optional<Vigil>& before, HelmState seen, Instant now);

/// Whether no other server can still believe that it is active. `self` has no tenure.
[[nodiscard]] bool may_take_helm(const Vigil& vigil, const Occupant& self, Instant now);

/// Makes `offered` the routes of `node`. Returns whether one of them is unlike any before, in which case
/// queued handoffs must be enqueued again.
bool admit_node(Routes& routes, const std::string& node, const std::vector<Route>& offered);

/// Its routes take no more work. They keep their places, as attempts may still hold slots on them.
void withdraw_node(Routes& routes, const std::string& node, Presence presence);

/// The place of a node's route. One is made if the node has yet to join, as after a restart.
[[nodiscard]] std::size_t place_on_node(Routes& routes, const std::string& node, const std::string& route);

}  // namespace bailiff::rules
