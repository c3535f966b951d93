// Reads of what the store holds beside handoffs.

#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "persistence/sqlite_spend.hpp"
#include "persistence/sqlite_store.hpp"

namespace bailiff {
namespace {

using sqlite::Rows;

constexpr std::string_view select_tokens =
    "SELECT key, revision, id, secret_hash, scopes, limits, created_at, revoked_at, journal_head FROM "
    "tokens ";
constexpr std::string_view select_sessions =
    "SELECT key, revision, id, state_hash, journal_head FROM sessions ";

std::string with(std::string_view select, std::string_view condition) {
  return std::string(select).append(condition);
}

template <class Reader>
auto first(Rows rows, const Reader& read) {
  return rows.next() ? std::optional(read(rows)) : std::nullopt;
}

std::int64_t read_key(Rows& row) {
  return row.integer();
}

std::string read_text(Rows& row) {
  return row.text();
}

SubjectKey read_source(Rows& row) {
  return {row.word<SubjectKind>(), row.integer()};
}

Receipt read_receipt(Rows& row) {
  return {row.text(), row.text(), row.text(), row.word<Effect>(), row.time(), row.text()};
}

Session read_session(Rows& row) {
  return {row.integer(), row.integer(), row.text(), row.text(), row.text()};
}

Token read_token(Rows& row) {
  return {row.integer(),
          row.integer(),
          row.text(),
          row.text(),
          json::strings_of(row.document()),
          limits_from(row.document()),
          row.time(),
          row.skip_null() ? std::nullopt : std::optional(row.time()),
          row.text()};
}

Event read_event(Rows& row) {
  return {row.integer(),       row.integer(),          row.text(), row.text(),
          row.optional_text(), row.optional_text(),    row.text(), row.text(),
          row.time(),          row.optional_integer(), row.text(), json::strings_of(row.document())};
}

}  // namespace

std::optional<std::int64_t> SqliteStore::find_event(std::string_view id) {
  return first(database().query("SELECT key FROM events WHERE id = ?", id), read_key);
}

Event SqliteStore::event(std::int64_t key) {
  auto loaded = first(database().query("SELECT key, revision, id, type, session_id, resource_id, caller, "
                                       "payload_hash, created_at, handoff, "
                                       "journal_head, owed FROM events WHERE key = ?",
                                       key),
                      read_event);
  if (!loaded) throw StoreError(StoreFault::damaged, fmt::format("event number {} is missing", key));
  loaded->receipts = receipts_of({SubjectKind::event, key});
  return std::move(*loaded);
}

std::int64_t SqliteStore::last_event() {
  return database().integer("SELECT max(key) FROM events");
}

std::string SqliteStore::payload(std::int64_t event) {
  return first(database().query("SELECT body FROM payloads WHERE event = ?", event), read_text).value_or("");
}

// A result belongs to every session that asked for it.
std::vector<std::int64_t> SqliteStore::list_events(const EventFilter& filter) {
  const std::string sql = fmt::format(
      "SELECT key FROM events e WHERE key > ?1 AND {} "
      "AND (?3 IS NULL OR session_id = ?3 OR EXISTS (SELECT 1 FROM askers a WHERE a.handoff = e.handoff AND "
      "a.session_id = ?3)) "
      "AND instr(coalesce(resource_id, ''), ?4) = 1 AND (instr(coalesce(session_id, ''), ?5) = 1 "
      "OR EXISTS (SELECT 1 FROM askers a WHERE a.handoff = e.handoff AND instr(a.session_id, ?5) = 1)) ORDER "
      "BY key LIMIT ?6",
      filter.type ? "type = ?2" : "?2 IS NULL");
  return collect(database().query(sql, filter.after, filter.type, filter.session_id,
                                  filter.limits.resource_prefix, filter.limits.session_prefix, filter.limit),
                 read_key);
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
  return first(database().query("SELECT kind, source FROM receipts WHERE id = ?", id), read_source);
}

std::vector<OpenEffect> SqliteStore::open_effects(const EffectFilter& filter) {
  return collect(database().query("SELECT r.id, consumer, result_hash, effect, recorded_at, detail, kind, "
                                  "coalesce(h.id, e.id), number "
                                  "FROM receipts r INDEXED BY receipts_unconfirmed LEFT JOIN handoffs h ON "
                                  "kind = 'handoff' AND h.key = source "
                                  "LEFT JOIN events e ON kind = 'event' AND e.key = source "
                                  "WHERE effect != 'done' AND number > ?1 AND (?2 IS NULL OR replace(effect, "
                                  "'calling', 'pending') = ?2) AND (?3 IS NULL OR consumer = ?3) "
                                  "AND (?4 IS NULL OR e.session_id = ?4 OR EXISTS (SELECT 1 FROM askers a "
                                  "WHERE a.handoff = h.key AND a.session_id = ?4)) "
                                  "AND instr(coalesce(h.resource_id, e.resource_id, ''), ?5) = 1 AND "
                                  "(instr(coalesce(e.session_id, ''), ?6) = 1 "
                                  "OR EXISTS (SELECT 1 FROM askers a WHERE a.handoff = h.key AND "
                                  "instr(a.session_id, ?6) = 1)) ORDER BY number LIMIT ?7",
                                  filter.after, filter.effect, filter.consumer, filter.session_id,
                                  filter.limits.resource_prefix, filter.limits.session_prefix, filter.limit),
                 [](Rows& row) {
                   return OpenEffect{read_receipt(row), row.word<SubjectKind>(), row.text(), row.integer()};
                 });
}

std::vector<Delivery> SqliteStore::deliveries(std::string_view consumer, std::int64_t after,
                                              std::int64_t limit) {
  return collect(database().query("SELECT number, kind, source FROM deliveries WHERE consumer = ? AND number "
                                  "> ? ORDER BY number LIMIT ?",
                                  consumer, after, limit),
                 [](Rows& row) { return Delivery{row.integer(), read_source(row)}; });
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
                                  "max(micros) DESC, max(tokens) DESC LIMIT ?",
                                  limit),
                 [this](Rows& row) { return account(row.text()); });
}

std::vector<Observation> SqliteStore::observations() {
  return collect(database().query("SELECT route, at, status, code, model FROM observations"), [](Rows& row) {
    return Observation{row.text(), row.time(), row.text(), row.text(), row.optional_text()};
  });
}

}  // namespace bailiff
