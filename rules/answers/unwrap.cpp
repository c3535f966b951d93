#include "rules/answers/unwrap.hpp"

#include <algorithm>

#include "json/parse.hpp"
#include "rules/answers/thinking.hpp"

namespace bailiff::rules {
namespace {

bool is_part_of_a_word(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

/// Whether what follows a `{` was meant as an object, well formed or not.
bool starts_object(std::string_view text) {
  text = after_space(text);
  for (const std::string_view start : {"\"", "'", "}", "“", "‘"}) {
    if (text.starts_with(start)) return true;
  }
  const auto word =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_part_of_a_word) - text.begin());
  return word > 0 && after_space(text.substr(word)).starts_with(':');
}

Fallible<Unwrapped, UnwrapError> only_object_in(std::string_view text) {
  static const std::string objects_and_marks = "{" + std::string(first_bytes_of_marks);
  std::optional<json::Value> found;
  std::string prose;
  for (auto at = text.find_first_of(objects_and_marks); at != std::string_view::npos;
       at = text.find_first_of(objects_and_marks)) {
    prose += text.substr(0, at);
    text.remove_prefix(at);
    const std::size_t plain = plain_text_ahead(text);
    if (plain == 0)
      return UnwrapError{"the reply has a stray think tag, so its answer cannot be told from its drafts"};
    if (text.front() != '{' || !starts_object(text.substr(1))) {
      prose += text.substr(0, plain);
      text.remove_prefix(plain);
      continue;
    }
    auto object = json::parse_prefix(text);
    if (!object) return UnwrapError{"an object in the reply does not parse: " + object.error().reason};
    if (found && *found != object->value) return UnwrapError{"the reply holds two different JSON objects"};
    if (!found) found = std::move(object->value);
    prose += place_of_output;
    text.remove_prefix(object->size);
  }
  if (!found) return UnwrapError{"the reply holds no JSON object"};
  return Unwrapped{std::move(*found), std::move(prose.append(text))};
}

Fallible<Unwrapped, UnwrapError> unwrap_as_it_is(std::string_view reply) {
  const auto rest = after_leading_thinking(reply);
  if (!rest) return UnwrapError{"the reply ends inside its think block"};
  if (rest->empty()) return UnwrapError{"the reply is empty"};
  if (auto whole = json::parse(*rest)) return Unwrapped{std::move(*whole)};
  return only_object_in(*rest);
}

}  // namespace

// A closing mark inside a sound object is text, so the reply is first read as if it had no thinking.
Fallible<Unwrapped, UnwrapError> unwrap(std::string_view reply) {
  auto unwrapped = unwrap_as_it_is(reply);
  const auto rest = unwrapped ? std::nullopt : after_unopened_thinking(reply);
  if (rest) return unwrap_as_it_is(*rest);
  return unwrapped;
}

}  // namespace bailiff::rules
