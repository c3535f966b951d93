#include "messages/handoff_schema.hpp"

#include "json/parse.hpp"

namespace bailiff {

const RequestSchema& handoff_schema() {
  static const RequestSchema schema(json::literal(R"({"type": "object", "additionalProperties": false,
  "required": ["task_or_gate", "resource_id", "source_session_id"], "properties": {
    "handoff_id": {"type": "string", "format": "id",
      "description": "An idempotency key. By default it is derived from the resource, the gate and the fingerprint."},
    "source_session_id": {"type": "string", "format": "id", "description": "The workflow that asks."},
    "target_worker_class": {"type": "string", "format": "id",
      "description": "The kind of worker that may answer. Required without a panel."},
    "resource_id": {"type": "string", "format": "id", "description": "What the question is about."},
    "task_or_gate": {"type": "string", "format": "id", "description": "The name of the gate or task, without #."},
    "instructions": {"type": "string", "description": "What the judge is to do."},
    "artifact_refs": {"type": "array", "items": {"type": ["string", "object"]},
      "description": "Passed on to the worker, and never fetched."},
    "input_fingerprints": {"type": "array", "items": {"type": "string"}, "description": "Passed on to the worker."},
    "context_policy": {"type": "object", "description": "Passed on to the worker."},
    "permissions": {"type": "object", "additionalProperties": {"type": "boolean"},
      "description": "All are false by default. Setting one needs a grant of that name."},
    "return_contract": {"type": ["object", "boolean"],
      "description": "The JSON Schema (2020-12 or draft 7) that the output must meet. Required with a job."},
    "relay_or_native_refs": {"type": "object", "description": "In the packet, but not part of the question."},
    "job": {"type": "object",
      "description": "Makes it a semantic job, which is asked once for each resource, gate and fingerprint.",
      "additionalProperties": false, "required": ["input", "rubric"], "properties": {
        "job_id": {"type": "string", "format": "id", "description": "Your own name for the job."},
        "contract_id": {"type": "string", "description": "A label, such as continuity@2."},
        "subject_id": {"type": "string", "format": "id", "description": "The name of what is judged."},
        "input": {"description": "What is to be judged."},
        "rubric": {"description": "What to judge it by."},
        "independent_gate": {"type": "boolean", "description": "No asker may answer it."},
        "fingerprint": {"type": "string", "description": "If given, it must equal the computed one."}}},
    "panel": {"type": "object", "description": "Put the job to several seats, and count their votes.",
      "additionalProperties": false, "properties": {
        "rungs": {"type": "array", "minItems": 1, "maxItems": 16,
          "description": "In place of seats: a ladder. A rung decides when all its seats agree on a verdict that it may give, and otherwise the next opens.",
          "items": {"type": "object", "additionalProperties": false, "required": ["seats"], "properties": {
            "seats": {"type": "array", "minItems": 1, "maxItems": 15, "items": {"type": "string", "format": "id"},
              "description": "The classes that are asked."},
            "decides": {"type": "array", "minItems": 1, "maxItems": 2, "items": {"enum": ["pass", "reject"]},
              "description": "The verdicts that it may give. By default, both."}}}},
        "seats": {"type": "array", "minItems": 2, "maxItems": 15, "items": {"type": "string", "format": "id"},
          "description": "A worker class for each seat."},
        "tie_break": {"type": "string", "format": "id",
          "description": "The class of a seat that opens only if the others leave it undecided."},
        "votes_needed": {"type": "integer", "minimum": 1, "maximum": 16,
          "description": "How many positive votes pass it. By default, a majority of all its seats."},
        "different_models": {"type": "boolean", "description": "No model fills two seats. True by default."}}},
    "private": {"description": "Stored for the submitter alone."},
    "forbidden_text": {"type": "array", "maxItems": 1000, "items": {"type": "string", "minLength": 8},
      "description": "Strings that may be in neither the packet nor the output."},
    "policy": {"type": "object", "additionalProperties": false,
      "description": "How the question is delivered, and its answer read.", "properties": {
        "capabilities": {"type": "array", "maxItems": 100, "items": {"type": "string", "format": "id"},
          "description": "A judge must declare them all."},
        "priority": {"type": "integer", "minimum": -9007199254740991, "maximum": 9007199254740991,
          "description": "Higher goes first."},
        "delay_ms": {"type": "integer", "minimum": 0, "maximum": 315360000000,
          "description": "The wait before the first attempt."},
        "max_attempts": {"type": "integer", "minimum": 1, "maximum": 1000,
          "description": "Over all judges together. 5 by default."},
        "backoff_ms": {"type": "integer", "minimum": 0, "maximum": 315360000000,
          "description": "The first wait between attempts."},
        "lease_ms": {"type": "integer", "minimum": 100, "maximum": 2592000000,
          "description": "How long an attempt lasts without renewal."},
        "attempt_timeout_ms": {"type": "integer", "minimum": 1, "maximum": 315360000000,
          "description": "An attempt's deadline."},
        "max_question_bytes": {"type": "integer", "minimum": 1, "maximum": 8388608,
          "description": "The largest question. 1 MiB by default."},
        "verdict_pointer": {"type": "string", "maxLength": 400,
          "description": "Where the output has its verdict. /verdict by default."},
        "positive": {"type": "array", "maxItems": 100, "description": "The verdicts that pass."},
        "quote_pointers": {"type": "array", "maxItems": 20, "items": {"type": "string", "maxLength": 400},
          "description": "Where the output quotes the input, such as /findings/*/quote."}}},
    "trace": {"type": "object", "description": "Copied into the journal, such as a traceparent."}}})"));
  return schema;
}

const json::Value& item_schema() {
  static const json::Value schema = json::literal(R"({
  "type": "object",
  "description": "Record this as the question that now stands for the resource at this gate.",
  "additionalProperties": false,
  "properties": {
    "source": {"type": "string", "format": "id", "description": "Given for a text, whose question then does not name it."},
    "places": {"type": "object", "additionalProperties": {
      "type": "object", "additionalProperties": false, "required": ["file"],
      "properties": {"file": {"type": "string", "maxLength": 4096}, "item": {"type": "string", "maxLength": 8192},
                     "row": {"type": "integer", "minimum": 1, "maximum": 1000000000},
                     "lines": {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 1000000000}}}}},
    "formerly": {"type": "string", "format": "id"},
    "is_new": {"type": "boolean"},
    "aside": {"enum": ["measure", "spot_check"],
              "description": "Ask the class at a gate of its own, and leave the item's record as it is."},
    "label": {"enum": ["pass", "reject"], "description": "What a person says of it. No judge is shown it."},
    "ledger": {"type": "array", "maxItems": 100, "description": "For an admin: a ledger's entries on this question.",
      "items": {"type": "object", "additionalProperties": false, "required": ["name", "entry", "may_pass"],
        "properties": {"name": {"type": "string", "format": "id"}, "entry": {"type": "object"}, "may_pass": {"type": "boolean"}}}},
    "ask_erased": {"type": "boolean"},
    "shared_parts": {"type": "integer", "minimum": 0, "maximum": 1000000,
                     "description": "How many of the input's first members all items share, for a provider to cache."}
  }
})");
  return schema;
}

ItemTerms item_terms_from(const json::Value& given) {
  return {json::string_at(given, "source"),
          json::members(json::member(given, "places")),
          json::optional_string_at(given, "formerly"),
          json::member(given, "is_new") == true,
          json::member(given, "ask_erased") == true,
          json::optional_integer_at(given, "shared_parts"),
          named<Aside>(json::string_at(given, "aside")),
          named<Standing>(json::string_at(given, "label"))};
}

}  // namespace bailiff
