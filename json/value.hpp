#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

namespace bailiff::json {

/// Members keep the author's order. For values from our parsers, `==` means equal canonical form.
using Value = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;

/// The member `name`, or null if `value` is no object or has none.
[[nodiscard]] const Value* find(const Value& value, std::string_view name);

/// The member `name`, or JSON null.
[[nodiscard]] const Value& member(const Value& value, std::string_view name);

/// The content of a string; empty for any other value.
[[nodiscard]] std::string_view string_of(const Value& value);

/// The member `name` if it is a string, and otherwise empty.
[[nodiscard]] std::string string_at(const Value& value, std::string_view name);

/// The member `name` if it is a string.
[[nodiscard]] std::optional<std::string> optional_string_at(const Value& value, std::string_view name);

/// The member `name` if it is an integer, and otherwise `fallback`.
[[nodiscard]] std::int64_t integer_at(const Value& value, std::string_view name, std::int64_t fallback = 0);
[[nodiscard]] std::optional<std::int64_t> optional_integer_at(const Value& value, std::string_view name);

/// The elements of an array or the members of an object; none for any other value.
[[nodiscard]] const Array& elements(const Value& value);
[[nodiscard]] const Object& members(const Value& value);

[[nodiscard]] std::vector<std::string> strings_of(const Value& array);
[[nodiscard]] Array array_of(const std::vector<std::string>& strings);
[[nodiscard]] Value string_or_null(const std::optional<std::string>& text);

/// How many arrays and objects enclose the innermost value.
[[nodiscard]] std::size_t depth(const Value& value);

/// Whether `needle` is part of any string or key.
[[nodiscard]] bool mentions(const Value& value, std::string_view needle);

/// An RFC 6901 pointer, one step further in.
[[nodiscard]] std::string pointer_to(std::string_view parent, std::string_view name);
[[nodiscard]] std::string pointer_to(std::string_view parent, std::size_t index);

/// The steps of a pointer, unescaped; nothing if it is not one.
[[nodiscard]] std::optional<std::vector<std::string>> pointer_steps(std::string_view pointer);

/// The value at `pointer`, or null.
[[nodiscard]] const Value* resolve(const Value& root, std::string_view pointer);

/// `/routes/0/name` as people write it: `routes[0].name`.
[[nodiscard]] std::string field_name(std::string_view pointer);

}  // namespace bailiff::json
