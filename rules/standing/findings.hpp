#pragma once

#include "messages/item.hpp"

// Findings are the quotes of an answer, found in the user's own files.
namespace bailiff::rules {

/// Adds a `{quote, fault}` for each quote in its output, and says whether it has any.
bool add_quotes(json::Array& quotes, const Dossier& answered);

/// Those quotes as `{file, line, quote, fault}`. The line is null for one that is not found. An item with no
/// place for its text is the file of its own name.
[[nodiscard]] json::Array findings_from(const json::Array& quotes, const json::Value& input,
                                        const Item& item);

}  // namespace bailiff::rules
