#include "sim/plan/scenario_schema.hpp"

#include "json/parse.hpp"
#include "messages/handoff_schema.hpp"
#include "runtime/config_schema.hpp"

namespace bailiff::sim {
namespace {

/// The schemas that several members have, by the word that stands for each below.
json::Object shared_members() {
  json::Object schemas = json::members(json::literal(R"({
    "text": {"type": "string"},
    "texts": {"type": "array", "items": {"type": "string"}},
    "name": {"type": "string", "format": "id", "maxLength": 60},
    "names": {"type": "array", "maxItems": 100, "items": {"type": "string", "format": "id"}},
    "flag": {"type": "boolean"},
    "few": {"type": "integer", "minimum": 1, "maximum": 1000},
    "many": {"type": "integer", "minimum": 1, "maximum": 1000000000},
    "time": {"type": "integer", "minimum": 0, "maximum": 604800000},
    "limit": {"type": "integer", "minimum": 1, "maximum": 604800000},
    "span": {"type": ["integer", "array"], "minimum": 0, "maximum": 604800000, "minItems": 2, "maxItems": 2,
             "items": {"type": "integer", "minimum": 0, "maximum": 604800000}},
    "verdict": {"enum": ["pass", "reject", "either"]},
    "bounds": {"type": "object", "additionalProperties": {
      "type": ["integer", "object"], "additionalProperties": false,
      "properties": {"at_least": {"type": "integer"}, "at_most": {"type": "integer"}}}}
  })"));
  schemas["policy"] = *json::resolve(handoff_schema().source(), "/properties/policy");
  schemas["panel"] = *json::resolve(handoff_schema().source(), "/properties/panel");
  schemas["price"] = route_schema().at("properties").at("price");
  // The simulated reviewers know one contract.
  for (const auto* fixed : {"verdict_pointer", "positive", "max_question_bytes", "quote_pointers"})
    schemas["policy"].at("properties").as_object().stable_erase(fixed);
  return schemas;
}

json::Object object_of(std::string_view properties, const std::vector<std::string>& required = {}) {
  static const json::Object shared = shared_members();
  json::Value members = json::literal(properties);
  for (auto& member : members.as_object()) {
    if (member.value().is_string()) member.value() = shared.at(json::string_of(member.value()));
  }
  return {{"type", "object"},
          {"additionalProperties", false},
          {"required", json::array_of(required)},
          {"properties", std::move(members)}};
}

json::Object list_of(std::string_view properties, const std::vector<std::string>& required) {
  return {{"type", "array"}, {"maxItems", 1000}, {"items", object_of(properties, required)}};
}

json::Object expectations() {
  json::Object schema = object_of(R"({"figures": "bounds", "refusals": "bounds"})");
  schema["properties"].as_object()["handoffs"] = {{"type", "object"}, {"additionalProperties", object_of(R"({
        "state": {"enum": ["queued", "consumed", "failed", "cancelled"]},
        "verdict": {"enum": ["pass", "reject", "none"]},
        "attempts": "texts", "carriers": "texts", "flags": "texts", "waiting": "text", "receipts": "texts"
      })")}};
  return schema;
}

json::Object declare() {
  json::Object schema = object_of(R"({
    "about": "text", "seed": {"type": "integer", "minimum": 0, "maximum": 18446744073709551615}, "policy": "policy",
    "pipelines": {"type": "integer", "minimum": 1, "maximum": 10},
    "servers": {"type": "integer", "minimum": 1, "maximum": 5},
    "tenure_ms": {"type": "integer", "minimum": 500, "maximum": 600000},
    "network_ms": "span", "disk_ms": "span", "faults_end_ms": "time", "patience_ms": "time"
  })");
  json::Object& members = schema["properties"].as_object();
  members["handoffs"] = list_of(R"({
    "name": "name", "count": "few", "at_ms": "time", "every_ms": "time", "class": "name", "verdict": "verdict",
    "plain": "flag", "independent": "flag", "given_id": "flag", "permission": "flag", "private": "flag",
    "bible": "flag",
    "effect": "flag", "policy": "policy", "text": "name", "formerly": "name", "again_at_ms": "time",
    "input_bytes": {"type": "integer", "minimum": 0, "maximum": 100000},
    "cancel_at_ms": "time", "retry_at_ms": "time", "relay_at_ms": "time", "appeal_at_ms": "time", "panel": "panel"
  })",
                                {"name"});
  members["handoffs"].at_pointer("/items/properties").as_object()["asides"] = list_of(R"({
    "kind": {"enum": ["measure", "spot_check"]}, "class": "name", "at_ms": "time", "again_at_ms": "time",
    "cancel_at_ms": "time", "retry_at_ms": "time", "appeal_at_ms": "time"
  })",
                                                                                      {"kind"});
  members["events"] = list_of(R"({"key": "name", "type": "name", "payload": {}, "at_ms": "time"})", {"key"});
  members["workers"] = list_of(R"({
    "name": "name", "class": "name", "capabilities": "names", "takes_ms": "span", "verdict": "verdict",
    "starts_ms": "time", "heartbeat_ms": "time", "author": "flag",
    "lease_ms": {"type": "integer", "minimum": 100, "maximum": 604800000},
    "at_once": {"type": "integer", "minimum": 1, "maximum": 100}
  })",
                               {"name"});
  members["routes"] = list_of(R"({
    "name": "name", "model": "name", "classes": "names", "capabilities": "names", "concurrency": "few", "timeout_ms": "limit",
    "takes_ms": "span", "verdict": "verdict", "kind": {"enum": ["command", "openai", "anthropic", "service", "human"]},
    "later": "flag", "batch": "flag",
    "price": "price", "requests_per_minute": "many", "lease_ms": {"type": "integer", "minimum": 100, "maximum": 604800000}
  })",
                              {"name"});
  members["nodes"] =
      list_of(R"({"name": "name", "routes": "names", "starts_ms": "time"})", {"name", "routes"});
  members["nodes"].as_object()["maxItems"] = 50;
  members["budgets"] = list_of(R"({
    "at_ms": "time", "usd": {"type": "number", "minimum": 0, "maximum": 1000000000}, "tokens": "many"
  })",
                               {});
  members["consumers"] = list_of(R"({
    "name": "name", "polarity": {"type": "array", "items": {"enum": ["positive", "negative", "neutral", "flagged"]}},
    "events": "names", "idempotent": "flag", "concurrency": "few", "timeout_ms": "limit", "takes_ms": "span"
  })",
                                 {"name"});
  members["faults"] = list_of(R"({
    "kind": "name", "target": "name", "point": "name", "at_ms": "time", "until_ms": "time", "for_ms": "time",
    "by_ms": {"type": "integer", "minimum": -315360000000, "maximum": 315360000000},
    "nth": "many", "times": "many", "percent": {"type": "number", "minimum": 0.0001, "maximum": 100}
  })",
                              {"kind"});
  members["person"] = object_of(
      R"({"takes_ms": "span", "verdict": "verdict", "count": {"type": "integer", "minimum": 1, "maximum": 10}})");
  members["expect"] = expectations();
  return schema;
}

}  // namespace

const RequestSchema& scenario_schema() {
  static const RequestSchema schema(declare());
  return schema;
}

}  // namespace bailiff::sim
