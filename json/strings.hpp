#pragma once

#include "json/value.hpp"

namespace bailiff::json {

/// Adds every string in `value`, at any depth, but no key. They last as long as `value` does.
inline void add_strings(const Value& value, std::vector<std::string_view>& all) {
  if (value.is_string()) all.push_back(string_of(value));
  for (const Value& element : elements(value)) add_strings(element, all);
  for (const auto& member : members(value)) add_strings(member.value(), all);
}

}  // namespace bailiff::json
