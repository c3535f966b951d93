#include "persistence/sqlite_writes.hpp"

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"

namespace bailiff::sqlite {
namespace {

void insert_handoff(Database& database, Change& change) {
  Handoff& handoff = change.after;
  database.run("INSERT INTO handoffs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               handoff.id, handoff.job_id, handoff.resource_id, handoff.gate, handoff.fingerprint,
               std::int64_t{handoff.semantic}, std::int64_t{handoff.independent}, json::write(handoff.trace),
               handoff.created_at, handoff.revision, handoff.worker_class,
               json::write(to_json(handoff.policy)), handoff.state, handoff.queued_at, handoff.rest,
               handoff.forgiven_attempts, handoff.journal_head);
  handoff.key = database.last_key();
  for (const auto& name : {std::optional(handoff.id), change.question_id}) {
    if (name) database.run("INSERT INTO names VALUES (?, ?)", *name, handoff.key);
  }
}

bool update_handoff(Database& database, const Handoff& handoff) {
  return database.run(
             "UPDATE handoffs SET revision = ?1, worker_class = ?, policy = ?, state = ?, queued_at = ?, "
             "rest_ms = ?, "
             "forgiven_attempts = ?, journal_head = ? WHERE key = ? AND revision = ?1 - 1",
             handoff.revision, handoff.worker_class, json::write(to_json(handoff.policy)), handoff.state,
             handoff.queued_at, handoff.rest, handoff.forgiven_attempts, handoff.journal_head,
             handoff.key) == 1;
}

void put_text(Database& database, HandoffKey key, std::string_view part, const std::string& body) {
  if (!body.empty()) database.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", key, part, body);
}

void put_attempt(Database& database, HandoffKey key, const Attempt& attempt) {
  const auto answer = attempt.answer ? std::optional(json::write(to_json(*attempt.answer))) : std::nullopt;
  database.run("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key,
               attempt.number, attempt.id, attempt.owner, attempt.status, attempt.code,
               json::write(to_json(attempt.provenance)), attempt.lease, attempt.claimed_at,
               attempt.expires_at, attempt.ended_at, answer);
  if (!attempt.detail.empty()) {
    put_text(database, key, fmt::format("attempt {}", attempt.number),
             json::write(json::Value(attempt.detail)));
  }
}

void put_parts(Database& database, const Change& change) {
  const Handoff& handoff = change.after;
  if (change.adds_asker) {
    const Asker& asker = handoff.askers.back();
    database.run("INSERT INTO askers VALUES (?, ?, ?, ?)", handoff.key, std::ssize(handoff.askers),
                 asker.session_id, asker.caller);
  }
  if (change.attempt_number != 0) put_attempt(database, handoff.key, handoff.attempt(change.attempt_number));
  if (change.adds_result) {
    const Result& result = handoff.result.value();
    database.run("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?)", handoff.key, result.attempt_number,
                 result.hash, json::write(result.verdict), result.polarity, result.seal);
  }
  if (change.adds_receipt) {
    const Receipt& receipt = handoff.receipts.back();
    database.run("INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)", handoff.key, receipt.consumer,
                 std::ssize(handoff.receipts), receipt.id, receipt.result_hash, receipt.effect,
                 receipt.recorded_at);
  }
  if (!change.texts) return;
  for (const auto& [part, member] : text_parts)
    put_text(database, handoff.key, part, (*change.texts).*member);
}

void append(Database& database, HandoffKey key, const JournalEntry& entry, JournalHead& head) {
  head = extended(head, entry.hash);
  database.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", head.sequence, key, entry.at,
               entry.caller, entry.action, entry.subject, json::write(entry.facts), json::write(entry.trace),
               entry.hash, head.chain_hash);
}

bool write(Database& database, Transaction& transaction, JournalHead& head) {
  if (auto& change = transaction.change) {
    if (change->after.revision == 1) {
      insert_handoff(database, *change);
    } else if (!update_handoff(database, change->after)) {
      return false;
    }
    put_parts(database, *change);
    append(database, change->after.key, change->entry, head);
    transaction.handoff = change->after.key;
  }
  if (const auto& memo = transaction.memo) {
    database.run("INSERT INTO memos VALUES (?, ?, ?, ?, ?)", memo->key.key, memo->key.request,
                 transaction.handoff, std::int64_t{memo->status}, json::write(memo->body));
  }
  return true;
}

}  // namespace

bool apply(Database& database, Transaction& transaction, JournalHead& head) {
  JournalHead next = head;
  bool accepted = false;
  database.run("SAVEPOINT one");
  try {
    accepted = write(database, transaction, next);
  } catch (const Error& error) {
    if (!error.is_conflict()) throw;
  }
  if (accepted) {
    head = std::move(next);
  } else {
    database.run("ROLLBACK TO one");
  }
  database.run("RELEASE one");
  return accepted;
}

}  // namespace bailiff::sqlite
