#include <algorithm>

#include "api/operations/handlers.hpp"
#include "api/table/table.hpp"

namespace bailiff::api {
namespace {

std::vector<Operation> for_managers() {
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
         "source_session_id": "id", "task_or_gate": "id", "resource_id": "id", "resource_prefix": "id",
         "name_part": "name_part",
         "without_seats": {"type": "boolean", "description": "Leave out the seats of panels."},
         "newest_first": {"type": "boolean"}, "limit": "limit", "cursor": "cursor"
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
      {.name = "appeal",
       .method = "POST",
       .path = "/v1/handoffs/{handoff_id}/appeal",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Ask a decided question again at a new gate, and record who asked and why. The first "
                  "verdict stands.",
       .input = input(R"({
         "handoff_id": "id", "reason": {"type": "string", "maxLength": 10000},
         "target_worker_class": "id", "source_session_id": "id"
       })",
                      {"handoff_id", "reason"}),
       .output = "Appealed",
       .handle = appeal,
       .creates = true},
      {.name = "get_history",
       .method = "GET",
       .path = "/v1/resources/{resource_id}/history",
       .scope = Scope::observe,
       .summary = "List the versions of a resource that were asked about, with their verdicts.",
       .input = input(R"({"resource_id": "id"})", {"resource_id"}),
       .output = "History",
       .handle = get_history},
      {.name = "get_handoff_journal",
       .method = "GET",
       .path = "/v1/handoffs/{handoff_id}/journal",
       .scope = Scope::observe,
       .summary = "Read the journal's entries about one handoff.",
       .input = input(R"({"handoff_id": "id"})", {"handoff_id"}),
       .output = "Entries",
       .handle = get_handoff_journal},
      {.name = "export",
       .method = "GET",
       .path = "/v1/export",
       .scope = Scope::observe,
       .summary = "Bundle the handoffs of a session or a resource, with all their evidence.",
       .input = input(R"({
         "session_id": "id", "resource_id": "id", "cursor": "cursor",
         "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 1000}
       })"),
       .output = "Bundle",
       .handle = export_bundle},
      {.name = "check_bundle",
       .method = "POST",
       .path = "/v1/bundle-checks",
       .scope = Scope::observe,
       .summary = "Verify a bundle by its own content. The store is not consulted.",
       .input = input(R"({"bundle": {"type": "object"}})", {"bundle"}),
       .output = "Audit",
       .handle = check_bundle},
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
       .input = input(R"({
         "receipt_id": "id", "applied": {"type": "boolean"},
         "call": {"type": "integer", "minimum": 1, "maximum": 1000000000,
           "description": "The call that you looked into, as list_effects numbers it. By default, the first."}
       })",
                      {"receipt_id", "applied"}),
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
       .input = RequestSchema(shared_member("checkpoint")),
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
       .summary = "Replace the cap on what a session's calls over routes may cost. With neither limit, it "
                  "has none. As token/NAME, an admin caps a token.",
       .input = input(R"({
         "session_id": "id",
         "usd": {"type": "number", "minimum": 0, "maximum": 1000000000},
         "tokens": {"type": "integer", "minimum": 0, "maximum": 1000000000000}
       })",
                      {"session_id"}),
       .output = "Budget",
       .handle = put_budget},
      {.name = "list_budgets",
       .method = "GET",
       .path = "/v1/budgets",
       .scope = Scope::observe,
       .summary =
           "List the sessions that the caller reaches: those that a cap has stopped, and then by spend.",
       .input = input(R"({"offset": "offset", "limit": "limit"})"),
       .output = "Budgets",
       .handle = list_budgets},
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
      {.name = "get_overview",
       .method = "GET",
       .path = "/v1/overview",
       .scope = Scope::observe,
       .summary = "Count the handoffs by state, and list the sessions that have spent most.",
       .input = input(R"({})"),
       .output = "Overview",
       .handle = get_overview},
      {.name = "list_routes",
       .method = "GET",
       .path = "/v1/routes",
       .scope = Scope::observe,
       .summary =
           "List the routes and their health. With a handoff's id, say whether each is eligible for it.",
       .input = input(R"({"handoff_id": "id"})"),
       .output = "Routes",
       .handle = list_routes},
      {.name = "get_cluster",
       .method = "GET",
       .path = "/v1/cluster",
       .scope = Scope::observe,
       .summary = "List the servers and the worker nodes.",
       .input = input(R"({})"),
       .output = "Cluster",
       .handle = get_cluster},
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
      {.name = "get_caller",
       .method = "GET",
       .path = "/v1/caller",
       .summary = "Say who is calling, and with which scopes.",
       .input = input(R"({})"),
       .output = "Caller",
       .handle = get_caller},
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
  };
}

}  // namespace

std::span<const Operation> operations() {
  static const std::vector<Operation> table = [] {
    std::vector<Operation> all = for_managers();
    for (Operation& operation : operations_on_standing()) all.push_back(std::move(operation));
    for (Operation& operation : operations_for_reviewers()) all.push_back(std::move(operation));
    for (Operation& operation : operations_for_admins()) all.push_back(std::move(operation));
    return all;
  }();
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
