#include "messages/codecs.hpp"

#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff {

json::Object to_json(const Policy& policy) {
  json::Object out(10);
  out["capabilities"] = json::array_of(policy.capabilities);
  out["priority"] = policy.priority;
  out["delay_ms"] = policy.delay.count();
  out["max_attempts"] = policy.max_attempts;
  out["backoff_ms"] = policy.backoff.count();
  out["lease_ms"] = policy.lease.count();
  out["attempt_timeout_ms"] = policy.attempt_timeout.count();
  out["max_question_bytes"] = policy.max_question_bytes;
  out["verdict_pointer"] = policy.verdict.pointer;
  out["positive"] = policy.verdict.positive;
  if (!policy.quote_pointers.empty()) out["quote_pointers"] = json::array_of(policy.quote_pointers);
  return out;
}

Policy policy_from(const json::Value& given, Policy base) {
  const auto read_integer = [&](std::string_view name, std::int64_t& field) {
    field = json::integer_at(given, name, field);
  };
  const auto read_duration = [&](std::string_view name, Millis& field) {
    field = Millis(json::integer_at(given, name, field.count()));
  };
  if (const auto* capabilities = json::find(given, "capabilities"))
    base.capabilities = json::strings_of(*capabilities);
  read_integer("priority", base.priority);
  read_duration("delay_ms", base.delay);
  read_integer("max_attempts", base.max_attempts);
  read_duration("backoff_ms", base.backoff);
  read_duration("lease_ms", base.lease);
  read_duration("attempt_timeout_ms", base.attempt_timeout);
  read_integer("max_question_bytes", base.max_question_bytes);
  if (const auto* pointer = json::find(given, "verdict_pointer"))
    base.verdict.pointer = json::string_of(*pointer);
  if (const auto* positive = json::find(given, "positive")) base.verdict.positive = json::elements(*positive);
  if (const auto* quotes = json::find(given, "quote_pointers"))
    base.quote_pointers = json::strings_of(*quotes);
  return base;
}

json::Object to_json(const Provenance& provenance) {
  json::Object out(10);
  out["worker_session_id"] = provenance.worker_session_id;
  out["transport"] = provenance.transport;
  out["route"] = json::string_or_null(provenance.route);
  out["provider"] = json::string_or_null(provenance.provider);
  out["requested_model"] = json::string_or_null(provenance.requested_model);
  out["model"] = json::string_or_null(provenance.model);
  out["attested_by"] = name_of(provenance.attested_by);
  if (provenance.response_id) out["response_id"] = *provenance.response_id;
  if (provenance.reviewer) out["reviewer"] = *provenance.reviewer;
  if (provenance.node) out["node"] = *provenance.node;
  if (provenance.carried_from) out["carried_from"] = *provenance.carried_from;
  if (provenance.ledger) out["ledger"] = *provenance.ledger;
  return out;
}

Provenance provenance_from(const json::Value& given) {
  return {.worker_session_id = json::string_at(given, "worker_session_id"),
          .transport = json::string_at(given, "transport"),
          .route = json::optional_string_at(given, "route"),
          .provider = json::optional_string_at(given, "provider"),
          .requested_model = json::optional_string_at(given, "requested_model"),
          .model = json::optional_string_at(given, "model"),
          .attested_by =
              named<Attestation>(json::string_at(given, "attested_by")).value_or(Attestation::declared),
          .response_id = json::optional_string_at(given, "response_id"),
          .reviewer = json::optional_string_at(given, "reviewer"),
          .node = json::optional_string_at(given, "node"),
          .carried_from = json::optional_string_at(given, "carried_from"),
          .ledger = json::optional_string_at(given, "ledger")};
}

json::Object to_json(const AnswerNote& note) {
  json::Object out(3);
  out["hash"] = note.hash;
  out["bytes"] = note.bytes;
  out["polarity"] = name_of(note.polarity);
  return out;
}

AnswerNote answer_note_from(const json::Value& given) {
  return {.hash = json::string_at(given, "hash"),
          .bytes = json::integer_at(given, "bytes"),
          .polarity = named<Polarity>(json::string_at(given, "polarity")).value_or(Polarity::negative)};
}

json::Object to_json(const Pruning& pruning) {
  return {{"at", pruning.at.time_since_epoch().count()}, {"input_hash", pruning.input_hash}};
}

std::optional<Pruning> pruning_from(const json::Value& stored) {
  if (stored.is_null()) return std::nullopt;
  return Pruning{WallTime(Millis(json::integer_at(stored, "at"))), json::string_at(stored, "input_hash")};
}

json::Object to_json(const Limits& limits) {
  const auto or_null = [](const std::string& prefix) {
    return prefix.empty() ? json::Value() : json::Value(prefix);
  };
  json::Object out;
  out["worker_classes"] =
      limits.worker_classes.empty() ? json::Value() : json::Value(json::array_of(limits.worker_classes));
  out["resource_prefix"] = or_null(limits.resource_prefix);
  out["session_prefix"] = or_null(limits.session_prefix);
  return out;
}

Limits limits_from(const json::Value& given) {
  return {json::strings_of(json::member(given, "worker_classes")), json::string_at(given, "resource_prefix"),
          json::string_at(given, "session_prefix")};
}

json::Object head_of(const Packet& packet) {
  json::Object head(13);
  head["handoff_id"] = packet.handoff_id;
  head["job_id"] = packet.job_id;
  head["attempt_id"] = packet.attempt_id;
  head["attempt_number"] = packet.attempt_number;
  head["source_session_id"] = packet.source_session_id;
  head["resource_id"] = packet.resource_id;
  head["task_or_gate"] = packet.gate;
  head["relay_or_native_refs"] = packet.relay_or_native_refs;
  head["fingerprint"] = packet.fingerprint;
  return head;
}

std::string to_text(const Packet& packet) {
  // The question is already JSON, and may be large.
  std::string text = json::write(head_of(packet));
  text.pop_back();
  return text.append(R"(,"question":)").append(packet.question).append("}");
}

Packet packet_from(const json::Value& given) {
  return {
      json::string_at(given, "handoff_id"),        json::string_at(given, "job_id"),
      json::string_at(given, "attempt_id"),        json::integer_at(given, "attempt_number"),
      json::string_at(given, "source_session_id"), json::string_at(given, "resource_id"),
      json::string_at(given, "task_or_gate"),      json::members(json::member(given, "relay_or_native_refs")),
      json::string_at(given, "fingerprint"),       json::write(json::member(given, "question"))};
}

json::Value read_part(std::string_view part) {
  if (part.empty()) return nullptr;
  auto value = json::parse(part, json::max_wrapped_depth);
  return value ? std::move(*value) : json::Value();
}

}  // namespace bailiff
