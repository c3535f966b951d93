#pragma once

#include "platform/http.hpp"
#include "sim/world/world.hpp"

namespace bailiff::sim {

/// Answers one request to a route's batch API. All that it keeps is in the world's history, and so outlives
/// any server. `packets` has those that the requests were made from, by attempt.
[[nodiscard]] HttpResult answer_about_batches(World& world, const RoutePlan& plan, const HttpRequest& request,
                                              const std::map<std::string, json::Value>& packets);

}  // namespace bailiff::sim
