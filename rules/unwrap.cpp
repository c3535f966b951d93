#include "rules/unwrap.hpp"

#include <algorithm>

#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view after_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

bool is_word_byte(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

/// Whether what follows a `{` was meant as an object, well formed or not.
bool starts_object(std::string_view text) {
  text = after_space(text);
  for (const std::string_view start : {"\"", "'", "}", "“", "‘"}) {
    if (text.starts_with(start)) return true;
  }
  const auto word = static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_byte) - text.begin());
  return word > 0 && after_space(text.substr(word)).starts_with(':');
}

Fallible<json::Value, UnwrapError> only_object_in(std::string_view text) {
  std::optional<json::Value> found;
  for (auto at = text.find_first_of("{<"); at != npos; at = text.find_first_of("{<")) {
    text.remove_prefix(at);
    if (text.starts_with(think_open) || text.starts_with(think_close)) {
      return UnwrapError{"the reply has a stray think tag, so its answer cannot be told from its drafts"};
    }
    if (text.front() != '{' || !starts_object(text.substr(1))) {
      text.remove_prefix(1);
      continue;
    }
    auto object = json::parse_prefix(text);
    if (!object) return UnwrapError{"an object in the reply does not parse: " + object.error().reason};
    if (found && *found != object->value) return UnwrapError{"the reply holds two different JSON objects"};
    if (!found) found = std::move(object->value);
    text.remove_prefix(object->size);
  }
  if (!found) return UnwrapError{"the reply holds no JSON object"};
  return std::move(*found);
}

}  // namespace

Fallible<json::Value, UnwrapError> unwrap(std::string_view reply) {
  reply = after_space(text::without_byte_order_mark(reply));
  if (reply.starts_with(think_open)) {
    const auto close = reply.find(think_close);
    if (close == npos) return UnwrapError{"the reply ends inside its think block"};
    reply = after_space(reply.substr(close + think_close.size()));
  }
  if (reply.empty()) return UnwrapError{"the reply is empty"};
  if (auto whole = json::parse(reply)) return std::move(*whole);
  return only_object_in(reply);
}

std::string without_thinking(std::string_view text) {
  text = text::without_byte_order_mark(text);
  std::string kept;
  for (auto open = text.find(think_open); open != npos; open = text.find(think_open)) {
    const std::string_view before = text.substr(0, open);
    // Amid a line or a string, a tag is something that the reply talks about, and must not hide its verdict.
    const bool starts_line = text::trimmed(before.substr(before.rfind('\n') + 1)).empty();
    const auto close = starts_line ? text.find(think_close, open) : npos;
    if (starts_line && close == npos)
      return text::trimmed(kept).empty() && text::trimmed(before).empty() ? "" : kept.append(text);
    kept += starts_line ? before : text.substr(0, open + 1);
    text.remove_prefix(starts_line ? close + think_close.size() : open + 1);
  }
  return kept.append(text);
}

}  // namespace bailiff::rules
