#include "rules/intake/evening.hpp"

#include <algorithm>

#include "platform/text.hpp"
#include "platform/unicode.hpp"

namespace bailiff::rules {
namespace {

std::string_view without_end_spaces(std::string_view line) {
  while (!line.empty()) {
    std::size_t last = line.size() - 1;
    while (last > 0 && (line[last] & 0xC0) == 0x80) --last;
    if (line[last] > ' ' && line[last] <= '~') break;
    if (text::kind_of(text::code_points(line.substr(last)).front()) != text::Kind::space) break;
    line = line.substr(0, last);
  }
  return line;
}

/// Takes it off `text`, with its end.
std::string_view next_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

void even_in(json::Value& value, bool only_normalise) {
  if (value.is_string()) {
    value = only_normalise ? text::composed(json::string_of(value)) : evened(json::string_of(value));
  } else if (json::Array* elements = value.if_array()) {
    for (json::Value& element : *elements) even_in(element, only_normalise);
  } else if (json::Object* members = value.if_object()) {
    json::Object kept;
    for (auto& member : *members) {
      const bool is_prose =
          member.value().is_string() && (member.key() == "title" || member.key() == "description");
      even_in(member.value(), only_normalise && !is_prose);
      const std::string key = text::composed(member.key());
      // Two keys that look alike stay two.
      kept.emplace(members->contains(key) || kept.contains(key) ? std::string(member.key()) : key,
                   std::move(member.value()));
    }
    *members = std::move(kept);
  }
}

}  // namespace

std::string evened(std::string_view text) {
  std::string even;
  even.reserve(text.size());
  while (!text.empty()) {
    const std::string_view line = without_end_spaces(next_line(text));
    if (text::is_ascii(line)) {
      even += line;
    } else {
      std::string plain = text::composed(line);
      for (const std::string_view no_break : {"\u00A0", "\u2007", "\u202F"}) {
        if (plain.find(no_break) != std::string::npos) plain = text::replaced(plain, no_break, " ");
      }
      even += plain;
    }
    if (!even.empty()) even += '\n';
  }
  even.erase(even.find_last_not_of('\n') + 1);
  return even;
}

std::int64_t blank_lines_before(std::string_view text) {
  std::int64_t count = 0;
  while (!text.empty() && without_end_spaces(next_line(text)).empty()) ++count;
  return count;
}

void even_strings(json::Object& members) {
  for (auto& member : members) {
    const auto is_among = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::count(names, std::string_view(member.key())) > 0;
    };
    if (is_among({"instructions", "rubric", "input", "contract_id", "artifact_refs", "context_policy"}))
      even_in(member.value(), false);
    if (is_among({"return_contract", "policy"})) even_in(member.value(), true);
  }
}

}  // namespace bailiff::rules
