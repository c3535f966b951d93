#pragma once

#include <span>

#include "rules/spend/booking.hpp"

namespace bailiff::rules {

/// What an answer will probably cost.
struct Forecast {
  /// With the calls that bring none, and supposing that another has filled the cache.
  Amount likely;
  /// What that one pays on top.
  Amount to_fill_cache;
  /// How many it goes by. With none it is a guess.
  std::int64_t past_calls = 0;
};

/// It goes by the calls that the route made for `answered`.
[[nodiscard]] Forecast forecast_for(const Route& route, const Size& size, std::span<const Handoff> answered);

}  // namespace bailiff::rules
