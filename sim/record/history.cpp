#include "sim/record/history.hpp"

#include "json/parse.hpp"
#include "messages/request_schema.hpp"

namespace bailiff::sim {
namespace {

RequestSchema record_of(std::string_view properties, const std::vector<std::string>& required) {
  json::Value members = json::literal(properties);
  members.as_object()["type"] = true;
  return RequestSchema(json::Object{{"type", "object"},
                                    {"additionalProperties", false},
                                    {"required", json::array_of(required)},
                                    {"properties", std::move(members)}});
}

const RequestSchema* schema_for(std::string_view type) {
  static const RequestSchema call = record_of(R"({
    "caller": {"type": "string"}, "operation": {"type": "string"}, "request": {"type": "object"},
    "status": {"type": "integer", "minimum": 0, "maximum": 599}, "reply": {"type": "object"},
    "began_ms": {"type": "integer"}, "ended_ms": {"type": "integer"}
  })",
                                              {"caller", "operation", "request", "began_ms", "ended_ms"});
  static const RequestSchema review = record_of(R"({
    "route": {"type": "string"}, "packet": {"type": "object"}, "reply": {"type": "string"},
    "began_ms": {"type": "integer"}
  })",
                                                {"route", "packet", "began_ms"});
  static const RequestSchema effect = record_of(R"({
    "consumer": {"type": "string"}, "receipt_id": {"type": "string"}, "source_id": {"type": "string"},
    "idempotent": {"type": "boolean"}
  })",
                                                {"consumer", "receipt_id", "source_id"});
  return type == "call" ? &call : type == "review" ? &review : type == "effect" ? &effect : nullptr;
}

}  // namespace

std::optional<Problem> History::add(json::Value line) {
  using json::member;
  using json::string_at;
  const std::string type = string_at(line, "type");
  const RequestSchema* schema = schema_for(type);
  if (schema == nullptr)
    return field_problem(Code::invalid_request, "/type", "must be call, review or effect");
  if (auto problem = schema->admit(line)) return problem;

  const Millis began(json::integer_at(line, "began_ms"));
  if (type == "call") {
    calls.push_back({string_at(line, "caller"), string_at(line, "operation"), member(line, "request"), began,
                     static_cast<int>(json::integer_at(line, "status")), member(line, "reply"),
                     Millis(json::integer_at(line, "ended_ms"))});
  } else if (type == "review") {
    reviews.push_back({string_at(line, "route"), member(line, "packet"), began, string_at(line, "reply")});
  } else {
    effects.push_back({string_at(line, "consumer"), string_at(line, "receipt_id"),
                       string_at(line, "source_id"), member(line, "idempotent") == true});
  }
  return std::nullopt;
}

}  // namespace bailiff::sim
