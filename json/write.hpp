#pragma once

#include <variant>

#include "json/value.hpp"
#include "platform/crypto.hpp"

namespace bailiff::json {

/// One line, with members in the author's order.
[[nodiscard]] std::string write(const Value& value);
[[nodiscard]] std::string write(const Object& object);

/// Appends a string, in quotes.
void append_quoted(std::string& out, std::string_view text);

/// As `write`, with a line break at its end.
[[nodiscard]] std::string write_line(const Value& value);

/// The length of what `write` would give.
[[nodiscard]] std::size_t written_size(const Value& value);

/// The RFC 8785 form, except that 64-bit integers keep their digits.
[[nodiscard]] std::string canonical(const Value& value);

/// The SHA-256 of the canonical form.
[[nodiscard]] Hash hash(const Value& value);

/// The same for an array of these, which are not copied into one.
using Element = std::variant<std::string_view, std::int64_t, const Value*, const Object*>;
[[nodiscard]] Hash hash_of_array(std::initializer_list<Element> items);

}  // namespace bailiff::json
