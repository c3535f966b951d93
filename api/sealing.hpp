#pragma once

#include "api/exchange.hpp"

namespace bailiff::api {

/// Calls the operation's handler, and keeps from its reply the votes that are sealed from the caller. No
/// handler has to remember them.
void handle_with_votes_sealed(const Operation& operation, Exchange& exchange);

}  // namespace bailiff::api
