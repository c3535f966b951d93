#include "api/operations/handlers.hpp"
#include "api/table/table.hpp"

namespace bailiff::api {

std::vector<Operation> operations_for_admins() {
  return {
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
      {.name = "check",
       .method = "GET",
       .path = "/v1/check",
       .scope = Scope::admin,
       .summary = "Audit the store: every question, result, receipt and journal entry.",
       .input = input(R"({})"),
       .output = "Audit",
       .handle = check},
      {.name = "prune",
       .method = "POST",
       .path = "/v1/prune",
       .scope = Scope::admin,
       .access = Access::write_by_id,
       .summary =
           "Erase the text of old, finished handoffs and events, a page at a time. Ids, hashes, verdicts "
           "and receipts stay.",
       .input = input(R"({
         "older_than_ms": {"type": "integer", "minimum": 0, "maximum": 31536000000000},
         "unconsumed": {"type": "boolean", "description": "Also those that nobody has consumed."},
         "dry_run": {"type": "boolean", "description": "Only count."}, "cursor": "cursor"
       })",
                      {"older_than_ms"}),
       .output = "Pruned",
       .handle = prune},
      {.name = "forget",
       .method = "POST",
       .path = "/v1/resources/{resource_id}/forget",
       .scope = Scope::admin,
       .access = Access::write_by_id,
       .summary =
           "Erase the text of all handoffs and events about a resource, a page at a time. Open handoffs "
           "are cancelled first. `left` names the checkpoints and other events that hold a copy of it.",
       .input = input(R"({
         "resource_id": "id", "dry_run": {"type": "boolean", "description": "Only count."}, "cursor": "cursor",
         "copies": {"type": "boolean", "description": "Also erase its copies in checkpoints and other events."},
         "also": {"type": "array", "maxItems": 250, "items": {"type": "string", "format": "id"},
                  "description": "More resources, which are forgotten in the same search of the store."}
       })",
                      {"resource_id"}),
       .output = "Pruned",
       .handle = forget},
      {.name = "compact",
       .method = "POST",
       .path = "/v1/compact",
       .scope = Scope::admin,
       .access = Access::write_by_id,
       .summary =
           "Rewrite a SQLite store's files, so that no byte of an erased text is left. Other calls wait.",
       .input = input(R"({})"),
       .output = "Compacted",
       .handle = compact},
  };
}

}  // namespace bailiff::api
