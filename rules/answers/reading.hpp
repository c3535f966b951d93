#pragma once

#include "messages/work.hpp"

// A server whose context is too short may drop most of a prompt and say nothing. Only its count of tokens
// tells.
namespace bailiff::rules {

/// Fewer tokens than any real tokenizer makes of `text`. bench/token_floor.py measures the margin.
[[nodiscard]] std::int64_t token_floor(std::string_view text);

/// The same for a whole question. Our own words around it, and its contract, are left as a margin.
[[nodiscard]] std::int64_t floor_of_question(const Texts& texts);

/// The failure that a call to a model was, if its server read only a part of the question. A valid negative
/// answer is none: a fault in a part is a fault in the whole.
[[nodiscard]] std::optional<Failure> dropped_prompt(const Dossier& dossier, const Attempt& attempt,
                                                    const Outcome& outcome);

}  // namespace bailiff::rules
