#pragma once

#include "messages/route.hpp"
#include "messages/work.hpp"

// A node is trusted with its questions, and not with the server's health or its store.
namespace bailiff::rules {

/// Why a node may not offer these routes, if it may not. No config that bailiff accepts gives such routes.
[[nodiscard]] std::optional<std::string> flaw_in_offer(const std::vector<Route>& routes);

/// What a node reports, without any label that could not be stored or journalled. The reply is left as it is.
[[nodiscard]] Outcome made_storable(Outcome outcome);

}  // namespace bailiff::rules
