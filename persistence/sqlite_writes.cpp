#include "persistence/sqlite_writes.hpp"

#include <algorithm>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/sqlite_spend.hpp"

namespace bailiff::sqlite {
namespace {

std::optional<std::string> note_text(const std::optional<AnswerNote>& note) {
  return note ? std::optional(json::write(to_json(*note))) : std::nullopt;
}

std::optional<std::string> ties_text(const Handoff& handoff) {
  return handoff.ties ? std::optional(json::write(to_json(*handoff.ties))) : std::nullopt;
}

/// Writes one transaction. Each `put` is false if its subject is not at the revision before, or a new id is
/// taken.
class Writer {
 public:
  Writer(Database& database, HashIndex& index, JournalHead& head)
      : db_(database), index_(index), head_(head) {}

  bool put(Transaction& transaction) {
    const auto put_any = [this](auto& step) { return !step || put(*step); };
    if (!std::ranges::all_of(transaction.premises, [this](const Premise& one) { return holds(one); }) ||
        !std::ranges::all_of(transaction.changes(), [this](Change* one) { return put(*one); }) ||
        !put_any(transaction.event) || !put_any(transaction.session) || !put_any(transaction.token) ||
        !put_any(transaction.budget) || !put_spend(transaction))
      return false;
    if (transaction.change) transaction.handoff = transaction.change->after.key;
    if (transaction.submitted_checkpoint)
      db_.run("INSERT INTO submitted_checkpoints VALUES (?, ?)", transaction.handoff,
              *transaction.submitted_checkpoint);
    if (const auto& memo = transaction.memo) {
      if (is_taken(Of::request_key, memo->key.key)) return false;
      db_.run("INSERT INTO memos VALUES (NULL, ?, ?, ?, ?, ?)", memo->key.key, memo->key.request,
              transaction.handoff, std::int64_t{memo->status}, json::write(memo->body));
      index_.add(db_, Of::request_key, memo->key.key, db_.last_key());
    }
    return true;
  }

 private:
  using Of = HashIndex::Of;

  [[nodiscard]] bool is_taken(Of what, std::string_view text) const {
    return index_.find(db_, what, text).has_value();
  }

  [[nodiscard]] bool holds(const Premise& premise) const {
    return db_.query("SELECT 1 FROM handoffs WHERE key = ? AND revision = ?", premise.key, premise.revision)
        .next();
  }

  /// False if a claim would take its session past its cap.
  bool put_spend(Transaction& transaction) {
    transaction.accounts.clear();
    for (const Change* change : transaction.changes()) {
      if (!change->debit) continue;
      for (const std::string& id : change->debit->accounts) {
        Account account = read_account(db_, id);
        if (!charge(db_, account, *change->debit)) return false;
        if (account.budget.revision > 0) transaction.accounts.push_back(std::move(account));
      }
    }
    if (transaction.budget) transaction.accounts.push_back(read_account(db_, transaction.budget->after.id));
    return true;
  }

  bool put(Change& change) {
    Handoff& handoff = change.after;
    if (handoff.revision == 1) {
      if (!insert(handoff, change.question_id)) return false;
    } else if (db_.run("UPDATE handoffs SET revision = ?1, worker_class = ?, policy = ?, state = ?, "
                       "queued_at = ?, rest_ms = ?, forgiven_attempts = ?, payer = ?, owed = ?, "
                       "journal_head = ?, ties = ? WHERE key = ? AND revision = ?1 - 1",
                       handoff.revision, handoff.worker_class, json::write(to_json(handoff.policy)),
                       handoff.state, handoff.queued_at, handoff.rest, handoff.forgiven_attempts,
                       handoff.payer, list_text(handoff.owed), handoff.journal_head, ties_text(handoff),
                       handoff.key) != 1) {
      return false;
    }
    const SubjectKey subject{SubjectKind::handoff, handoff.key};
    for (auto place = first_new_asker(change); place < std::ssize(handoff.askers); ++place) {
      const Asker& asker = handoff.askers[place];
      db_.run("INSERT INTO askers VALUES (?, ?, ?, ?)", handoff.key, place + 1, asker.session_id,
              asker.caller);
    }
    if (change.attempt_number != 0) put(handoff.key, handoff.attempt(change.attempt_number));
    if (change.observes_route) {
      const Attempt& attempt = handoff.attempts.back();
      db_.run("INSERT OR REPLACE INTO observations VALUES (?, ?, ?, ?, ?)", attempt.provenance.route,
              change.entry.at, attempt.status, attempt.code, attempt.provenance.model);
    }
    if (change.emits && !insert(*change.emits)) return false;
    if (change.adds_result) {
      const Result& result = handoff.result.value();
      db_.run("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)", handoff.key, result.attempt_number,
              result.hash, json::write(result.verdict), result.polarity, result.seal,
              change.emits ? std::optional(change.emits->key) : std::nullopt);
      for (const auto& consumer : handoff.owed) owe(subject, consumer);
    }
    if (change.receipt)
      put(subject, handoff.receipts.at(change.receipt->index), change.receipt->is_new, handoff.owed);
    for (const auto& [part, member] : text_parts) {
      if (change.texts) put_text(handoff.key, part, (*change.texts).*member);
    }
    if (change.erases_texts) erase_texts(handoff);
    return append(subject, change.entry);
  }

  void erase_texts(const Handoff& handoff) {
    db_.run("UPDATE handoffs SET pruned = ? WHERE key = ?", json::write(to_json(handoff.pruned.value())),
            handoff.key);
    db_.run("DELETE FROM texts WHERE handoff = ?", handoff.key);
    db_.run("DELETE FROM memos WHERE handoff = ?", handoff.key);
  }

  /// One damaged entry must not buy a question a second judge, so another index is asked too. The entry that
  /// was lost is made again, for the read that follows a refusal.
  bool was_asked_after_all(const Handoff& handoff, const std::string& name) {
    constexpr std::int64_t most_compared = 16;
    for (const HandoffKey key :
         index_.find_all(db_, Of::fingerprint, handoff.fingerprint, {.limit = most_compared})) {
      if (!db_.query("SELECT 1 FROM handoffs WHERE key = ? AND ? IN (id, question_id)", key, name).next())
        continue;
      index_.add(db_, Of::name, name, key);
      return true;
    }
    return false;
  }

  bool insert(Handoff& handoff, const std::optional<std::string>& question_id) {
    if (is_taken(Of::name, handoff.id) || (question_id && is_taken(Of::name, *question_id))) return false;
    if (handoff.semantic && was_asked_after_all(handoff, question_id.value_or(handoff.id))) return false;
    db_.run(
        "INSERT INTO handoffs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '[]', "
        "?, ?, NULL)",
        handoff.id, question_id, handoff.job_id, handoff.resource_id, handoff.gate, handoff.fingerprint,
        std::int64_t{handoff.semantic}, std::int64_t{handoff.independent}, json::write(handoff.trace),
        handoff.created_at, handoff.question_bytes, handoff.revision, handoff.worker_class,
        json::write(to_json(handoff.policy)), handoff.state, handoff.queued_at, handoff.rest,
        handoff.forgiven_attempts, handoff.payer, handoff.journal_head, ties_text(handoff));
    handoff.key = db_.last_key();
    index_.add(db_, Of::name, handoff.id, handoff.key);
    if (question_id) index_.add(db_, Of::name, *question_id, handoff.key);
    index_.add(db_, Of::fingerprint, handoff.fingerprint, handoff.key);
    index_.add(db_, Of::resource, handoff.resource_id, handoff.key);
    return true;
  }

  void put(HandoffKey key, const Attempt& attempt) {
    const auto& claim = attempt.claim_key;
    db_.run(
        "INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        key, attempt.number, attempt.id, attempt.owner, attempt.status, attempt.code,
        json::write(to_json(attempt.provenance)), attempt.lease, attempt.claimed_at, attempt.expires_at,
        attempt.ended_at, note_text(attempt.answer), note_text(attempt.late_answer),
        json::write(attempt.usage), std::int64_t{attempt.in_grace},
        claim ? std::optional(claim->key) : std::nullopt,
        claim ? std::optional(claim->request) : std::nullopt,
        attempt.cost ? std::optional(json::write(to_json(*attempt.cost))) : std::nullopt,
        std::int64_t{attempt.is_handed_over});
    if (!attempt.detail.empty()) put_text(key, words_part(attempt), words_of(attempt));
  }

  void put_text(HandoffKey key, std::string_view part, const std::string& body) {
    if (!body.empty()) db_.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", key, part, body);
  }

  void put(SubjectKey source, const Receipt& receipt, bool is_new, const std::vector<std::string>& owed) {
    if (is_new) {
      db_.run("INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", source.kind, source.key,
              receipt.consumer, receipt.id, receipt.result_hash, receipt.effect, receipt.recorded_at,
              receipt.detail);
      index_.add(db_, Of::receipt_id, receipt.id, db_.last_key());
    } else {
      db_.run("UPDATE receipts SET effect = ?, detail = ? WHERE kind = ? AND source = ? AND consumer = ?",
              receipt.effect, receipt.detail, source.kind, source.key, receipt.consumer);
    }
    if (std::ranges::count(owed, receipt.consumer) == 0) return;
    if (awaits_delivery(receipt)) return owe(source, receipt.consumer);
    db_.run("DELETE FROM deliveries WHERE kind = ? AND source = ? AND consumer = ?", source.kind, source.key,
            receipt.consumer);
  }

  void owe(SubjectKey source, const std::string& consumer) {
    db_.run("INSERT OR IGNORE INTO deliveries VALUES (NULL, ?, ?, ?)", consumer, source.kind, source.key);
  }

  bool put(Step<Event>& step) {
    Event& event = step.after;
    if (event.revision == 1) {
      if (!insert(event)) return false;
      db_.run("INSERT INTO payloads VALUES (?, ?)", event.key, *step.text);
      for (const auto& consumer : event.owed) owe({SubjectKind::event, event.key}, consumer);
    } else if (db_.run("UPDATE events SET revision = ?1, journal_head = ?, pruned_at = ? WHERE key = ? AND "
                       "revision = ?1 - 1",
                       event.revision, event.journal_head, event.pruned_at, event.key) != 1) {
      return false;
    }
    if (event.pruned_at) db_.run("DELETE FROM payloads WHERE event = ?", event.key);
    const SubjectKey subject{SubjectKind::event, event.key};
    if (step.receipt) put(subject, event.receipts.at(step.receipt->index), step.receipt->is_new, event.owed);
    return append(subject, step.entry);
  }

  bool insert(Event& event) {
    if (is_taken(Of::event_id, event.id)) return false;
    db_.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", event.revision,
            event.id, event.type, event.session_id, event.resource_id, event.caller, event.payload_hash,
            event.created_at, event.handoff, event.journal_head, list_text(event.owed));
    event.key = db_.last_key();
    index_.add(db_, Of::event_id, event.id, event.key);
    return true;
  }

  bool put(Step<Session>& step) {
    Session& session = step.after;
    if (session.revision == 1) {
      db_.run("INSERT INTO sessions VALUES (NULL, 1, ?, ?, ?)", session.id, session.state_hash,
              session.journal_head);
      session.key = db_.last_key();
    } else if (db_.run("UPDATE sessions SET revision = ?1, state_hash = ?, journal_head = ? WHERE key = ? "
                       "AND revision = ?1 - 1",
                       session.revision, session.state_hash, session.journal_head, session.key) != 1) {
      return false;
    }
    db_.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", session.key, *step.text);
    return append({SubjectKind::session, session.key}, step.entry);
  }

  bool put(Step<Token>& step) {
    Token& token = step.after;
    if (token.revision == 1) {
      db_.run("INSERT INTO tokens VALUES (NULL, 1, ?, ?, ?, ?, ?, NULL, ?)", token.id, token.secret_hash,
              list_text(token.scopes), json::write(to_json(token.limits)), token.created_at,
              token.journal_head);
      token.key = db_.last_key();
    } else if (db_.run("UPDATE tokens SET revision = ?1, revoked_at = ?, journal_head = ? WHERE key = ? AND "
                       "revision = ?1 - 1",
                       token.revision, token.revoked_at, token.journal_head, token.key) != 1) {
      return false;
    }
    return append({SubjectKind::token, token.key}, step.entry);
  }

  bool put(Step<Budget>& step) {
    Budget& budget = step.after;
    if (budget.revision == 1) {
      db_.run("INSERT INTO budgets VALUES (NULL, 1, ?, ?, ?, ?)", budget.id, budget.cap.micros,
              budget.cap.tokens, budget.journal_head);
      budget.key = db_.last_key();
    } else if (db_.run("UPDATE budgets SET revision = ?1, micros = ?, tokens = ?, journal_head = ? WHERE key "
                       "= ? AND "
                       "revision = ?1 - 1",
                       budget.revision, budget.cap.micros, budget.cap.tokens, budget.journal_head,
                       budget.key) != 1) {
      return false;
    }
    return append({SubjectKind::budget, budget.key}, step.entry);
  }

  bool append(SubjectKey subject, JournalEntry& entry) {
    head_ = extended(head_, entry.hash);
    entry.sequence = head_.sequence;
    return db_.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", head_.sequence,
                   subject.kind, subject.key, entry.at, entry.caller, entry.action, entry.subject,
                   json::write(entry.facts), json::write(entry.trace), entry.hash, head_.chain_hash) == 1;
  }

  Database& db_;
  HashIndex& index_;
  JournalHead& head_;
};

/// If it is refused, a part of it may have been written.
bool write(Database& database, HashIndex& index, Transaction& transaction, JournalHead& head) {
  try {
    return Writer(database, index, head).put(transaction);
  } catch (const Error& error) {
    if (!error.is_conflict()) throw;
    return false;
  }
}

}  // namespace

std::vector<CommitStatus> apply(Database& database, HashIndex& index, std::span<Transaction> batch,
                                JournalHead& head) {
  std::vector<CommitStatus> statuses(batch.size(), CommitStatus::committed);
  const JournalHead before = head;
  // A savepoint copies every page that is touched, and most batches have no refusal to need one.
  if (std::ranges::all_of(batch, [&](Transaction& one) { return write(database, index, one, head); }))
    return statuses;
  database.run("ROLLBACK");
  database.run("BEGIN IMMEDIATE");
  head = before;
  if (batch.size() == 1) return {CommitStatus::refused};

  for (std::size_t i = 0; i < batch.size(); ++i) {
    JournalHead next = head;
    database.run("SAVEPOINT one");
    if (write(database, index, batch[i], next)) {
      head = std::move(next);
    } else {
      statuses[i] = CommitStatus::refused;
      database.run("ROLLBACK TO one");
    }
    database.run("RELEASE one");
  }
  return statuses;
}

}  // namespace bailiff::sqlite
