#pragma once

#include "json/value.hpp"
#include "platform/fallible.hpp"

namespace bailiff::rules {

/// Why a reply holds no one output. It never quotes the reply.
struct UnwrapError {
  std::string reason;
};

/// The JSON in a text reply, where only one reading is possible.
///
/// A byte order mark and a leading `<think>` block are dropped. The rest is either one JSON value, or text
/// with one JSON object in it. Nothing is repaired, and nothing is chosen by its position.
[[nodiscard]] Fallible<json::Value, UnwrapError> unwrap(std::string_view reply);

/// `text` without its `<think>` blocks. Only one that leads the text runs to the end if it is never closed.
[[nodiscard]] std::string without_thinking(std::string_view text);

inline constexpr std::string_view think_open = "<think>";
inline constexpr std::string_view think_close = "</think>";

}  // namespace bailiff::rules
