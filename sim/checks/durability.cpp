#include <set>

#include "json/write.hpp"
#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

void check_view(const Observations& observed, Findings& findings, const json::Value& seen,
                const std::string& operation) {
  const std::string id = text_at(seen, "/handoff_id");
  const json::Value& stored = observed.source(id);
  if (!findings.require(!stored.is_null(), "The reply to a {} showed handoff {}, which is gone.", operation,
                        id))
    return;
  const json::Value& result = at(seen, "/result/result_hash");
  findings.require(result.is_null() || result == at(stored, "/result/result_hash"),
                   "The reply to a {} showed a result of {} that is not the stored one.", operation,
                   observed.name(id));
  for (const json::Value& attempt : list_at(seen, "/attempts")) {
    const auto trail = observed.trails().find(text_at(attempt, "/attempt_id"));
    const std::string status = text_at(attempt, "/status");
    findings.require(trail != observed.trails().end() && trail->second.is_stored() &&
                         (status == "active" || status == trail->second.status()),
                     "The reply to a {} showed an attempt at {} as {}, which is not how it is stored.",
                     operation, observed.name(id), status);
  }
  for (const json::Value& receipt : list_at(seen, "/receipts")) {
    findings.require(!observed.receipt(text_at(receipt, "/receipt_id")).is_null(),
                     "The reply to a {} showed a receipt for {} that is gone.", operation, observed.name(id));
  }
}

void check_attempt(Findings& findings, const Trail& trail) {
  if (!trail.claims.empty() || !trail.reviews.empty())
    findings.require(trail.is_stored(), "A reviewer was given attempt {}, which is gone.", trail.id);
  if (trail.status() == "invalid" && has({"human", "relay"}, at(*trail.attempt, "/provenance/transport")))
    findings.require(false, "A person's invalid answer ended {}, which should have stayed open.",
                     title_of(trail));
  static const std::map<std::string, std::string> endings{{"complete", "valid"},
                                                          {"answer_review", "valid"},
                                                          {"relay_import", "valid"},
                                                          {"fail", "failed"},
                                                          {"release", "released"}};
  for (const CallRecord* call : trail.calls) {
    const bool was_invalid = call->operation == "complete" && at(call->reply, "/code") == "semantic_invalid";
    if (!endings.contains(call->operation) || (!call->succeeded() && !was_invalid)) continue;
    const std::string promised = was_invalid ? "invalid" : endings.at(call->operation);
    if (trail.status() != promised) {
      findings.require(false, "Its worker was told that {} ended as {}, and it is stored as {}.",
                       title_of(trail), promised, trail.is_stored() ? trail.status() : "nothing");
    }
    if (promised == "valid" && at(call->reply, "/result_hash") != at(*trail.handoff, "/result/result_hash"))
      findings.require(false, "The answer of {} was acknowledged, and is not the stored result.",
                       title_of(trail));
  }
}

void check_checkpoint(const Observations& observed, Findings& findings, const json::Value& checkpoint) {
  if (checkpoint.is_null()) return;
  const std::string session = text_at(checkpoint, "/session_id");
  const std::int64_t version = json::integer_at(checkpoint, "expected_version") + 1;
  const Observations::Entries entries = observed.entries(session, "checkpointed");
  findings.require(
      version >= 1 && std::ssize(entries) >= version &&
          text_at(*entries[version - 1], "/facts/state_hash") == json::hash(at(checkpoint, "/state")),
      "Version {} of session {} was acknowledged, and is not in the journal with that state.", version,
      session);
}

void check_kept_receipts(const Observations& observed, Findings& findings) {
  for (const auto* operation : {"consume", "consume_event", "ack", "settle_effect"}) {
    for (const CallRecord* call : observed.acknowledged(operation)) {
      const std::string id = text_at(call->reply, "/receipt_id");
      findings.require(!observed.receipt(id).is_null(), "Receipt {} was acknowledged, and is gone.", id);
      findings.require(at(call->reply, "/effect") != "done" || at(observed.receipt(id), "/effect") == "done",
                       "The effect for {} was confirmed, and is not stored as done.", observed.name(id));
      if (at(call->reply, "/status") == "consumed")
        check_checkpoint(observed, findings, at(call->request, "/checkpoint"));
    }
  }
  for (const EffectRecord& effect : observed.history.effects) {
    findings.require(!observed.receipt(effect.receipt_id).is_null(),
                     "{} applied an effect for {}, and its receipt is gone.", effect.consumer,
                     observed.name(effect.source_id));
  }
}

void check_kept_events(const Observations& observed, Findings& findings) {
  const auto check = [&](const json::Value& seen) {
    const std::string id = text_at(seen, "/event_id");
    findings.require(at(observed.source(id), "/payload_hash") == at(seen, "/payload_hash"),
                     "Event {} was acknowledged or shown, and is not stored like that.", observed.name(id));
  };
  for (const CallRecord* call : observed.acknowledged("post_event")) check(call->reply);
  for (const CallRecord* call : observed.acknowledged("list_events"))
    std::ranges::for_each(list_at(call->reply, "/events"), check);
}

void check_journal(const Observations& observed, Findings& findings) {
  static const std::vector<std::array<const char*, 3>> traces{{"cancel", "/handoff_id", "cancelled"},
                                                              {"retry", "/handoff_id", "retried"},
                                                              {"create_token", "/name", "token_created"},
                                                              {"revoke_token", "/name", "token_revoked"}};
  for (const auto& [operation, pointer, action] : traces) {
    for (const CallRecord* call : observed.acknowledged(operation)) {
      const std::string subject = text_at(call->reply, pointer);
      findings.require(!observed.entries(subject, action).empty(),
                       "A {} of {} was acknowledged, and is not in the journal.", operation,
                       observed.name(subject));
    }
  }
  for (const CallRecord* call : observed.acknowledged("journal")) {
    for (const json::Value& entry : list_at(call->reply, "/entries")) {
      const std::int64_t sequence = json::integer_at(entry, "sequence");
      const json::Value* stored = observed.stored.journal.if_contains(sequence - 1);
      findings.require(stored != nullptr && *stored == entry,
                       "Journal entry {} was shown, and is now another or gone.", sequence);
    }
  }
}

void check_kept_sessions(const Observations& observed, Findings& findings) {
  for (const CallRecord* call : observed.acknowledged("put_session"))
    check_checkpoint(observed, findings, call->request);
  for (const CallRecord* call : observed.acknowledged("submit"))
    check_checkpoint(observed, findings, at(call->request, "/checkpoint"));
  for (const CallRecord* call : observed.acknowledged("get_session")) {
    const std::int64_t version = json::integer_at(call->reply, "version");
    if (version == 0) continue;
    check_checkpoint(observed, findings,
                     {{"session_id", at(call->reply, "/session_id")},
                      {"expected_version", version - 1},
                      {"state", at(call->reply, "/state")}});
  }
}

}  // namespace

void check_durability(const Observations& observed, Findings& findings) {
  for (const CallRecord& call : observed.history.calls) {
    for (const json::Value* view : views_in(call)) check_view(observed, findings, *view, call.operation);
  }
  for (const auto& [id, trail] : observed.trails()) check_attempt(findings, trail);
  for (const auto check : {check_kept_receipts, check_kept_events, check_journal, check_kept_sessions})
    check(observed, findings);
}

}  // namespace bailiff::sim
