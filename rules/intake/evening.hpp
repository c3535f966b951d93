#pragma once

#include "json/value.hpp"

// One text is one question, however it was saved.
namespace bailiff::rules {

/// Without what no reader sees: other normal forms, no-break spaces, spaces at a line's end, and blank lines
/// at either end. Its lines end with LF, and those in between keep their places.
[[nodiscard]] std::string evened(std::string_view text);

/// How many blank lines come before the first with anything on it.
[[nodiscard]] std::int64_t blank_lines_before(std::string_view text);

/// Evens the strings among the members of a question, of a handoff or of its job. In a contract or a policy a
/// space may matter, so but for titles and descriptions those are only normalised.
void even_strings(json::Object& members);

}  // namespace bailiff::rules
