#pragma once

#include <array>

#include "json/schema.hpp"
#include "messages/policy.hpp"
#include "messages/problem.hpp"

// What a `return_contract` must be like before anyone is asked to meet it.
namespace bailiff::rules {

/// Top-level members that would hold private reasoning, which is neither requested nor stored.
inline constexpr std::array<std::string_view, 4> reasoning_members{"chain_of_thought", "scratchpad",
                                                                   "thinking", "reasoning_content"};

/// That of a gate file which gives none. It is part of fingerprints, so it never changes.
[[nodiscard]] const json::Value& standard_contract();
inline constexpr std::string_view standard_quote_pointer = "/evidence/*/quote";

/// As Schema::compile. Each thread remembers the last few, because a pipeline's jobs share a few contracts.
[[nodiscard]] Fallible<json::Schema, json::SchemaError> compiled(const json::Value& contract);

/// Refuses a contract that cannot be enforced whole, or that asks for private reasoning.
[[nodiscard]] std::optional<Problem> check_contract(const json::Value& contract);

/// Refuses a pointer that is not one.
[[nodiscard]] std::optional<Problem> check_verdict_rule(const VerdictRule& rule);

/// Refuses a gate that could never give a verdict, or never a positive one. `contract` has passed its check.
[[nodiscard]] std::optional<Problem> check_gate(const json::Value& contract, const VerdictRule& rule);

/// The verdicts that `contract` lists, by an enum, a const or the type boolean. None if it lists none.
[[nodiscard]] json::Array verdicts_listed(const json::Value& contract, const VerdictRule& rule);

/// Refuses one that is not a pointer, or that leads to nothing which the question's contract allows.
[[nodiscard]] std::optional<Problem> check_quote_pointers(const json::Value& question,
                                                          const std::vector<std::string>& pointers);

}  // namespace bailiff::rules
