#include <algorithm>

#include "api/handlers.hpp"
#include "json/parse.hpp"
#include "messages/handoff_schema.hpp"

namespace bailiff::api {
namespace {

/// The schemas that several operations' members have, by the word that stands for each below.
const json::Object& shared_members() {
  static const json::Object all = [] {
    json::Object schemas = json::members(json::literal(R"({
      "id": {"type": "string", "format": "id"},
      "ids": {"type": "array", "maxItems": 100, "items": {"type": "string", "format": "id"}},
      "any": {"type": ["object", "array", "string", "number", "boolean", "null"]},
      "wait": {"type": "integer", "minimum": 0, "maximum": 60000, "description": "How long to wait."},
      "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 100},
      "cursor": {"type": "string", "description": "The next_cursor of the page before."},
      "partial": {"type": "string", "description": "What there was of a reply. Only its hash and polarity are kept."},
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
    return schemas;
  }();
  return all;
}

/// An object with these members and no others.
RequestSchema input(std::string_view properties, const std::vector<std::string>& required = {}) {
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
  return RequestSchema(std::move(schema));
}

std::vector<Operation> declare() {
  return {
      {.name = "submit",
       .method = "POST",
       .path = "/v1/handoffs",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Store a handoff. Asking the same question again returns the handoff that stands.",
       .input = handoff_with("checkpoint"),
       .output = "Submitted",
       .handle = submit,
       .creates = true,
       .checks_own_input = true},
      {.name = "get_handoff",
       .method = "GET",
       .path = "/v1/handoffs/{handoff_id}",
       .scope = Scope::observe,
       .summary = "Read a handoff, or wait for its result, its failure or its cancel.",
       .input = input(R"({
         "handoff_id": "id", "wait_ms": "wait",
         "unless_unavailable": {"type": "boolean", "description": "Do not wait while only a person can get it going."},
         "brief": {"type": "boolean", "description": "Leave out the question."}
       })",
                      {"handoff_id"}),
       .output = "Handoff",
       .handle = get_handoff},
      {.name = "list_handoffs",
       .method = "GET",
       .path = "/v1/handoffs",
       .scope = Scope::observe,
       .summary = "List handoffs in order of arrival, without their questions.",
       .input = input(R"({
         "state": {"enum": ["queued", "leased", "validated", "consumed", "failed", "cancelled"]},
         "source_session_id": "id", "task_or_gate": "id", "resource_id": "id",
         "limit": "limit", "cursor": "cursor"
       })"),
       .output = "Handoffs",
       .handle = list_handoffs},
      {.name = "cancel",
       .method = "POST",
       .path = "/v1/handoffs/{handoff_id}/cancel",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Stop a handoff that has no result, and end its attempt if one is running.",
       .input = input(R"({"handoff_id": "id"})", {"handoff_id"}),
       .output = "Handoff",
       .handle = cancel},
      {.name = "retry",
       .method = "POST",
       .path = "/v1/handoffs/{handoff_id}/retry",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Queue a handoff that has no result again, with a fresh count of attempts.",
       .input =
           input(R"({"handoff_id": "id", "target_worker_class": "id", "policy": "policy"})", {"handoff_id"}),
       .output = "Handoff",
       .handle = retry},
      {.name = "claim",
       .method = "POST",
       .path = "/v1/claims",
       .scope = Scope::work,
       .access = Access::write,
       .summary = "Lease queued handoffs of one class, or wait for one.",
       .input = input(R"({
         "worker_class": "id", "worker_session_id": "id", "capabilities": "ids", "wait_ms": "wait",
         "lease_ms": {"type": "integer", "minimum": 100, "maximum": 2592000000},
         "max": {"type": "integer", "minimum": 1, "maximum": 100}
       })",
                      {"worker_class", "worker_session_id"}),
       .output = "Claimed",
       .handle = claim},
      {.name = "get_attempt",
       .method = "GET",
       .path = "/v1/attempts/{attempt_id}",
       .scope = Scope::work,
       .summary = "Fetch the packet and the lease of a running attempt that is the caller's.",
       .input = input(R"({"attempt_id": "id"})", {"attempt_id"}),
       .output = "Lease",
       .handle = get_attempt},
      {.name = "heartbeat",
       .method = "POST",
       .path = "/v1/attempts/{attempt_id}/heartbeat",
       .scope = Scope::work,
       .access = Access::keep_lease,
       .summary = "Renew a lease.",
       .input = input(R"({"attempt_id": "id", "lease_token": "id"})", {"attempt_id", "lease_token"}),
       .output = "Renewed",
       .handle = heartbeat},
      {.name = "complete",
       .method = "POST",
       .path = "/v1/attempts/{attempt_id}/complete",
       .scope = Scope::work,
       .access = Access::keep_lease,
       .summary = "Answer the question, with an output or with a raw reply as text.",
       .input = input(R"({
         "attempt_id": "id", "lease_token": "id",
         "fingerprint": {"type": "string"}, "output": "any", "text": {"type": "string"},
         "job_id": "id", "subject_id": "id", "permissions_used": "ids",
         "provenance": {"type": "object", "additionalProperties": false, "properties": {
           "provider": {"type": "string", "format": "id"}, "model": {"type": "string", "format": "id"}}},
         "usage": {"type": "object", "description": "What the answer cost, such as input_tokens."}
       })",
                      {"attempt_id", "lease_token", "fingerprint"}),
       .output = "Completed",
       .handle = complete},
      {.name = "fail",
       .method = "POST",
       .path = "/v1/attempts/{attempt_id}/fail",
       .scope = Scope::work,
       .access = Access::keep_lease,
       .summary = "End an attempt that brought no answer. It counts, and is never a verdict.",
       .input = input(R"({
         "attempt_id": "id", "lease_token": "id", "reason": {"type": "string"}, "partial_text": "partial",
         "retry_after_ms": {"type": "integer", "minimum": 0, "maximum": 2592000000}
       })",
                      {"attempt_id", "lease_token", "reason"}),
       .output = "Ended",
       .handle = fail},
      {.name = "release",
       .method = "POST",
       .path = "/v1/attempts/{attempt_id}/release",
       .scope = Scope::work,
       .access = Access::keep_lease,
       .summary = "Give a lease back, at no cost to the job.",
       .input = input(R"({"attempt_id": "id", "lease_token": "id", "partial_text": "partial"})",
                      {"attempt_id", "lease_token"}),
       .output = "Ended",
       .handle = release},
      {.name = "consume",
       .method = "POST",
       .path = "/v1/handoffs/{handoff_id}/consume",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Take a handoff's valid result, once for each consumer.",
       .input = input(R"({
         "handoff_id": "id",
         "consumer": "id", "checkpoint": "checkpoint",
         "fingerprint": {"type": "string", "description": "Stop unless the question has this fingerprint."},
         "result_hash": {"type": "string", "description": "Stop unless the result or payload has this hash."},
         "hold": {"type": "boolean", "description": "Leave the effect pending until ack."}
       })",
                      {"handoff_id", "consumer"}),
       .output = "Consumed",
       .handle = consume},
      {.name = "consume_event",
       .method = "POST",
       .path = "/v1/events/{event_id}/consume",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Take an event, once for each consumer.",
       .input = input(R"({
         "event_id": "id",
         "consumer": "id", "checkpoint": "checkpoint",
         "fingerprint": {"type": "string", "description": "Stop unless the question has this fingerprint."},
         "result_hash": {"type": "string", "description": "Stop unless the result or payload has this hash."},
         "hold": {"type": "boolean", "description": "Leave the effect pending until ack."}
       })",
                      {"event_id", "consumer"}),
       .output = "Consumed",
       .handle = consume_event},
      {.name = "ack",
       .method = "POST",
       .path = "/v1/receipts/{receipt_id}/ack",
       .scope = Scope::manage,
       .access = Access::write_by_id,
       .summary = "Confirm the effect of a receipt that was held.",
       .input = input(R"({"receipt_id": "id"})", {"receipt_id"}),
       .output = "Receipt",
       .handle = ack},
      {.name = "settle_effect",
       .method = "POST",
       .path = "/v1/receipts/{receipt_id}/settle",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Say whether an effect in doubt took place. If not, its consumer is called again.",
       .input = input(R"({"receipt_id": "id", "applied": {"type": "boolean"}})", {"receipt_id", "applied"}),
       .output = "Receipt",
       .handle = settle_effect},
      {.name = "list_effects",
       .method = "GET",
       .path = "/v1/effects",
       .scope = Scope::observe,
       .summary = "List the receipts whose effect is not confirmed.",
       .input = input(R"({
         "effect": {"enum": ["pending", "in_doubt"]}, "consumer": "id", "session_id": "id",
         "limit": "limit", "cursor": "cursor"
       })"),
       .output = "Effects",
       .handle = list_effects},
      {.name = "put_session",
       .method = "PUT",
       .path = "/v1/sessions/{session_id}",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Store a session's checkpoint, if it is at the expected version.",
       .input = RequestSchema(shared_members().at("checkpoint")),
       .output = "SessionVersion",
       .handle = put_session},
      {.name = "get_session",
       .method = "GET",
       .path = "/v1/sessions/{session_id}",
       .scope = Scope::observe,
       .summary = "Read all that a restarted manager needs.",
       .input = input(R"({
         "session_id": "id", "consumer": "id",
         "limit": {"type": "integer", "minimum": 0, "maximum": 10000,
           "description": "For each list; 0 reads the checkpoint alone."}
       })",
                      {"session_id"}),
       .output = "Session",
       .handle = get_session},
      {.name = "put_budget",
       .method = "PUT",
       .path = "/v1/sessions/{session_id}/budget",
       .scope = Scope::manage,
       .access = Access::write,
       .summary =
           "Replace the cap on what a session's calls over routes may cost. With neither limit, it has none.",
       .input = input(R"({
         "session_id": "id",
         "usd": {"type": "number", "minimum": 0, "maximum": 1000000000},
         "tokens": {"type": "integer", "minimum": 0, "maximum": 1000000000000}
       })",
                      {"session_id"}),
       .output = "Budget",
       .handle = put_budget},
      {.name = "get_budget",
       .method = "GET",
       .path = "/v1/sessions/{session_id}/budget",
       .scope = Scope::observe,
       .summary = "Read a session's cap, what it has spent, and what its running calls have reserved.",
       .input = input(R"({"session_id": "id"})", {"session_id"}),
       .output = "Budget",
       .handle = get_budget},
      {.name = "estimate",
       .method = "POST",
       .path = "/v1/estimates",
       .scope = Scope::manage,
       .summary = "Say whether a handoff would be new, and the most that it could cost. Nothing is stored.",
       .input = handoff_with("budget"),
       .output = "Estimate",
       .handle = estimate,
       .checks_own_input = true},
      {.name = "list_routes",
       .method = "GET",
       .path = "/v1/routes",
       .scope = Scope::observe,
       .summary =
           "List the routes and their health. With a handoff's id, say whether each is eligible for it.",
       .input = input(R"({"handoff_id": "id"})"),
       .output = "Routes",
       .handle = list_routes},
      {.name = "post_event",
       .method = "POST",
       .path = "/v1/events",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Store a typed event. It grants nothing.",
       .input = input(R"({
         "type": "id", "idempotency_key": "id", "payload": "any", "session_id": "id", "resource_id": "id"
       })",
                      {"type", "idempotency_key", "payload"}),
       .output = "Posted",
       .handle = post_event,
       .creates = true},
      {.name = "list_events",
       .method = "GET",
       .path = "/v1/events",
       .scope = Scope::observe,
       .summary = "List events in order of arrival, or wait for the next.",
       .input = input(R"({
         "type": "id", "session_id": "id", "wait_ms": "wait",
         "limit": "limit", "cursor": "cursor"
       })"),
       .output = "Events",
       .handle = list_events},
      {.name = "journal",
       .method = "GET",
       .path = "/v1/journal",
       .scope = Scope::observe,
       .summary = "Read the journal, or wait for its next entry.",
       .input = input(R"({"wait_ms": "wait", "limit": "limit", "cursor": "cursor"})"),
       .output = "Journal",
       .handle = journal},
      {.name = "create_token",
       .method = "POST",
       .path = "/v1/tokens",
       .scope = Scope::admin,
       .access = Access::write_by_id,
       .summary = "Make a token. Its secret is shown this once.",
       .input = input(R"({
         "name": "id", "resource_prefix": "id", "session_prefix": "id",
         "scopes": {"type": "array", "minItems": 1, "maxItems": 100, "items": {"type": "string", "format": "id"}},
         "worker_classes": {"type": "array", "minItems": 1, "maxItems": 100,
           "items": {"type": "string", "format": "id"}}
       })",
                      {"name", "scopes"}),
       .output = "NewToken",
       .handle = create_token,
       .creates = true},
      {.name = "list_tokens",
       .method = "GET",
       .path = "/v1/tokens",
       .scope = Scope::admin,
       .summary = "List tokens, without their secrets.",
       .input = input(R"({"limit": "limit", "cursor": "cursor"})"),
       .output = "Tokens",
       .handle = list_tokens},
      {.name = "revoke_token",
       .method = "DELETE",
       .path = "/v1/tokens/{name}",
       .scope = Scope::admin,
       .access = Access::write_by_id,
       .summary = "Revoke a token for good.",
       .input = input(R"({"name": "id"})", {"name"}),
       .output = "Token",
       .handle = revoke_token},
      {.name = "batch",
       .method = "POST",
       .path = "/v1/batch",
       .access = Access::write_by_id,
       .summary = "Make up to 1000 calls, each on its own and none waiting.",
       .input = input(R"({
         "operations": {"type": "array", "maxItems": 1000, "items": {
           "type": "object", "additionalProperties": false, "required": ["op"],
           "properties": {"op": {"type": "string"}, "body": {"type": "object"}}}}
       })",
                      {"operations"}),
       .output = "Batch",
       .handle = batch},
      {.name = "check",
       .method = "GET",
       .path = "/v1/check",
       .scope = Scope::admin,
       .summary = "Audit the store: every question, result, receipt and journal entry.",
       .input = input(R"({})"),
       .output = "Audit",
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

std::string_view Operation::path_member() const {
  const auto open = path.find('{');
  return open == std::string_view::npos ? std::string_view()
                                        : path.substr(open + 1, path.find('}') - open - 1);
}

}  // namespace bailiff::api
