#pragma once

#include "rules/routing/roster.hpp"
#include "rules/routing/routing.hpp"

namespace bailiff::rules {

// Says why things stand as they do. Nothing here decides anything.

/// What a process knows beside the handoff itself.
struct Situation {
  const Routes& routes;
  const Roster& roster;
  const Treasury& treasury;
  /// It would start the handoff.
  bool wanted = true;
  /// A service could reach it with a later answer.
  bool listens = true;
  Now now;
  /// It takes nodes, and has not been up for long enough to know that none will come.
  bool awaits_nodes = false;
  /// One is out on a route that has left the config.
  bool has_stranded_batch = false;
};

/// Why a handoff is queued, or whom its attempt has been handed to; nothing otherwise.
[[nodiscard]] std::optional<Waiting> why_waiting(const Handoff& handoff, const Situation& situation);

/// Each route: what it declares, how it is doing, and how its last call ended. With a handoff, also whether
/// it is eligible for that, and why.
[[nodiscard]] json::Array describe_routes(const std::vector<Observation>& observed, const Handoff* handoff,
                                          const Situation& situation);

}  // namespace bailiff::rules
