#include "adapters/models/output_schema.hpp"

#include "json/schema.hpp"
#include "json/write.hpp"

namespace bailiff {
namespace {

// The tightest of the providers' limits.
constexpr int max_depth = 10;
constexpr int max_schemas = 1000;
constexpr int max_optional_members = 24;
constexpr int max_unions = 16;
constexpr std::size_t max_choices = 1000;
/// It must fit one argument of a command.
constexpr std::size_t max_bytes = 65536;
/// It is billed as input, so with its references written out it must not outgrow what a call reserves.
constexpr std::size_t spare_bytes = 512;

bool has_any(const json::Value& schema, std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(
      keywords, [&](std::string_view keyword) { return json::find(schema, keyword) != nullptr; });
}

/// In the order in which each type first comes.
json::Object by_type(const json::Array& choices) {
  json::Object groups;
  for (const json::Value& choice : choices) {
    for (const auto* type : {"string", "boolean", "null", "integer", "number"}) {
      if (!json::has_type(choice, type)) continue;
      groups.emplace(type, json::Array()).first->value().get_array().push_back(choice);
      break;
    }
  }
  return groups;
}

/// A keyword may be dropped only if that lets more through, or if it leaves some valid output possible.
class Reducer {
 public:
  using Reduced = std::optional<json::Object>;

  explicit Reducer(const json::Value& root) : root_(root) {}

  std::optional<OutputSchema> reduce() && {
    Reduced schema = reduce(root_, 0);
    if (!schema || !schema->contains("properties") || schema->at("type") != "object" ||
        optional_members_ > max_optional_members || unions_ > max_unions || choices_ > max_choices ||
        json::write(*schema).size() > std::min(max_bytes, 2 * json::write(root_).size() + spare_bytes))
      return std::nullopt;
    return OutputSchema{std::move(*schema), optional_members_ == 0};
  }

 private:
  Reduced reduce(const json::Value& schema, int depth) {
    if (depth > max_depth || ++schemas_ > max_schemas) return std::nullopt;
    Reduced result = shape_of(schema, depth);
    const json::Value& description = json::member(schema, "description");
    if (result && description.is_string()) (*result)["description"] = description;
    return result;
  }

  Reduced shape_of(const json::Value& schema, int depth) {
    if (const json::Value* constant = json::find(schema, "const"))
      return choice_of(json::Array(1, *constant));
    if (const json::Value* choices = json::find(schema, "enum")) return choice_of(json::elements(*choices));
    if (has_any(schema, {"type", "properties", "items"})) return typed(schema, depth);

    const json::Array& all = json::elements(json::member(schema, "allOf"));
    const json::Value* target = json::resolve_reference(root_, json::string_at(schema, "$ref"));
    const json::Value* alternatives = json::find(schema, has_any(schema, {"anyOf"}) ? "anyOf" : "oneOf");
    if (all.size() + (target != nullptr ? 1 : 0) + (alternatives != nullptr ? 1 : 0) != 1)
      return std::nullopt;
    if (alternatives != nullptr) return any_of(json::elements(*alternatives), depth);
    return reduce(target != nullptr ? *target : all.front(), depth + 1);
  }

  Reduced choice_of(const json::Array& choices) {
    if (choices.empty() || !std::ranges::all_of(choices, &json::Value::is_primitive)) return std::nullopt;
    choices_ += choices.size();
    // Anthropic refuses an enum beside a list of types, and OpenAI one with no type.
    json::Array kinds;
    for (const auto& group : by_type(choices)) {
      json::Object kind{{"type", group.key()}};
      if (group.key() != "null") kind["enum"] = group.value();
      kinds.emplace_back(std::move(kind));
    }
    if (kinds.size() == 1) return std::move(kinds.front().get_object());
    ++unions_;
    json::Object result;
    result["anyOf"] = std::move(kinds);
    return result;
  }

  Reduced any_of(const json::Array& alternatives, int depth) {
    ++unions_;
    json::Object result;
    json::Array& kept = result["anyOf"].emplace_array();
    for (const json::Value& alternative : alternatives) {
      Reduced one = reduce(alternative, depth + 1);
      if (!one) return std::nullopt;
      kept.emplace_back(std::move(*one));
    }
    return result;
  }

  Reduced typed(const json::Value& schema, int depth) {
    json::Object result;
    const json::Value* given = json::find(schema, "type");
    const json::Value type =
        given != nullptr ? *given : json::Value(has_any(schema, {"items"}) ? "array" : "object");
    const auto allows = [&](const char* name) {
      return type == name || std::ranges::count(json::elements(type), json::Value(name)) > 0;
    };
    result["type"] = type;
    unions_ += type.is_array() ? 1 : 0;
    if (allows("object") && !add_members(result, schema, depth)) return std::nullopt;
    if (!allows("array")) return result;
    Reduced items =
        has_any(schema, {"prefixItems"}) ? std::nullopt : reduce(json::member(schema, "items"), depth + 1);
    if (!items) return std::nullopt;
    result["items"] = std::move(*items);
    return result;
  }

  bool add_members(json::Object& result, const json::Value& schema, int depth) {
    const json::Value& declared = json::member(schema, "properties");
    const json::Value& others = json::member(schema, "additionalProperties");
    // Closing the object would shut out the members that these bring.
    const bool has_more =
        others.is_object() ||
        has_any(schema, {"$ref", "allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas",
                         "dependentRequired", "dependencies", "minProperties"});
    if (json::members(declared).empty() || has_any(schema, {"patternProperties"}) ||
        (has_more && others != false))
      return false;

    json::Object members;
    for (const auto& member : json::members(declared)) {
      if (member.value() == false) continue;
      Reduced one = reduce(member.value(), depth + 1);
      if (!one) return false;
      members[member.key()] = std::move(*one);
    }
    const auto required = json::strings_of(json::member(schema, "required"));
    if (!std::ranges::all_of(required, [&](const auto& name) { return members.contains(name); }))
      return false;
    optional_members_ += static_cast<int>(std::ssize(members) - std::ssize(required));
    result["properties"] = std::move(members);
    result["required"] = json::array_of(required);
    result["additionalProperties"] = false;
    return true;
  }

  const json::Value& root_;
  int schemas_ = 0;
  int optional_members_ = 0;
  int unions_ = 0;
  std::size_t choices_ = 0;
};

}  // namespace

std::optional<OutputSchema> reduced(const json::Value& contract) {
  return Reducer(contract).reduce();
}

std::optional<OutputSchema> output_schema(const Route& route, const json::Value& question) {
  const json::Value& contract = json::member(question, "return_contract");
  if (!contract.is_object() || route.structured_output == StructuredOutput::off) return std::nullopt;
  if (route.structured_output == StructuredOutput::reduced) return reduced(contract);
  return OutputSchema{contract};
}

}  // namespace bailiff
