#include "messages/views.hpp"

#include "messages/codecs.hpp"
#include "messages/tie_views.hpp"

namespace bailiff {
namespace {

json::Value unless_empty(const std::string& text) {
  return text.empty() ? json::Value() : json::Value(text);
}

json::Value time_or_null(const std::optional<WallTime>& time) {
  return time ? json::Value(to_rfc3339(*time)) : json::Value();
}

json::Value failure_of(AttemptStatus status) {
  if (status == AttemptStatus::invalid) return "semantic_invalid";
  if (status == AttemptStatus::failed || status == AttemptStatus::expired) return "execution_failed";
  return nullptr;
}

json::Object provenance_view(const Handoff& handoff, const Attempt& attempt) {
  json::Object view = to_json(attempt.provenance);
  view["source_session_id"] = handoff.source_session_id();
  view["handoff_id"] = handoff.id;
  view["attempt_id"] = attempt.id;
  return view;
}

json::Object attempt_view(const Handoff& handoff, const Attempt& attempt) {
  json::Object view(15);
  view["attempt_id"] = attempt.id;
  view["number"] = attempt.number;
  view["status"] = name_of(attempt.status);
  view["failure"] = failure_of(attempt.status);
  view["code"] = unless_empty(attempt.code);
  view["detail"] = unless_empty(attempt.detail);
  view["answer"] = attempt.answer ? json::Value(to_json(*attempt.answer)) : json::Value();
  view["late_answer"] = attempt.late_answer ? json::Value(to_json(*attempt.late_answer)) : json::Value();
  view["provenance"] = provenance_view(handoff, attempt);
  view["usage"] = attempt.usage;
  view["cost"] = attempt.cost ? json::Value(view_of(*attempt.cost)) : json::Value();
  view["terms"] = attempt.terms ? json::Value(view_of(*attempt.terms)) : json::Value();
  view["claimed_at"] = to_rfc3339(attempt.claimed_at);
  view["expires_at"] = to_rfc3339(attempt.expires_at);
  view["ended_at"] = time_or_null(attempt.ended_at);
  return view;
}

json::Object relative_view(const Relative& relative) {
  return {{"handoff_id", relative.id}, {"task_or_gate", relative.gate}, {"state", name_of(relative.state)}};
}

json::Object asker_view(const Asker& asker) {
  return {{"session_id", asker.session_id}, {"caller", asker.caller}};
}

json::Object waiting_view(const Waiting& waiting) {
  return {{"status", name_of(waiting.status)}, {"cause", name_of(waiting.cause)}, {"reason", waiting.reason}};
}

template <class Item, class View>
json::Array views_of(const std::vector<Item>& items, const View& view) {
  json::Array views;
  for (const Item& item : items) views.emplace_back(view(item));
  return views;
}

}  // namespace

json::Object summary_of(const Handoff& handoff, const std::optional<Waiting>& waiting) {
  json::Object view(29);
  view["handoff_id"] = handoff.id;
  view["job_id"] = handoff.job_id;
  view["source_session_id"] = handoff.source_session_id();
  view["target_worker_class"] = handoff.worker_class;
  view["resource_id"] = handoff.resource_id;
  view["task_or_gate"] = handoff.gate;
  view["fingerprint"] = handoff.fingerprint;
  view["state"] = name_of(handoff.state);
  view["waiting"] = waiting ? json::Value(waiting_view(*waiting)) : json::Value();
  view["flags"] = flags_of(handoff);
  view["result"] = handoff.result ? json::Value(result_view_of(handoff)) : json::Value();
  view["pruned_at"] = pruned_at(handoff);
  return view;
}

json::Object view_of(const Handoff& handoff, const std::vector<Relative>& related,
                     const std::optional<Waiting>& waiting) {
  json::Object view = summary_of(handoff, waiting);
  view["semantic"] = handoff.semantic;
  add_ties(view, handoff);
  view["related"] = views_of(related, relative_view);
  view["askers"] = views_of(handoff.askers, asker_view);
  view["policy"] = to_json(handoff.policy);
  view["trace"] = handoff.trace;
  view["attempts"] =
      views_of(handoff.attempts, [&](const Attempt& attempt) { return attempt_view(handoff, attempt); });
  view["owed_to"] = json::array_of(handoff.owed);
  view["receipts"] = views_of(handoff.receipts, receipt_view);
  view["created_at"] = to_rfc3339(handoff.created_at);
  return view;
}

json::Object result_view_of(const Handoff& handoff) {
  const Result& result = handoff.result.value();
  const Attempt& attempt = handoff.attempt(result.attempt_number);
  json::Object view(11);
  view["attempt_id"] = attempt.id;
  view["result_hash"] = result.hash;
  view["verdict"] = result.verdict;
  view["polarity"] = name_of(result.polarity);
  view["provenance"] = provenance_view(handoff, attempt);
  return view;
}

json::Value pruned_at(const Handoff& handoff) {
  return handoff.pruned ? json::Value(to_rfc3339(handoff.pruned->at)) : json::Value();
}

json::Array flags_of(const Handoff& handoff) {
  json::Array flags;
  if (handoff.discarded_negative()) flags.emplace_back("discarded_negative");
  if (!handoff.result) return flags;
  const Attempt& attempt = handoff.attempt(handoff.result->attempt_number);
  // A panel's seats are to be independent of each other.
  const bool should_be_independent = handoff.independent || handoff.is_seat() || handoff.panel() != nullptr;
  if (should_be_independent && attempt.provenance.attested_by == Attestation::declared)
    flags.emplace_back("independence_declared");
  if (attempt.code == unverified_quote) flags.emplace_back(unverified_quote);
  return flags;
}

void add_output(json::Object& body, const Texts& texts) {
  json::Value* result = body.if_contains("result");
  if (result == nullptr || !result->is_object()) return;
  result->get_object()["output"] = read_part(texts.output);
  if (!texts.votes.empty()) add_votes(result->get_object(), texts);
}

void add_texts(json::Object& view, const Texts& texts) {
  add_output(view, texts);
  const json::Value enclosures = read_part(texts.enclosures);
  view["relay_or_native_refs"] = json::members(json::member(enclosures, "relay_or_native_refs"));
  if (json::Value* appeal = view.if_contains("appeal_of"); appeal != nullptr && appeal->is_object())
    appeal->get_object()["reason"] = json::string_at(enclosures, "appeal_reason");
  const json::Value* pruned = view.if_contains("pruned_at");
  if (!texts.question.empty() || (pruned != nullptr && !pruned->is_null()))
    view["question"] = read_part(texts.question);
}

void add_withheld(json::Object& view, const Texts& texts) {
  const json::Value withheld = read_part(texts.withheld);
  view.insert(json::members(withheld).begin(), json::members(withheld).end());
}

json::Object receipt_view(const Receipt& receipt) {
  json::Object view(11);
  view["receipt_id"] = receipt.id;
  view["consumer"] = receipt.consumer;
  view["result_hash"] = receipt.result_hash;
  view["effect"] = effect_view(receipt.effect);
  view["detail"] = unless_empty(receipt.detail);
  view["recorded_at"] = to_rfc3339(receipt.recorded_at);
  return view;
}

std::string_view effect_view(Effect effect) {
  return name_of(effect == Effect::calling ? Effect::pending : effect);
}

json::Object view_of(const OpenEffect& effect) {
  json::Object view = receipt_view(effect.receipt);
  view[effect.kind == SubjectKind::handoff ? "handoff_id" : "event_id"] = effect.source_id;
  view["call"] = effect.call;
  view["resource_id"] = json::string_or_null(effect.resource_id);
  view["task_or_gate"] = json::string_or_null(effect.gate);
  view["changed_at"] = to_rfc3339(effect.changed_at);
  return view;
}

json::Object view_of(const Event& event, const Handoff* announced) {
  json::Object view(12);
  view["event_id"] = event.id;
  view["type"] = event.type;
  view["external"] = announced == nullptr;
  view["caller"] = event.caller;
  view["session_id"] = json::string_or_null(event.session_id);
  view["resource_id"] = json::string_or_null(event.resource_id);
  view["payload_hash"] = event.payload_hash;
  if (announced != nullptr) view["payload"] = announcement_of(*announced);
  view["owed_to"] = json::array_of(announced != nullptr ? announced->owed : event.owed);
  view["receipts"] = views_of(announced != nullptr ? announced->receipts : event.receipts, receipt_view);
  view["created_at"] = to_rfc3339(event.created_at);
  view["pruned_at"] = announced != nullptr ? pruned_at(*announced) : time_or_null(event.pruned_at);
  return view;
}

json::Object announcement_of(const Handoff& handoff) {
  const Result& result = handoff.result.value();
  return {{"handoff_id", handoff.id},
          {"job_id", handoff.job_id},
          {"task_or_gate", handoff.gate},
          {"fingerprint", handoff.fingerprint},
          {"result_hash", result.hash},
          {"verdict", result.verdict},
          {"polarity", name_of(result.polarity)}};
}

json::Object view_of(const Token& token) {
  json::Object view{{"name", token.id}, {"scopes", json::array_of(token.scopes)}};
  for (const auto& limit : to_json(token.limits)) view.insert(limit);
  view["created_at"] = to_rfc3339(token.created_at);
  view["revoked_at"] = time_or_null(token.revoked_at);
  return view;
}

json::Object view_of(const JournalEntry& entry) {
  return {{"sequence", entry.sequence}, {"at", to_rfc3339(entry.at)}, {"caller", entry.caller},
          {"action", entry.action},     {"subject", entry.subject},   {"facts", entry.facts},
          {"trace", entry.trace},       {"hash", entry.hash},         {"chain_hash", entry.chain_hash}};
}

void add_contents(Reply& reply) {
  if (reply.texts) add_output(reply.body, *reply.texts);
  json::Value* event = reply.body.if_contains("event");
  if (event != nullptr && reply.payload) event->as_object()["payload"] = read_part(*reply.payload);
}

}  // namespace bailiff
