#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

using Pair = std::pair<std::string, std::string>;

/// Two tries of one request are the same by their key. Without a key, each call is a request of its own.
bool is_same_request(const CallRecord& a, const CallRecord& b) {
  const json::Value& key = at(a.request, "/request_key");
  return &a == &b || (!key.is_null() && a.caller == b.caller && key == at(b.request, "/request_key"));
}

void check_receipts(const Observations& observed, Findings& findings) {
  std::set<Pair> receipts;
  for (const json::Value& entry : observed.stored.journal) {
    if (at(entry, "/action") != "consumed") continue;
    const Pair receipt(text_at(entry, "/subject"), text_at(entry, "/facts/consumer"));
    findings.require(receipts.insert(receipt).second, "{} has two receipts of {}.",
                     observed.name(receipt.first), receipt.second);
  }
  std::map<Pair, const CallRecord*> winners;
  for (const auto* operation : {"consume", "consume_event"}) {
    for (const CallRecord* call : observed.acknowledged(operation)) {
      if (at(call->reply, "/status") != "consumed") continue;
      const Pair receipt(
          json::optional_string_at(call->reply, "handoff_id").value_or(text_at(call->reply, "/event_id")),
          text_at(call->request, "/consumer"));
      findings.require(is_same_request(*call, *winners.emplace(receipt, call).first->second),
                       "Two requests were each told that they had consumed {} as {}.",
                       observed.name(receipt.first), receipt.second);
    }
  }
}

void check_sessions(const Observations& observed, Findings& findings) {
  std::map<std::pair<std::string, std::int64_t>, const CallRecord*> writers;
  for (const CallRecord& call : observed.history.calls) {
    const json::Value& checkpoint =
        call.operation == "put_session" ? call.request : at(call.request, "/checkpoint");
    const bool wrote =
        call.operation == "put_session" || at(call.reply, "/status") == "consumed" || call.status == 201;
    if (!call.succeeded() || !wrote || checkpoint.is_null()) continue;
    const std::pair version(text_at(checkpoint, "/session_id"),
                            json::integer_at(checkpoint, "expected_version"));
    findings.require(is_same_request(call, *writers.emplace(version, &call).first->second),
                     "Two writers both moved session {} on from version {}.", version.first, version.second);
  }
}

void check_events(const Observations& observed, Findings& findings) {
  std::map<std::string, const CallRecord*> firsts;
  for (const CallRecord* call : observed.acknowledged("post_event")) {
    const std::string key = text_at(call->request, "/idempotency_key");
    const CallRecord& first = *firsts.emplace(key, call).first->second;
    findings.require(at(first.reply, "/event_id") == at(call->reply, "/event_id"),
                     "The key {} made two events.", key);
    findings.require(
        at(observed.source(text_at(call->reply, "/event_id")), "/payload") == at(call->request, "/payload"),
        "The key {} was accepted with another payload than the stored one.", key);
  }
  std::multiset<std::string> announced;
  for (const json::Value& event : observed.stored.events) {
    if (at(event, "/external") == false) announced.insert(text_at(event, "/payload/handoff_id"));
  }
  for (const json::Value& handoff : observed.stored.handoffs) {
    const std::size_t due = at(handoff, "/semantic") == true && !at(handoff, "/result").is_null() ? 1 : 0;
    const std::size_t count = announced.count(text_at(handoff, "/handoff_id"));
    findings.require(count == due, "{} was announced by {} events, not {}.", text_at(handoff, "/resource_id"),
                     count, due);
  }
}

void check_effects(const Observations& observed, Findings& findings) {
  std::map<Pair, const EffectRecord*> firsts;
  for (const EffectRecord& effect : observed.history.effects) {
    const EffectRecord& first =
        *firsts.emplace(Pair(effect.source_id, effect.consumer), &effect).first->second;
    findings.require(&first == &effect || (effect.is_idempotent && effect.receipt_id == first.receipt_id),
                     "{} applied its effect for {} twice.", effect.consumer, observed.name(effect.source_id));
  }
}

}  // namespace

void check_once(const Observations& observed, Findings& findings) {
  for (const auto check : {check_receipts, check_sessions, check_events, check_effects})
    check(observed, findings);
}

}  // namespace bailiff::sim
