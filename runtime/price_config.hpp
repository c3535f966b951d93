#pragma once

#include <filesystem>

#include "messages/problem.hpp"
#include "messages/route.hpp"

namespace bailiff {

/// Reads a route's price: as it is stated, or from the table that it names, which is in LiteLLM's format.
[[nodiscard]] std::optional<Problem> read_price(Route& route, const json::Value& given,
                                                const std::string& pointer,
                                                const std::filesystem::path& folder);

}  // namespace bailiff
