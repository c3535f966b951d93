#pragma once

#include "adapters/adapter.hpp"

namespace bailiff::cli {

/// Puts a small question of our own to a route's model, as a run would, and waits for what comes of it.
/// Nothing is stored.
[[nodiscard]] Checkup try_with_a_call(Route route, const Adapter& adapter);

}  // namespace bailiff::cli
