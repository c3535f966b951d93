#include "api/operations/handlers.hpp"
#include "api/table/table.hpp"

namespace bailiff::api {

std::vector<Operation> operations_on_standing() {
  return {
      {.name = "list_gates",
       .method = "GET",
       .path = "/v1/gates",
       .scope = Scope::observe,
       .summary = "List the gates that have items, each with its totals.",
       .input = input(R"({})"),
       .output = "Gates",
       .handle = list_gates},
      {.name = "get_board",
       .method = "GET",
       .path = "/v1/board",
       .scope = Scope::observe,
       .summary = "Sum up one gate, and give a page of its items, with those that need attention first.",
       .input = input(R"({
         "task_or_gate": "id", "name_part": "name_part", "offset": "offset", "limit": "limit",
         "standing": {"enum": ["pass", "reject", "flagged", "neutral", "waiting", "failed", "unasked"]},
         "flipped": {"type": "boolean", "description": "Only those whose verdict has changed."},
         "order": {"enum": ["attention", "book"]}
       })",
                      {"task_or_gate"}),
       .output = "Board",
       .handle = get_board},
      {.name = "get_standing",
       .method = "GET",
       .path = "/v1/standing",
       .scope = Scope::observe,
       .summary = "Say where each item stands, as its gate was last run.",
       .input = input(R"({"task_or_gate": "id", "resource_id": "id", "limit": "limit", "cursor": "cursor"})"),
       .output = "Standings",
       .handle = get_standing},
      {.name = "preview_standing",
       .method = "POST",
       .path = "/v1/standing/previews",
       .scope = Scope::observe,
       .summary =
           "Say where items would stand if these questions were submitted. It may answer for only the first.",
       .input = input(R"({
         "handoff": {"type": "object", "description": "What the items share."}, "items": "items",
         "with_entries": {"type": "boolean", "description": "Add what a ledger would keep of each verdict."}
       })",
                      {"handoff", "items"}),
       .output = "Previews",
       .handle = preview_standing},
      {.name = "preview_submit",
       .method = "POST",
       .path = "/v1/standing/submit-previews",
       .scope = Scope::observe,
       .summary =
           "Say where one item would stand after this submit, with what its ledger has. Nothing is stored.",
       .input = handoff_with("policy"),
       .output = "Preview",
       .handle = preview_submit,
       .checks_own_input = true},
      {.name = "list_items",
       .method = "GET",
       .path = "/v1/items",
       .scope = Scope::observe,
       .summary = "List the items that runs have recorded, with those that are gone.",
       .input = input(R"({"task_or_gate": "id", "resource_id": "id", "limit": "limit", "cursor": "cursor"})"),
       .output = "Items",
       .handle = list_items},
      {.name = "mark_gone",
       .method = "POST",
       .path = "/v1/items/gone",
       .scope = Scope::manage,
       .access = Access::write,
       .summary = "Record that an item is no longer among the texts of its gate. Its verdicts stay.",
       .input = input(R"({"task_or_gate": "id", "resource_id": "id"})", {"task_or_gate", "resource_id"}),
       .output = "Gone",
       .handle = mark_gone}};
}

}  // namespace bailiff::api
