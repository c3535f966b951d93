#pragma once

#include "json/value.hpp"

namespace bailiff::rules {

/// So that one answer cannot keep a thread searching. Any more count as not found.
inline constexpr std::size_t most_quotes_checked = 1000;

/// The places in `output` that `pointers` lead to, whose quote is in no string of `input`. White space, quote
/// marks, dashes, emphasis, letter case and normalisation make no difference, and an ellipsis stands for any
/// words. A list at such a place is a list of quotes, and null is none.
[[nodiscard]] std::vector<std::string> unverified_quotes(const json::Value& input, const json::Value& output,
                                                         const std::vector<std::string>& pointers);

}  // namespace bailiff::rules
