#include "messages/codecs.hpp"
#include "persistence/sqlite_spend.hpp"
#include "persistence/sqlite_store.hpp"
#include "platform/text.hpp"

// The columns of a row are read in the order of a braced list, which C++ evaluates from left to right.
namespace bailiff {
namespace {

using sqlite::Rows;
using Of = sqlite::HashIndex::Of;

Handoff read_state(Rows& row) {
  return {.key = row.integer(),
          .revision = row.integer(),
          .id = row.text(),
          .job_id = row.text(),
          .resource_id = row.text(),
          .gate = row.text(),
          .fingerprint = row.text(),
          .semantic = row.integer() != 0,
          .independent = row.integer() != 0,
          .trace = json::members(row.document()),
          .created_at = row.time(),
          .question_bytes = row.integer(),
          .worker_class = row.text(),
          .policy = policy_from(row.document()),
          .state = row.word<State>(),
          .queued_at = row.time(),
          .rest = row.duration(),
          .forgiven_attempts = row.integer(),
          .payer = row.integer(),
          .journal_head = row.text(),
          .owed = json::strings_of(row.document()),
          .pruned = pruning_from(read_part(row.text())),
          .ties = row.skip_null() ? nullptr : stored_ties(row.document())};
}

std::optional<AnswerNote> read_note(Rows& row) {
  return row.skip_null() ? std::nullopt : std::optional(answer_note_from(row.document()));
}

Attempt read_attempt(Rows& row) {
  const json::Value words = read_part(row.text());
  const auto claim_key = row.optional_text();
  const std::string claim_request = row.text();
  return {.id = row.text(),
          .number = row.integer(),
          .owner = row.text(),
          .status = row.word<AttemptStatus>(),
          .code = row.text(),
          .detail = json::string_at(words, "detail"),
          .reasons = json::strings_of(json::member(words, "reasons")),
          .provenance = provenance_from(row.document()),
          .usage = row.document(),
          .claim_key = claim_key ? std::optional(RequestKey{*claim_key, claim_request}) : std::nullopt,
          .lease = row.duration(),
          .in_grace = row.integer() != 0,
          .claimed_at = row.time(),
          .expires_at = row.time(),
          .ended_at = read_optional_time(row),
          .answer = read_note(row),
          .late_answer = read_note(row),
          .cost = row.skip_null() ? std::nullopt : std::optional(cost_from(row.document())),
          .is_handed_over = row.integer() != 0};
}

}  // namespace

std::optional<HandoffKey> SqliteStore::find(std::string_view name) {
  return index_.find(database(), Of::name, name);
}

bool SqliteStore::has_handoff(HandoffKey key) {
  return database().query("SELECT 1 FROM handoffs WHERE key = ?", key).next();
}

Handoff SqliteStore::handoff(HandoffKey key) {
  const std::int64_t version = database().integer("PRAGMA data_version");
  if (std::exchange(data_version_, version) != version) recent_.clear();
  const Handoff* known = recent_.find(key);
  return known != nullptr ? *known : recent_.keep(read_handoff(key));
}

Handoff SqliteStore::read_handoff(HandoffKey key) {
  sqlite::Database& db = database();
  Rows main = db.query(
      "SELECT key, revision, id, job_id, resource_id, gate, fingerprint, semantic, independent, trace, "
      "created_at, question_bytes, worker_class, policy, state, queued_at, rest_ms, forgiven_attempts, "
      "payer, journal_head, owed, pruned, ties FROM handoffs WHERE key = ?",
      key);
  if (!main.next()) throw missing("handoff", key);
  Handoff loaded = read_state(main);
  loaded.askers =
      collect(db.query("SELECT session_id, caller FROM askers WHERE handoff = ? ORDER BY number", key),
              [](Rows& row) { return Asker{row.text(), row.text()}; });
  loaded.attempts =
      collect(db.query("SELECT (SELECT body FROM texts WHERE handoff = ?1 AND part = 'attempt "
                       "' || number), claim_key, claim_request, "
                       "id, number, owner, status, code, provenance, usage, lease_ms, "
                       "in_grace, claimed_at, expires_at, ended_at, answer, late_answer, cost, handed_over "
                       "FROM attempts WHERE handoff = ?1 ORDER BY number",
                       key),
              read_attempt);
  if (Rows row =
          db.query("SELECT attempt, hash, verdict, polarity, seal FROM results WHERE handoff = ?", key);
      row.next()) {
    loaded.result =
        Result{row.integer(), row.text(), read_part(row.text()), row.word<Polarity>(), row.text()};
  }
  loaded.receipts = receipts_of({SubjectKind::handoff, key});
  if (!holds_together(loaded)) throw contradiction_in(loaded);
  return loaded;
}

Texts SqliteStore::texts(HandoffKey key, Parts parts) {
  Texts loaded;
  Rows row = database().query("SELECT part, body FROM texts WHERE handoff = ? AND part != ?", key,
                              parts == Parts::all ? std::string_view() : std::string_view("question"));
  while (row.next()) {
    const std::string name = row.text();
    for (const auto& [part, member] : text_parts) {
      if (part == name) loaded.*member = row.text();
    }
  }
  return loaded;
}

std::vector<Relative> SqliteStore::related(const Handoff& handoff) {
  std::vector<Relative> relatives;
  for (const HandoffKey key :
       index_.find_all(database(), Of::fingerprint, handoff.fingerprint, {.limit = max_relatives + 1})) {
    if (key == handoff.key || std::ssize(relatives) == max_relatives) continue;
    if (Rows row = database().query("SELECT id, gate, state FROM handoffs WHERE key = ?", key); row.next())
      relatives.push_back({row.text(), row.text(), row.word<State>()});
  }
  return relatives;
}

std::optional<Memo> SqliteStore::memo(const Hash& key) {
  Rows row = database().query("SELECT request_hash, status, reply FROM memos WHERE number = ?",
                              index_.find(database(), Of::request_key, key));
  if (!row.next()) return std::nullopt;
  return Memo{{key, row.text()}, static_cast<int>(row.integer()), json::members(row.document())};
}

std::optional<std::string> SqliteStore::first_caller(SubjectKey subject) {
  return first(database().query(
                   "SELECT caller FROM journal WHERE kind = ? AND subject_key = ? ORDER BY sequence LIMIT 1",
                   subject.kind, subject.key),
               read_text);
}

std::vector<JournalEntry> SqliteStore::journal_of(SubjectKey subject) {
  return collect(
      database().query(
          "SELECT sequence, at, caller, action, subject, facts, trace, hash, chain_hash FROM journal "
          "WHERE kind = ? AND subject_key = ? ORDER BY sequence",
          subject.kind, subject.key),
      read_entry);
}

std::vector<JournalRow> SqliteStore::journal(std::int64_t after, std::int64_t limit) {
  return collect(
      database().query(
          "SELECT sequence, at, caller, action, subject, facts, trace, hash, chain_hash, kind, CASE kind "
          "WHEN 'handoff' THEN EXISTS (SELECT 1 FROM handoffs WHERE key = subject_key) "
          "WHEN 'event' THEN EXISTS (SELECT 1 FROM events WHERE key = subject_key) "
          "WHEN 'session' THEN EXISTS (SELECT 1 FROM sessions WHERE key = subject_key) "
          "WHEN 'budget' THEN EXISTS (SELECT 1 FROM budgets WHERE key = subject_key) "
          "ELSE EXISTS (SELECT 1 FROM tokens WHERE key = subject_key) END "
          "FROM journal WHERE sequence > ? ORDER BY sequence LIMIT ?",
          after, limit),
      [](Rows& row) { return JournalRow{read_entry(row), row.word<SubjectKind>(), row.integer() != 0}; });
}

std::int64_t SqliteStore::count(State state) {
  // Nearly all end up consumed, so that count is what the others leave. Keys have no gaps.
  Rows row =
      database().query(state == State::consumed ? "SELECT coalesce((SELECT max(key) FROM handoffs), 0) - "
                                                  "(SELECT count(*) FROM handoffs WHERE state < ?1) - "
                                                  "(SELECT count(*) FROM handoffs WHERE state > ?1)"
                                                : "SELECT count(*) FROM handoffs WHERE state = ?1",
                       state);
  return row.next() ? row.integer() : 0;
}

Backlog SqliteStore::backlog() {
  sqlite::Database& db = database();
  Backlog counted{.undelivered = db.integer("SELECT count(*) FROM deliveries"),
                  .in_doubt = db.integer("SELECT count(*) FROM receipts WHERE effect = 'in_doubt'")};
  for (const State state : {State::queued, State::leased, State::validated, State::failed})
    counted.handoffs_by_state[std::string(name_of(state))] = count(state);
  if (Rows row = db.query("SELECT created_at FROM handoffs WHERE state = 'queued' ORDER BY key LIMIT 1");
      row.next())
    counted.oldest_queued = row.time();
  return counted;
}

std::vector<std::string> SqliteStore::faults_in_file() {
  auto faults = collect(database().query("PRAGMA integrity_check(20)"),
                        [](Rows& row) { return text::repaired(row.text()); });
  std::erase(faults, "ok");
  for (std::string& fault : faults) fault.insert(0, "the database file is damaged: ");
  return faults.empty() ? index_.faults(database()) : faults;
}

void SqliteStore::check_structure() {
  constexpr std::int64_t largest_checked_bytes = std::int64_t{64} << 20;
  if (database().integer("PRAGMA page_count") * database().integer("PRAGMA page_size") >
      largest_checked_bytes)
    return;
  std::vector<std::string> faults;
  read_together([&] { faults = faults_in_file(); });
  if (!faults.empty())
    throw StoreError(StoreFault::damaged, text::head(text::replaced(faults.front(), "\n", " "), 200));
}

std::vector<std::string> SqliteStore::structural_faults() {
  auto faults = faults_in_file();
  if (!faults.empty()) return faults;
  for (const std::string& session : sqlite::miscounted_sessions(database()))
    faults.push_back(miscounted_spend(session));
  return faults;
}

}  // namespace bailiff
