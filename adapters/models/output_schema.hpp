#pragma once

#include "messages/route.hpp"

namespace bailiff {

/// The shape that a provider is asked to hold its output to. The whole contract is still enforced here.
struct OutputSchema {
  json::Value schema;
  /// Every member of every object is required, which OpenAI's strict mode demands.
  bool is_strict = true;
};

/// The part of a contract that every provider accepts: closed objects, typed lists, choices and no bounds.
/// Nothing if the contract needs more than that, as a map or a recursion does.
[[nodiscard]] std::optional<OutputSchema> reduced(const json::Value& contract);

/// What a route sends for this question, as its `structured_output` has it.
[[nodiscard]] std::optional<OutputSchema> output_schema(const Route& route, const json::Value& question);

}  // namespace bailiff
