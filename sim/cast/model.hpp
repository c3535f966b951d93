#pragma once

#include "platform/http.hpp"
#include "sim/cast/conduct.hpp"

// A simulated model, behind either provider's format.
namespace bailiff::sim {

[[nodiscard]] ReviewRecord& begin_review(World& world, const Route& route, json::Value packet);

/// Offers their chance to the faults by which a server turns a request away.
[[nodiscard]] std::optional<HttpResult> refusal_of(World& world, const Route& route, const std::string& about,
                                                   const json::Value& request);

/// Its reply, which is billed whether or not it arrives. A limit may cut the text of `conduct` short.
[[nodiscard]] HttpResult completion(World& world, const Route& route, const json::Value& request,
                                    Conduct& conduct, ReviewRecord& record);

}  // namespace bailiff::sim
