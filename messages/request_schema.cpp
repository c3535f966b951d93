#include "messages/request_schema.hpp"

#include <algorithm>

#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

bool takes_null(const json::Value* schema) {
  return schema != nullptr && std::ranges::count(json::strings_of(json::member(*schema, "type")), "null") > 0;
}

void drop_declared_nulls(json::Value& value, const json::Value& schema) {
  if (const json::Value* items = json::find(schema, "items"); items != nullptr && value.is_array()) {
    for (json::Value& element : value.get_array()) drop_declared_nulls(element, *items);
  }
  json::Object* object = value.if_object();
  if (object == nullptr ||
      (json::find(schema, "properties") == nullptr && json::find(schema, "additionalProperties") == nullptr))
    return;
  const json::Value& properties = json::member(schema, "properties");
  const json::Value& others = json::member(schema, "additionalProperties");
  const auto is_dropped = [&](const auto& entry) {
    if (!entry.value().is_null()) return false;
    const json::Value* declared = json::find(properties, entry.key());
    return (declared != nullptr || others.is_object()) && !takes_null(declared);
  };
  if (std::ranges::any_of(*object, is_dropped)) {
    json::Object kept(object->size());
    for (auto& entry : *object) {
      if (!is_dropped(entry)) kept.emplace(entry.key(), std::move(entry.value()));
    }
    *object = std::move(kept);
  }
  for (auto& entry : *object) {
    const json::Value* declared =
        entry.value().is_structured() ? json::find(properties, entry.key()) : nullptr;
    if (declared != nullptr) drop_declared_nulls(entry.value(), *declared);
  }
}

/// The pointer to the first id that is not one.
std::optional<std::string> find_bad_id(const json::Value& value, const json::Value& schema) {
  if (value.is_string() && json::string_of(json::member(schema, "format")) == "id") {
    const std::string_view id = value.get_string();
    if (id.empty() || text::length(id) > max_id_length || text::has_control_character(id)) return "";
  }
  if (value.is_primitive()) return std::nullopt;
  if (const json::Value* items = json::find(schema, "items")) {
    for (std::size_t i = 0; i < json::elements(value).size(); ++i) {
      if (const auto inner = find_bad_id(value.get_array()[i], *items))
        return json::pointer_to("", i) + *inner;
    }
  }
  for (const auto& property : json::members(json::member(schema, "properties"))) {
    const json::Value* given = json::find(value, property.key());
    if (given == nullptr) continue;
    if (const auto inner = find_bad_id(*given, property.value()))
      return json::pointer_to("", property.key()) + *inner;
  }
  return std::nullopt;
}

std::string remedy_for(const json::Violation& violation, const json::Value& request) {
  const json::Value* given = json::resolve(request, violation.pointer);
  if (given == nullptr || violation.keyword != "type") return "";
  if (violation.demand == "must be a string")
    return given->is_number() || given->is_bool() ? "; put it in quotes" : "";
  if (violation.demand == "must be a list") return given->is_primitive() ? ", such as [a, b]" : "";
  const auto unquoted = json::parse(json::string_of(*given));
  return unquoted && (unquoted->is_number() || unquoted->is_bool()) ? ", without quotes" : "";
}

}  // namespace

RequestSchema::RequestSchema(json::Value schema)
    : source_(std::move(schema)), compiled_(json::Schema::built_in(source_)) {}

std::optional<Problem> RequestSchema::admit(json::Value& request) const {
  drop_declared_nulls(request, source_);
  const auto violations = compiled_.check(request, json::Quoting::member_names);
  if (!violations.empty()) {
    const json::Violation& first = violations.front();
    return field_problem(Code::invalid_request, first.pointer, first.demand + remedy_for(first, request));
  }
  if (const auto pointer = find_bad_id(request, source_)) {
    return field_problem(Code::invalid_request, *pointer,
                         "must have 1 to 400 characters, and no control character such as a line break");
  }
  return std::nullopt;
}

}  // namespace bailiff
