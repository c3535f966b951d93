#include "json/value.hpp"

#include <algorithm>
#include <charconv>

#include "platform/text.hpp"

namespace bailiff::json {
namespace {

std::optional<std::size_t> as_index(std::string_view step) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  const bool padded = step.size() > 1 && step.front() == '0';
  if (error != std::errc() || end != step.end() || padded) return std::nullopt;
  return index;
}

}  // namespace

const Value* find(const Value& value, std::string_view name) {
  return value.is_object() ? value.get_object().if_contains(name) : nullptr;
}

const Value& member(const Value& value, std::string_view name) {
  static const Value null;
  const Value* found = find(value, name);
  return found != nullptr ? *found : null;
}

std::string_view string_of(const Value& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

std::string string_at(const Value& value, std::string_view name) {
  return std::string(string_of(member(value, name)));
}

std::optional<std::string> optional_string_at(const Value& value, std::string_view name) {
  if (!member(value, name).is_string()) return std::nullopt;
  return string_at(value, name);
}

std::int64_t integer_at(const Value& value, std::string_view name, std::int64_t fallback) {
  boost::json::error_code not_an_integer;
  const auto integer = member(value, name).to_number<std::int64_t>(not_an_integer);
  return not_an_integer ? fallback : integer;
}

std::optional<std::int64_t> optional_integer_at(const Value& value, std::string_view name) {
  const Value& found = member(value, name);
  return found.is_int64() ? std::optional(found.get_int64()) : std::nullopt;
}

const Array& elements(const Value& value) {
  static const Array none;
  return value.is_array() ? value.get_array() : none;
}

const Object& members(const Value& value) {
  static const Object none;
  return value.is_object() ? value.get_object() : none;
}

std::vector<std::string> strings_of(const Value& array) {
  std::vector<std::string> strings;
  for (const Value& element : elements(array)) strings.emplace_back(string_of(element));
  return strings;
}

Array array_of(const std::vector<std::string>& strings) {
  Array array;
  for (const auto& string : strings) array.emplace_back(string);
  return array;
}

Value string_or_null(const std::optional<std::string>& text) {
  return text ? Value(*text) : Value();
}

std::size_t depth(const Value& value) {
  if (!value.is_structured()) return 0;
  std::size_t deepest = 0;
  for (const Value& element : elements(value)) deepest = std::max(deepest, depth(element));
  for (const auto& entry : members(value)) deepest = std::max(deepest, depth(entry.value()));
  return deepest + 1;
}

bool mentions(const Value& value, std::string_view needle) {
  const auto holds = [&](std::string_view text) {
    return !text.empty() && memmem(text.data(), text.size(), needle.data(), needle.size()) != nullptr;
  };
  return holds(string_of(value)) ||
         std::ranges::any_of(elements(value),
                             [&](const Value& element) { return mentions(element, needle); }) ||
         std::ranges::any_of(members(value), [&](const auto& entry) {
           return holds(entry.key()) || mentions(entry.value(), needle);
         });
}

std::string pointer_to(std::string_view parent, std::string_view name) {
  return std::string(parent) + "/" + text::replaced(text::replaced(name, "~", "~0"), "/", "~1");
}

std::string pointer_to(std::string_view parent, std::size_t index) {
  return std::string(parent) + "/" + std::to_string(index);
}

std::optional<std::vector<std::string>> pointer_steps(std::string_view pointer) {
  std::vector<std::string> steps;
  if (!pointer.empty() && pointer.front() != '/') return std::nullopt;
  for (std::size_t i = 0; i < pointer.size(); ++i) {
    if (pointer[i] == '/') {
      steps.emplace_back();
    } else if (pointer[i] != '~') {
      steps.back() += pointer[i];
    } else if (pointer.substr(i, 2) == "~0" || pointer.substr(i, 2) == "~1") {
      steps.back() += pointer[++i] == '0' ? '~' : '/';
    } else {
      return std::nullopt;
    }
  }
  return steps;
}

const Value* resolve(const Value& root, std::string_view pointer) {
  const auto steps = pointer_steps(pointer);
  if (!steps) return nullptr;
  const Value* value = &root;
  for (const auto& step : *steps) {
    const auto index = as_index(step);
    value = value->is_array() && index ? value->get_array().if_contains(*index) : find(*value, step);
    if (value == nullptr) break;
  }
  return value;
}

std::string field_name(std::string_view pointer) {
  std::string name;
  for (const auto& step : pointer_steps(pointer).value_or(std::vector<std::string>())) {
    if (as_index(step)) {
      name += "[" + step + "]";
    } else {
      name += (name.empty() ? "" : ".") + text::head(step, 80);
    }
  }
  return name;
}

}  // namespace bailiff::json
