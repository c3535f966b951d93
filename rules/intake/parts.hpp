#pragma once

#include "json/value.hpp"

// The parts of a question, by which one version of it is told from another.
namespace bailiff::rules {

/// Whether an input has other members beside a `text`.
[[nodiscard]] bool has_context(const json::Value& input);

/// The hash of each: `text`, `context:NAME`, `rubric`, `contract`, and `instructions` for all the rest.
[[nodiscard]] json::Object parts_of(const json::Value& question);

/// The name of the part that a member of the input is.
[[nodiscard]] std::string part_for(std::string_view member);

/// The names of those that differ, or that only one has.
[[nodiscard]] std::vector<std::string> changed_parts(const json::Object& before, const json::Object& after);

}  // namespace bailiff::rules
