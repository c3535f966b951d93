// Reads of what the store holds beside handoffs.

#include "messages/codecs.hpp"
#include "persistence/sqlite_spend.hpp"
#include "persistence/sqlite_store.hpp"

namespace bailiff {
namespace {

using sqlite::Rows;
using Of = sqlite::HashIndex::Of;

constexpr std::string_view select_tokens =
    "SELECT key, revision, id, secret_hash, scopes, limits, created_at, revoked_at, journal_head FROM "
    "tokens ";
constexpr std::string_view select_sessions =
    "SELECT key, revision, id, state_hash, journal_head FROM sessions ";

std::string with(std::string_view select, std::string_view condition) {
  return std::string(select).append(condition);
}

}  // namespace

std::optional<std::int64_t> SqliteStore::find_event(std::string_view id) {
  return index_.find(database(), Of::event_id, id);
}

Event SqliteStore::event(std::int64_t key) {
  auto loaded = first(database().query("SELECT key, revision, id, type, session_id, resource_id, caller, "
                                       "payload_hash, created_at, handoff, "
                                       "journal_head, owed, pruned_at FROM events WHERE key = ?",
                                       key),
                      read_event);
  if (!loaded) throw missing("event", key);
  loaded->receipts = receipts_of({SubjectKind::event, key});
  return std::move(*loaded);
}

std::int64_t SqliteStore::last_event() {
  return database().integer("SELECT max(key) FROM events");
}

std::string SqliteStore::payload(std::int64_t event) {
  return first(database().query("SELECT body FROM payloads WHERE event = ?", event), read_text).value_or("");
}

Session SqliteStore::session(std::string_view id) {
  return first(database().query(with(select_sessions, "WHERE id = ?"), id), read_session)
      .value_or(Session{.id = std::string(id)});
}

std::vector<Session> SqliteStore::sessions(std::int64_t after, std::int64_t limit) {
  return collect(database().query(with(select_sessions, "WHERE key > ? ORDER BY key LIMIT ?"), after, limit),
                 read_session);
}

std::string SqliteStore::state_of(const Session& session) {
  return first(database().query("SELECT body FROM checkpoints WHERE session = ?", session.key), read_text)
      .value_or("");
}

bool SqliteStore::is_named(std::string_view session_id) {
  return database()
      .query(
          "SELECT 1 FROM askers WHERE session_id = ?1 UNION ALL SELECT 1 FROM events WHERE session_id = ?1 "
          "AND handoff IS NULL",
          session_id)
      .next();
}

bool SqliteStore::checkpoint_was_submitted(HandoffKey key, const Hash& checkpoint) {
  return database()
      .query("SELECT 1 FROM submitted_checkpoints WHERE handoff = ? AND hash = ?", key, checkpoint)
      .next();
}

std::vector<Receipt> SqliteStore::receipts_of(SubjectKey source) {
  return collect(database().query("SELECT id, consumer, result_hash, effect, recorded_at, detail FROM "
                                  "receipts WHERE kind = ? AND source = ? ORDER BY number",
                                  source.kind, source.key),
                 read_receipt);
}

std::optional<SubjectKey> SqliteStore::find_receipt(std::string_view id) {
  return first(database().query("SELECT kind, source FROM receipts WHERE number = ?",
                                index_.find(database(), Of::receipt_id, id)),
               read_source);
}

OpenEffect SqliteStore::open_effect(std::int64_t number) {
  Rows row = database().query(R"sql(
    SELECT id, consumer, result_hash, effect, recorded_at, detail, kind,
           CASE kind WHEN 'handoff' THEN (SELECT id FROM handoffs WHERE key = source)
                     ELSE (SELECT id FROM events WHERE key = source) END
    FROM receipts WHERE number = ?)sql",
                              number);
  if (!row.next()) throw missing("receipt", number);
  return {read_receipt(row), row.word<SubjectKind>(), row.text()};
}

std::vector<Delivery> SqliteStore::deliveries(std::string_view consumer, std::int64_t after,
                                              std::int64_t limit) {
  return collect(database().query("SELECT number, kind, source FROM deliveries WHERE consumer = ? AND number "
                                  "> ? ORDER BY number LIMIT ?",
                                  consumer, after, limit),
                 [](Rows& row) { return Delivery{row.integer(), read_source(row)}; });
}

std::vector<std::string> SqliteStore::owed_consumers() {
  return collect(database().query("SELECT DISTINCT consumer FROM deliveries ORDER BY consumer"), read_text);
}

std::optional<Token> SqliteStore::token_named(std::string_view name) {
  return first(database().query(with(select_tokens, "WHERE id = ?"), name), read_token);
}

std::optional<Token> SqliteStore::token_hashed(const Hash& secret_hash) {
  return first(database().query(with(select_tokens, "WHERE secret_hash = ?"), secret_hash), read_token);
}

std::vector<Token> SqliteStore::tokens(std::int64_t after, std::int64_t limit) {
  return collect(database().query(with(select_tokens, "WHERE key > ? ORDER BY key LIMIT ?"), after, limit),
                 read_token);
}

Account SqliteStore::account(const std::string& session_id) {
  return sqlite::read_account(database(), session_id);
}

std::vector<Account> SqliteStore::accounts(std::int64_t after, std::int64_t limit) {
  return collect(database().query("SELECT id FROM budgets WHERE key > ? ORDER BY key LIMIT ?", after, limit),
                 [this](Rows& row) { return account(row.text()); });
}

std::vector<Account> SqliteStore::largest_accounts(std::int64_t limit) {
  return collect(database().query("SELECT session_id FROM (SELECT session_id, micros, tokens FROM spend "
                                  "WHERE micros > 0 OR tokens > 0 "
                                  "UNION ALL SELECT id, 0, 0 FROM budgets) GROUP BY session_id ORDER BY "
                                  "max(micros) DESC, max(tokens) DESC, session_id LIMIT ?",
                                  limit),
                 [this](Rows& row) { return account(row.text()); });
}

std::vector<Observation> SqliteStore::observations() {
  return collect(database().query("SELECT route, at, status, code, model FROM observations"),
                 read_observation);
}

}  // namespace bailiff
