#include <algorithm>

#include "api/handlers.hpp"
#include "json/parse.hpp"
#include "messages/handoff_schema.hpp"

namespace bailiff::api {
namespace {

/// An object with these members and no others. "id" and "policy" stand for the schemas of those.
RequestSchema input(std::string_view properties, const std::vector<std::string>& required = {}) {
  json::Value members = json::literal(properties);
  for (auto& member : members.as_object()) {
    if (member.value() == "id") member.value() = {{"type", "string"}, {"format", "id"}};
    if (member.value() == "policy")
      member.value() = *json::resolve(handoff_schema().source(), "/properties/policy");
  }
  return RequestSchema(json::Object{{"type", "object"},
                                    {"additionalProperties", false},
                                    {"required", json::array_of(required)},
                                    {"properties", std::move(members)}});
}

std::vector<Operation> declare() {
  return {
      {.name = "submit",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Store a handoff. Asking the same question again returns the handoff that stands.",
       .input = handoff_schema(),
       .handle = submit,
       .checks_own_input = true},
      {.name = "get_handoff",
       .scope = Scope::observe,
       .summary = "Read a handoff, with its attempts, result and receipts.",
       .input = input(R"({
         "handoff_id": "id",
         "wait_ms": {"type": "integer", "minimum": 0, "maximum": 60000,
           "description": "Wait this long for a result, a failure or a cancel."},
         "unless_unavailable": {"type": "boolean", "description": "Do not wait while nothing can carry it."},
         "brief": {"type": "boolean", "description": "Leave out the question."}
       })",
                      {"handoff_id"}),
       .handle = get_handoff},
      {.name = "list_handoffs",
       .scope = Scope::observe,
       .summary = "List handoffs in order of arrival, without their questions.",
       .input = input(R"({
         "state": {"enum": ["queued", "leased", "validated", "consumed", "failed", "cancelled"]},
         "source_session_id": "id",
         "task_or_gate": "id",
         "resource_id": "id",
         "limit": {"type": "integer", "minimum": 1, "maximum": 1000},
         "cursor": {"type": "string", "description": "The next_cursor of the page before."}
       })"),
       .handle = list_handoffs},
      {.name = "cancel",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Stop a handoff that has no result, and end its attempt if one is running.",
       .input = input(R"({"handoff_id": "id"})", {"handoff_id"}),
       .handle = cancel},
      {.name = "retry",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Queue a handoff that has no result again, with a fresh count of attempts.",
       .input =
           input(R"({"handoff_id": "id", "target_worker_class": "id", "policy": "policy"})", {"handoff_id"}),
       .handle = retry},
      {.name = "consume",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Take a handoff's valid result, once for each consumer.",
       .input = input(R"({
         "handoff_id": "id",
         "consumer": "id",
         "fingerprint": {"type": "string", "description": "Stop unless the question has this fingerprint."},
         "result_hash": {"type": "string", "description": "Stop unless the result has this hash."}
       })",
                      {"handoff_id", "consumer"}),
       .handle = consume},
      {.name = "check",
       .scope = Scope::admin,
       .summary = "Audit the store: every question, result, receipt and journal entry.",
       .input = input("{}"),
       .handle = check},
  };
}

}  // namespace

std::span<const Operation> operations() {
  static const std::vector<Operation> table = declare();
  return table;
}

const Operation* find_operation(std::string_view name) {
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  return found == operations().end() ? nullptr : &*found;
}

}  // namespace bailiff::api
