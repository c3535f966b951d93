#include "api/bulk.hpp"

#include <algorithm>

namespace bailiff::api {
namespace {

Bulk in_a_batch(Bulk of_one) {
  // A thousand small replies make a large one.
  if (of_one == Bulk::none) return Bulk::result;
  return of_one == Bulk::result ? Bulk::batch_of_results : Bulk::batch_of_pages;
}

}  // namespace

Bulk bulk_of(const Operation& operation) {
  const auto gives = [&](std::initializer_list<std::string_view> outputs) {
    return std::ranges::count(outputs, operation.output) > 0;
  };
  if (gives({"Board", "Bundle", "Events", "Handoffs", "History", "Previews", "Standings"})) return Bulk::page;
  if (gives({"Handoff", "Lease", "Preview", "Relay", "Review", "Session"})) return Bulk::question;
  return gives({"Budgets", "Claimed", "Consumed", "Effects", "Entries", "Gates", "Items", "Journal",
                "Reviews", "Tokens"})
             ? Bulk::result
             : Bulk::none;
}

Load load_of(const Operation& operation, const json::Value& body) {
  if (operation.name != "batch")
    return {bulk_of(operation), operation.access != Access::read, json::integer_at(body, "wait_ms") > 0};
  Load load;
  for (const json::Value& call : json::elements(json::member(body, "operations"))) {
    const Operation* part = find_operation(json::string_of(json::member(call, "op")));
    if (part == nullptr) continue;
    load.writes = load.writes || part->access != Access::read;
    // No answer or heartbeat is held up.
    if (part->access != Access::keep_lease) load.bulk = std::max(load.bulk, in_a_batch(bulk_of(*part)));
  }
  return load;
}

std::optional<SplitWait> split_wait(const Operation& operation, const json::Value& body) {
  const bool is_for_question = operation.name == "get_handoff" && json::member(body, "brief") != true;
  if (json::integer_at(body, "wait_ms") <= 0 || !(is_for_question || operation.name == "list_events"))
    return std::nullopt;
  SplitWait split{body, body};
  if (operation.input.admit(split.wait)) return std::nullopt;
  if (is_for_question) {
    split.wait.as_object()["brief"] = true;
    split.read.as_object().erase("wait_ms");
  } else {
    // The read keeps its wait_ms, with which it searches on until it has found this event.
    split.wait.as_object()["limit"] = 1;
  }
  return split;
}

bool leaves_nothing_to_read(const Response& waited) {
  return !waited.ok() || json::member(waited.body, "events") == json::Array();
}

}  // namespace bailiff::api
