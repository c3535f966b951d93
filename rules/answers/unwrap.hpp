#pragma once

#include "json/value.hpp"
#include "platform/fallible.hpp"

namespace bailiff::rules {

/// Why a reply holds no one output. It never quotes the reply.
struct UnwrapError {
  std::string reason;
};

/// Stands in the prose where the output stood, so that the words before it do not run into those after it.
inline constexpr std::string_view place_of_output = "()\n";

struct Unwrapped {
  json::Value output;
  /// What stood around it, but for thinking. Empty if the reply was JSON alone.
  std::string prose;
};

/// The JSON in a text reply, where only one reading is possible.
///
/// A byte order mark and leading thinking are dropped. The rest is either one JSON value, or text with one
/// JSON object in it. Nothing is repaired, and nothing is chosen by its position.
[[nodiscard]] Fallible<Unwrapped, UnwrapError> unwrap(std::string_view reply);

}  // namespace bailiff::rules
