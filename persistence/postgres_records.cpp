// Reads of what the store holds beside handoffs.

#include "persistence/postgres_draft.hpp"
#include "persistence/postgres_store.hpp"

namespace bailiff {
namespace {

using postgres::Rows;
using postgres::statement;

constexpr std::string_view select_tokens =
    "SELECT key, revision, id, secret_hash, scopes, limits, created_at, revoked_at, journal_head FROM "
    "tokens ";
constexpr std::string_view select_sessions =
    "SELECT key, revision, id, state_hash, journal_head FROM sessions ";

std::string with(std::string_view select, std::string_view condition) {
  return std::string(select).append(condition);
}

}  // namespace

std::optional<std::int64_t> PostgresStore::find_event(std::string_view id) {
  return first(connection().query("SELECT key FROM events WHERE id = $1", id), read_integer);
}

Event PostgresStore::event(std::int64_t key) {
  std::vector<Rows> found = connection().run(std::array{
      statement("SELECT key, revision, id, type, session_id, resource_id, caller, payload_hash, created_at, "
                "handoff, journal_head, owed, pruned_at FROM events WHERE key = $1",
                key),
      statement("SELECT id, consumer, result_hash, effect, recorded_at, detail FROM (SELECT * FROM receipts "
                "WHERE source = $1 AND kind = 'event' OFFSET 0) own ORDER BY number",
                key)});
  auto loaded = first(std::move(found[0]), read_event);
  if (!loaded) throw missing("event", key);
  loaded->receipts = collect(std::move(found[1]), read_receipt);
  return std::move(*loaded);
}

std::int64_t PostgresStore::last_event() {
  return connection().integer("SELECT max(key) FROM events");
}

std::string PostgresStore::payload(std::int64_t event) {
  return first(connection().query("SELECT body FROM payloads WHERE event = $1", event), read_text)
      .value_or("");
}

Session PostgresStore::session(std::string_view id) {
  return first(connection().query(with(select_sessions, "WHERE id = $1"), id), read_session)
      .value_or(Session{.id = std::string(id)});
}

std::vector<Session> PostgresStore::sessions(std::int64_t after, std::int64_t limit) {
  return collect(
      connection().query(with(select_sessions, "WHERE key > $1 ORDER BY key LIMIT $2"), after, limit),
      read_session);
}

std::string PostgresStore::state_of(const Session& session) {
  return first(connection().query("SELECT body FROM checkpoints WHERE session = $1", session.key), read_text)
      .value_or("");
}

bool PostgresStore::is_named(std::string_view session_id) {
  return connection()
      .query(
          "SELECT FROM askers WHERE session_id = $1 UNION ALL SELECT FROM events WHERE session_id = $1 AND "
          "handoff IS NULL LIMIT 1",
          session_id)
      .next();
}

bool PostgresStore::checkpoint_was_submitted(HandoffKey key, const Hash& checkpoint) {
  return connection()
      .query("SELECT FROM submitted_checkpoints WHERE handoff = $1 AND hash = $2", key, checkpoint)
      .next();
}

std::optional<SubjectKey> PostgresStore::find_receipt(std::string_view id) {
  return first(connection().query("SELECT kind, source FROM receipts WHERE id = $1", id), read_source);
}

OpenEffect PostgresStore::open_effect(std::int64_t number) {
  Rows row = connection().query(R"sql(
    SELECT id, consumer, result_hash, effect, recorded_at, detail, kind,
           CASE kind WHEN 'handoff' THEN (SELECT id FROM handoffs WHERE key = source)
                     ELSE (SELECT id FROM events WHERE key = source) END
    FROM receipts WHERE number = $1)sql",
                                number);
  if (!row.next()) throw missing("receipt", number);
  return {read_receipt(row), row.word<SubjectKind>(), row.text()};
}

std::vector<Delivery> PostgresStore::deliveries(std::string_view consumer, std::int64_t after,
                                                std::int64_t limit) {
  return collect(connection().query("SELECT number, kind, source FROM deliveries WHERE consumer = $1 AND "
                                    "number > $2 ORDER BY number LIMIT $3",
                                    consumer, after, limit),
                 [](Rows& row) { return Delivery{row.integer(), read_source(row)}; });
}

std::vector<std::string> PostgresStore::owed_consumers() {
  return collect(connection().query("SELECT DISTINCT consumer FROM deliveries ORDER BY consumer"), read_text);
}

std::optional<Token> PostgresStore::token_named(std::string_view name) {
  return first(connection().query(with(select_tokens, "WHERE id = $1"), name), read_token);
}

std::optional<Token> PostgresStore::token_hashed(const Hash& secret_hash) {
  return first(connection().query(with(select_tokens, "WHERE secret_hash = $1"), secret_hash), read_token);
}

std::vector<Token> PostgresStore::tokens(std::int64_t after, std::int64_t limit) {
  return collect(
      connection().query(with(select_tokens, "WHERE key > $1 ORDER BY key LIMIT $2"), after, limit),
      read_token);
}

std::vector<Account> PostgresStore::accounts_of(const std::vector<std::string>& session_ids) {
  return collect(connection().query(postgres::select_accounts, session_ids), postgres::read_account);
}

Account PostgresStore::account(const std::string& session_id) {
  return accounts_of({session_id}).at(0);
}

std::vector<Account> PostgresStore::accounts(std::int64_t after, std::int64_t limit) {
  return accounts_of(
      collect(connection().query("SELECT id FROM budgets WHERE key > $1 ORDER BY key LIMIT $2", after, limit),
              read_text));
}

std::vector<Account> PostgresStore::largest_accounts(std::int64_t limit) {
  return accounts_of(collect(connection().query(R"sql(
    SELECT session_id FROM (SELECT session_id, micros, tokens FROM spend WHERE micros > 0 OR tokens > 0
                            UNION ALL SELECT id, 0, 0 FROM budgets) accounts
    GROUP BY session_id ORDER BY max(micros) DESC, max(tokens) DESC, session_id LIMIT $1)sql",
                                                limit),
                             read_text));
}

std::vector<Observation> PostgresStore::observations() {
  return collect(connection().query("SELECT route, at, status, code, model FROM observations ORDER BY route"),
                 read_observation);
}

}  // namespace bailiff
