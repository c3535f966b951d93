#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"
#include "messages/route.hpp"

namespace bailiff::rules {

/// What the routes could yet cost if this were submitted, and retried if it has stopped. `most` supposes that
/// every attempt which it has left is used, each at its worst on the dearest route that fits.
[[nodiscard]] Expected<json::Object> estimate(const Found& found, const Submission& submission,
                                              const std::vector<Route>& routes);

}  // namespace bailiff::rules
