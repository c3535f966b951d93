#pragma once

#include "messages/problem.hpp"
#include "messages/route.hpp"

namespace bailiff {

/// Reads how a route's model is to be asked, and works out what its server needs. It has its URL and its
/// price.
[[nodiscard]] std::optional<Problem> read_model(Route& route, const json::Value& given,
                                                const std::string& pointer);

}  // namespace bailiff
