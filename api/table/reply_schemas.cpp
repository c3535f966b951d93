#include "api/table/operation.hpp"
#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff::api {
namespace {

// Each reply's members. A type is a JSON type, "any", a schema's name, "[TYPE]" for a list, or words with "|"
// between them. "?" after a type allows null, and "?" after a name lets the member be absent.
constexpr std::string_view shapes = R"({
  "Problem": {"type": "string", "title": "string", "status": "integer", "code": "string", "detail": "string",
    "pointer?": "string", "reasons?": "[string]", "handoff_id?": "string", "version?": "integer",
    "standby?": "boolean", "attempt_id?": "string", "ending?": "answered|voted|decided|expired|withdrawn"},
  "Submitted": {"handoff_id": "string", "job_id": "string", "fingerprint": "string", "state": "State",
    "ignored": "[string]", "replaced?": "[string]", "changed?": "[string]"},
  "Appealed": {"...": "Submitted", "task_or_gate": "string"},
  "State": "queued|leased|validated|consumed|failed|cancelled",
  "Polarity": "positive|negative|neutral",
  "Effect": "pending|done|in_doubt",
  "Terms": {"output_limit": "integer", "shared_parts": "integer?", "refused": "[string]", "in_batch": "boolean"},
  "Waiting": {"status": "semantic_pending|awaiting_external|awaiting_user|backoff", "cause": "string", "reason": "string"},
  "Provenance": {"source_session_id": "string", "worker_session_id": "string", "handoff_id": "string",
    "attempt_id": "string", "transport": "string", "route": "string?", "provider": "string?",
    "requested_model": "string?", "model": "string?", "attested_by": "runtime|token|declared",
    "response_id?": "string", "reviewer?": "string", "node?": "string", "carried_from?": "string", "ledger?": "string"},
  "Amount": {"usd": "number?", "tokens": "integer?"},
  "Cost": {"...": "Amount", "is_worst_case": "boolean", "session_id": "string"},
  "AnswerNote": {"hash": "string", "bytes": "integer", "polarity": "Polarity"},
  "Attempt": {"attempt_id": "string", "number": "integer",
    "status": "active|valid|invalid|failed|expired|released|cancelled",
    "failure": "execution_failed|semantic_invalid?", "code": "string?", "detail": "string?",
    "answer": "AnswerNote?", "late_answer": "AnswerNote?", "provenance": "Provenance", "usage": "object?",
    "cost": "Cost?", "terms?": "Terms?",
    "claimed_at": "string", "expires_at": "string", "ended_at": "string?"},
  "Vote": {"seat": "string", "handoff_id": "string", "verdict": "any", "polarity": "Polarity",
    "result_hash": "string", "output?": "any"},
  "Result": {"attempt_id": "string", "output?": "any", "votes?": "[Vote]", "result_hash": "string", "verdict": "any",
    "polarity": "Polarity", "provenance": "Provenance"},
  "Receipt": {"receipt_id": "string", "consumer": "string", "result_hash": "string", "effect": "Effect",
    "detail": "string?", "recorded_at": "string", "handoff_id?": "string", "event_id?": "string", "call?": "integer",
    "resource_id?": "string?", "task_or_gate?": "string?", "changed_at?": "string", "said?": "string?",
    "is_sealed?": "boolean"},
  "Relative": {"handoff_id": "string", "task_or_gate": "string", "state": "State"},
  "Asker": {"session_id": "string", "caller": "string"},
  "Tie": {"handoff_id": "string?", "task_or_gate?": "string", "target_worker_class?": "string", "state?": "State",
    "verdict?": "any", "polarity?": "Polarity?", "is_sealed?": "boolean"},
  "Seat": {"...": "Tie", "name": "string", "tie_break": "boolean"},
  "Rung": {"seats": "[string]", "decides": "[string]"},
  "Panel": {"votes_needed?": "integer", "rungs?": "[Rung]", "different_models": "boolean", "seats": "[Seat]"},
  "Appeal": {"...": "Tie", "caller": "string", "reason": "string"},
  "Brief": {"handoff_id": "string", "job_id": "string", "source_session_id": "string",
    "target_worker_class": "string", "resource_id": "string", "task_or_gate": "string", "fingerprint": "string",
    "state": "State", "flags": "[string]", "result": "Result?", "pruned_at": "string?", "is_sealed?": "boolean"},
  "Summary": {"...": "Brief", "waiting": "Waiting?"},
  "Asked": {"...": "Brief", "panel": "Panel?", "seat_of": "string?", "appeal_of": "Appeal?", "appealed_as": "Tie?",
    "follows?": "string", "created_at": "string"},
  "Record": {"...": "Asked", "semantic": "boolean", "askers": "[Asker]",
    "policy": "object", "trace": "object", "attempts": "[Attempt]", "owed_to": "[string]", "receipts": "[Receipt]",
    "relay_or_native_refs": "object", "question?": "object?"},
  "Handoff": {"...": "Record", "waiting": "Waiting?", "related": "[Relative]", "private?": "any",
    "forbidden_text?": "[string]"},
  "Finding": {"file": "string?", "line": "integer?", "quote": "string", "fault": "string?"},
  "SpotCheck": {"handoff_id": "string", "verdict": "pass|reject?",
    "judged": "pass|reject|flagged|neutral|waiting|failed|unasked"},
  "Standing": {"resource_id": "string", "task_or_gate": "string", "handoff_id": "string?",
    "standing": "pass|reject|flagged|neutral|waiting|failed|unasked", "why": "[string]",
    "was": "pass|reject|flagged|neutral|waiting|failed?", "changed": "[string]", "judge": "string?",
    "findings": "[Finding]", "appeal": "waiting|upheld|overturned?", "note": "string?",
    "fingerprint": "string", "spot_check?": "SpotCheck"},
  "Standings": {"items": "[Standing]", "next_cursor": "string?"},
  "Gate": {"task_or_gate": "string", "totals": "object", "flips": "integer"},
  "Gates": {"gates": "[Gate]"},
  "BoardItem": {"...": "Standing", "place": "integer", "is_flipped": "boolean"},
  "Agreed": {"count": "integer", "right": "integer"},
  "Agreement": {"judge": "string", "passes": "Agreed", "rejects": "Agreed"},
  "Split": {"pass": "integer", "reject": "integer"},
  "Taken": {"...": "Split", "rung": "integer", "seats": "[string]"},
  "Board": {"...": "Gate", "cells": "string", "names": "[string]?", "matches": "integer", "next_offset": "integer?",
    "items": "[BoardItem]", "labels": "Split", "judges": "[Agreement]", "rungs": "[Taken]"},
  "Preview": {"...": "Standing", "is_recorded": "boolean", "ignored": "[string]", "consumed_by": "[string]",
    "entries?": "[object]", "views?": "[object]"},
  "Previews": {"items": "[Preview]"},
  "Gone": {"resource_id": "string", "task_or_gate": "string"},
  "Item": {"...": "Gone", "source": "string", "file": "string", "text_hash": "string", "is_gone": "boolean",
    "places?": "object", "label?": "pass|reject?"},
  "Items": {"items": "[Item]", "next_cursor": "string?"},
  "Step": {"...": "Asked", "changed": "[string]", "stands": "boolean"},
  "Version": {"version": "integer", "input_hash": "string", "first_asked_at": "string", "handoffs": "[Step]"},
  "History": {"resource_id": "string", "names": "[string]", "versions": "[Version]", "more": "boolean"},
  "Evidence": {"...": "Record", "journal": "[Entry]"},
  "JournalHead": {"sequence": "integer", "chain_hash": "string"},
  "Bundle": {"format": "string", "store_id": "string", "session_id": "string?", "resource_id": "string?",
    "journal_head": "JournalHead", "is_whole": "boolean", "is_limited?": "boolean", "next_cursor": "string?", "bundle_hash": "string",
    "handoffs": "[Evidence]"},
  "Handoffs": {"handoffs": "[Handoff]", "next_cursor": "string?"},
  "Packet": {"handoff_id": "string", "job_id": "string", "attempt_id": "string", "attempt_number": "integer",
    "source_session_id": "string", "resource_id": "string", "task_or_gate": "string",
    "relay_or_native_refs": "object", "fingerprint": "string", "question": "object"},
  "Lease": {"...": "Packet", "lease_token": "string", "lease_ms": "integer", "expires_at": "string"},
  "Claimed": {"attempts": "[Lease]"},
  "Renewed": {"expires_at": "string"},
  "Completed": {"result_hash": "string", "verdict": "any", "polarity": "Polarity"},
  "Answered": {"...": "Completed", "handoff_id": "string", "attempt_id": "string", "resource_id": "string",
    "flags?": "[string]"},
  "Relay": {"handoff_id": "string", "attempt_id": "string", "fingerprint": "string", "expires_at": "string",
    "text": "string"},
  "Review": {"...": "Packet", "review_id": "string", "gate": "string", "expires_at": "string",
    "quote_pointers": "[string]"},
  "InboxItem": {"attempt_id": "string", "handoff_id": "string", "resource_id": "string", "task_or_gate": "string",
    "question_bytes": "integer", "claimed_at": "string", "expires_at": "string", "review_id": "string",
    "gate": "string", "seats": "integer", "held_by": "[string]", "is_free": "boolean"},
  "Inbox": {"left": "integer", "free": "integer"},
  "NextReview": {"...": "Inbox", "attempt_id": "string?"},
  "Hold": {"is_yours": "boolean", "held_by": "[string]"},
  "Reviews": {"reviews": "[InboxItem]", "next_cursor": "string?"},
  "Link": {"attempt_id": "string", "token": "string", "url": "string", "expires_at": "string"},
  "Ended": {"attempt_id": "string", "status": "failed|released"},
  "Consumed": {"status": "consumed|already_consumed", "receipt_id": "string", "consumer": "string",
    "effect": "Effect", "result": "Result?", "handoff_id?": "string", "job_id?": "string",
    "source_session_id?": "string", "resource_id?": "string", "task_or_gate?": "string", "fingerprint?": "string",
    "flags?": "[string]", "trace?": "object", "pruned_at?": "string?", "event_id?": "string", "event?": "Event"},
  "Effects": {"effects": "[Receipt]", "next_cursor": "string?"},
  "SessionVersion": {"session_id": "string", "version": "integer"},
  "Session": {"...": "SessionVersion", "state": "any", "open": "[Summary]", "unconsumed": "[Summary]",
    "unconfirmed": "[Receipt]", "more": "boolean"},
  "Budget": {"session_id": "string", "cap": "Amount", "spent": "Amount", "reserved": "Amount",
    "unpriced_calls": "integer"},
  "ListedBudget": {"...": "Budget", "is_stopped": "boolean"},
  "Budgets": {"budgets": "[ListedBudget]", "total": "integer"},
  "Estimate": {"handoff_id": "string", "state": "State?", "route": "string?", "next_call": "Amount", "most": "Amount",
    "likely": "Amount", "to_fill_cache": "Amount", "past_calls": "integer", "least_cap": "Amount", "in_batch": "boolean"},
  "Observation": {"at": "string", "status": "string", "code": "string?", "model": "string?"},
  "Route": {"name": "string", "node": "string?", "kind": "string", "classes": "[string]", "capabilities": "[string]", "model": "string?",
    "concurrency": "integer", "running": "integer", "health": "open|paused|needs_mending", "trouble": "string?",
    "paused_until": "string?", "refused": "[string]", "failures": "integer", "last_call": "Observation?", "eligible?": "boolean", "why?": "string"},
  "Routes": {"routes": "[Route]"},
  "Server": {"name": "string", "state": "active|standby", "address": "string?"},
  "Node": {"name": "string", "state": "working|draining|away|lost|left", "since": "string", "address": "string?",
    "routes": "[string]", "capacity": "integer", "running": "integer"},
  "Cluster": {"epoch": "integer?", "servers": "[Server]", "nodes": "[Node]"},
  "Overview": {"handoffs": "object", "deliveries_owed": "integer", "effects_in_doubt": "integer", "sessions": "[Budget]"},
  "Caller": {"name": "string", "scopes": "[string]", "attempt_id": "string?"},
  "Posted": {"event_id": "string", "payload_hash": "string"},
  "Event": {"...": "Posted", "type": "string", "external": "boolean", "caller": "string", "session_id": "string?",
    "resource_id": "string?", "payload": "any", "owed_to": "[string]", "receipts?": "[Receipt]",
    "created_at": "string", "pruned_at": "string?", "is_sealed?": "boolean"},
  "Events": {"events": "[Event]", "next_cursor": "string?"},
  "Entry": {"sequence": "integer", "at": "string", "caller": "string", "action": "string", "subject": "string",
    "facts": "object", "trace": "object", "hash": "string", "chain_hash": "string", "is_sealed?": "boolean"},
  "Entries": {"entries": "[Entry]"},
  "Journal": {"entries": "[Entry]", "next_cursor": "string?"},
  "Token": {"name": "string", "scopes": "[string]", "worker_classes": "[string]?", "resource_prefix": "string?",
    "session_prefix": "string?", "created_at": "string", "revoked_at": "string?"},
  "NewToken": {"...": "Token", "token": "string"},
  "Tokens": {"tokens": "[Token]", "next_cursor": "string?"},
  "BatchResult": {"status": "integer", "body": "object"},
  "Batch": {"results": "[BatchResult]"},
  "Fault": {"handoff_id": "string?", "detail": "string"},
  "Audit": {"ok": "boolean", "handoffs": "integer", "results": "integer", "receipts": "integer",
    "journal_entries": "integer", "fault_count": "integer", "faults": "[Fault]", "signed_by?": "string"},
  "Pruned": {"handoffs": "integer", "events": "integer", "cancelled": "integer", "open_effects": "integer",
    "kept": "integer", "checkpoints": "integer", "as_context": "integer", "left": "[CopyPlace]", "next_cursor": "string?"},
  "CopyPlace": {"session_id?": "string", "event_id?": "string"},
  "Compacted": {"compacted": "boolean"},
  "Health": {"status": "string"}
})";

json::Object type_schema(std::string_view type) {
  json::Object schema;
  if (type.ends_with('?')) {
    json::Array& either = schema["anyOf"].emplace_array();
    either.emplace_back(type_schema(type.substr(0, type.size() - 1)));
    either.emplace_back(type_schema("null"));
  } else if (type.starts_with('[')) {
    schema["type"] = "array";
    schema["items"] = type_schema(type.substr(1, type.size() - 2));
  } else if (type.find('|') != std::string_view::npos) {
    schema["enum"] = json::array_of(text::split(type, '|'));
  } else if (std::isupper(type.front()) != 0) {
    schema["$ref"] = std::string("#/components/schemas/").append(type);
  } else if (type != "any") {
    schema["type"] = type;
  }
  return schema;
}

/// The member "..." brings in those of an earlier schema.
json::Object object_schema(const json::Object& members, const json::Object& earlier) {
  json::Object schema{{"type", "object"}, {"required", json::Array()}, {"properties", json::Object()}};
  for (const auto& member : members) {
    std::string_view name = member.key();
    if (name == "...") {
      schema = earlier.at(json::string_of(member.value())).as_object();
      continue;
    }
    name.ends_with('?') ? name.remove_suffix(1) : (void)schema["required"].as_array().emplace_back(name);
    schema["properties"].as_object()[name] = type_schema(json::string_of(member.value()));
  }
  return schema;
}

}  // namespace

json::Object reply_schemas() {
  const json::Value declared = json::literal(shapes);
  json::Object schemas;
  for (const auto& shape : declared.as_object()) {
    json::Object schema = shape.value().is_string() ? type_schema(json::string_of(shape.value()))
                                                    : object_schema(shape.value().as_object(), schemas);
    schemas[shape.key()] = std::move(schema);
  }
  return schemas;
}

}  // namespace bailiff::api
