#pragma once

#include <optional>
#include <string>
#include <string_view>

// The marks between which models think aloud. What stands there is a draft: never an answer, and never
// stored.
namespace bailiff::rules {

inline constexpr std::string_view first_bytes_of_marks = "<[\xE2";

[[nodiscard]] std::string_view after_space(std::string_view text);

/// How much of `text`, from its start, is surely no draft's edge: a byte, or a whole block with no object in
/// it, such as a prompt may ask for beside its answer. 0 if it starts with any other mark, in any letter
/// case.
[[nodiscard]] std::size_t plain_text_ahead(std::string_view text);

/// What follows the think blocks that lead `text`; nothing if one of them is never closed.
[[nodiscard]] std::optional<std::string_view> after_leading_thinking(std::string_view text);

/// What follows the first mark, if that closes a block which the prompt opened. A quoted or a last one does
/// not.
[[nodiscard]] std::optional<std::string_view> after_unopened_thinking(std::string_view text);

/// `text` without its thinking. Only a block that leads the text runs to the end if it is never closed.
[[nodiscard]] std::string without_thinking(std::string_view text);

/// The part of a stream that cannot be thinking, even if its middle, with any marks there, was dropped.
[[nodiscard]] std::string_view clear_of_thinking(std::string_view text);

}  // namespace bailiff::rules
