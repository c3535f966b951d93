#include "api/table/table.hpp"

#include "json/parse.hpp"
#include "messages/handoff_schema.hpp"

namespace bailiff::api {
namespace {

/// The schemas that several operations' members have.
const json::Object& shared_members() {
  static const json::Object all = [] {
    json::Object schemas = json::members(json::literal(R"({
      "id": {"type": "string", "format": "id"},
      "ids": {"type": "array", "maxItems": 100, "items": {"type": "string", "format": "id"}},
      "any": {"type": ["object", "array", "string", "number", "boolean", "null"]},
      "wait": {"type": "integer", "minimum": 0, "maximum": 60000, "description": "How long to wait."},
      "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 100},
      "cursor": {"type": "string", "description": "The next_cursor of the page before. In a large store a page may be empty though more follows: only a null next_cursor ends a list."},
      "offset": {"type": "integer", "minimum": 0, "maximum": 1000000000, "default": 0},
      "name_part": {"type": "string", "format": "id", "description": "Any part of the resource's name, in any letter case."},
      "partial": {"type": "string", "description": "What there was of a reply. Only its hash and polarity are kept."},
      "lease": {"type": "integer", "minimum": 100, "maximum": 2592000000},
      "provenance": {"type": "object", "additionalProperties": false, "properties": {
        "provider": {"type": "string", "format": "id"}, "model": {"type": "string", "format": "id"}}},
      "budget": {
        "type": "object",
        "description": "Suppose that the session has this cap.",
        "additionalProperties": false,
        "properties": {"usd": {"type": "number"}, "tokens": {"type": "integer"}}
      },
      "checkpoint": {
        "type": "object",
        "additionalProperties": false,
        "required": ["session_id", "expected_version", "state"],
        "properties": {
          "session_id": {"type": "string", "format": "id"},
          "expected_version": {"type": "integer", "minimum": 0, "maximum": 9007199254740991},
          "state": {"type": ["object", "array", "string", "number", "boolean", "null"]}
        }
      }
    })"));
    schemas["policy"] = *json::resolve(handoff_schema().source(), "/properties/policy");
    schemas["items"] = json::literal(R"({"type": "array", "maxItems": 1000, "items": {
      "type": "object", "additionalProperties": false, "required": ["resource_id", "fingerprint"],
      "properties": {
        "resource_id": {"type": "string", "format": "id"}, "fingerprint": {"type": "string", "maxLength": 100},
        "parts": {"type": "object", "additionalProperties": {"type": "string"},
          "description": "The hash of its text, and of each context:NAME that the handoff lacks."}}}})");
    schemas["items"].at("items").at("properties").as_object()["item"] = item_schema();
    return schemas;
  }();
  return all;
}

}  // namespace

const json::Value& shared_member(std::string_view word) {
  return shared_members().at(word);
}

RequestSchema input(std::string_view properties, const std::vector<std::string>& required) {
  json::Value members = json::literal(properties);
  for (auto& member : members.as_object()) {
    if (member.value().is_string()) member.value() = shared_members().at(json::string_of(member.value()));
  }
  return RequestSchema(json::Object{{"type", "object"},
                                    {"additionalProperties", false},
                                    {"required", json::array_of(required)},
                                    {"properties", std::move(members)}});
}

RequestSchema handoff_with(std::string_view extra) {
  json::Value schema = handoff_schema().source();
  schema.at("properties").as_object()[extra] = shared_members().at(extra);
  schema.at("properties").as_object()["item"] = item_schema();
  return RequestSchema(std::move(schema));
}

}  // namespace bailiff::api
