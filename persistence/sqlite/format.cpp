#include "persistence/sqlite/format.hpp"

#include <fmt/core.h>

#include "persistence/format_1.hpp"
#include "persistence/sqlite/tables.hpp"
#include "platform/text.hpp"

namespace bailiff::sqlite {
namespace {

// Times are milliseconds since 1970. state/tables.hpp says what a place is, and state/packing.hpp what is
// packed.
constexpr const char* schema = R"sql(
CREATE TABLE store (
  id TEXT NOT NULL,
  incarnation TEXT NOT NULL,
  secret TEXT NOT NULL,
  last_restored INTEGER NOT NULL DEFAULT 0,  -- the last handoff of the backup that it came from
  epoch INTEGER NOT NULL DEFAULT 1,  -- every commit checks it
  commits INTEGER NOT NULL DEFAULT 0,
  journal_sequence INTEGER NOT NULL DEFAULT 0,
  journal_hash TEXT NOT NULL DEFAULT '',
  sweep_log_end INTEGER NOT NULL DEFAULT 0,
  sweep_next_hash INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE journal (
  sequence INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,  -- handoff, event, session, token, budget or item
  subject_key INTEGER NOT NULL,
  at INTEGER NOT NULL,
  caller TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  facts TEXT NOT NULL,
  trace TEXT NOT NULL,
  hash TEXT NOT NULL,
  chain_hash TEXT NOT NULL,
  rest BLOB NOT NULL DEFAULT ''
);
CREATE INDEX journal_by_subject ON journal (kind, subject_key);

-- These two hold users' text, so that it can be erased while ids, hashes and receipts stay.
CREATE TABLE texts (
  place INTEGER NOT NULL,
  part TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (place, part)
);
CREATE TABLE memos (
  number INTEGER PRIMARY KEY,
  request_key TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  handoff INTEGER NOT NULL,  -- whose text the reply may quote
  status INTEGER NOT NULL,
  reply TEXT NOT NULL
);
CREATE INDEX memos_by_handoff ON memos (handoff);

-- These three are filed in bulk, behind the journal. hash_index.hpp explains the last two.
CREATE TABLE records (place INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE hash_index (
  hash INTEGER NOT NULL,
  key INTEGER NOT NULL,
  PRIMARY KEY (hash, key)
) WITHOUT ROWID;
CREATE TABLE index_log (line INTEGER PRIMARY KEY, hash INTEGER NOT NULL, key INTEGER NOT NULL);
)sql";

constexpr const char* from_format_1 = R"sql(
CREATE TABLE records (place INTEGER PRIMARY KEY, body BLOB NOT NULL);
DELETE FROM hash_index;
DELETE FROM index_log;
UPDATE store SET sweep_log_end = 0, sweep_next_hash = 0;
ALTER TABLE journal ADD COLUMN rest BLOB NOT NULL DEFAULT '';
ALTER TABLE texts RENAME COLUMN handoff TO place;
INSERT INTO texts SELECT 1000000000000 + event, 'text', body FROM payloads;
INSERT INTO texts SELECT 2000000000000 + session, 'text', body FROM checkpoints;

-- JSON that does not parse would fail the whole query, and name no row.
CREATE TEMP VIEW handoffs_1 AS SELECT *, (SELECT event FROM results WHERE handoff = key) AS event,
CASE WHEN json_valid(printf('[%s,%s,%s,%s,%s,%s]', policy, owed, ifnull(ties, 0), ifnull(pruned, 0),
  ifnull((SELECT verdict FROM results WHERE handoff = key), 0),
  ifnull((SELECT group_concat(printf('%s,%s,%s,%s,%s', ifnull(provenance, 0), ifnull(usage, 0), ifnull(answer, 0),
    ifnull(late_answer, 0), ifnull(cost, 0))) FROM attempts WHERE handoff = key), 0)))
THEN json_object(
  'worker_class', worker_class, 'policy', json(policy), 'queued_at', queued_at, 'rest_ms', rest_ms,
  'forgiven_attempts', forgiven_attempts, 'payer', payer, 'owed', json(owed), 'ties', json(ties),
  'journal_head', journal_head, 'pruned', json(pruned),
  'result', json((SELECT json_object('attempt', attempt, 'hash', hash, 'verdict', json(verdict), 'polarity', polarity,
    'seal', seal) FROM results WHERE handoff = key)),
  'attempts', json((SELECT json_group_array(json_object('id', id, 'number', number, 'owner', owner, 'status', status,
    'code', code, 'provenance', json(provenance), 'usage', json(usage), 'claim_key', claim_key,
    'claim_request', claim_request, 'lease_ms', lease_ms, 'in_grace', json(iif(in_grace, 'true', 'false')),
    'claimed_at', claimed_at, 'expires_at', expires_at, 'ended_at', ended_at, 'answer', json(answer),
    'late_answer', json(late_answer), 'cost', json(cost), 'handed_over', json(iif(handed_over, 'true', 'false'))))
    FROM (SELECT * FROM attempts WHERE handoff = key ORDER BY number)))) END AS standing
FROM handoffs;
)sql";

void convert(Database& database, Losses* losses) {
  // What a damaged index hid would be lost with its table.
  for (const std::string& fault : faults_in_file(database)) throw StoreError(StoreFault::damaged, fault);
  database.execute(from_format_1);
  const auto head = first(database.query("SELECT journal_sequence, journal_hash FROM store"),
                          [](Rows& row) { return JournalHead{row.integer(), row.text()}; });
  if (!head) throw StoreError(StoreFault::damaged, "it has lost its identity");
  HashIndex index;
  convert_format_1(
      [&](std::string_view sql, std::int64_t from, std::int64_t until) {
        return collect(database.query(sql, from, until), [](Rows& row) {
          Format1Rows::value_type columns(row.columns());
          for (auto& column : columns) column = row.optional_text();
          return columns;
        });
      },
      [&](const state::Writes& writes) { put(database, index, writes); }, *head, losses);
  database.execute("DROP VIEW handoffs_1; DROP TABLE attempts; DROP TABLE results");
  for (const char* table : tables_of_format_1) database.execute(fmt::format("DROP TABLE {}", table));
}

}  // namespace

std::vector<std::string> faults_in_file(Database& database) {
  auto faults = collect(database.query("PRAGMA integrity_check(20)"),
                        [](Rows& row) { return text::repaired(row.text()); });
  std::erase(faults, "ok");
  for (std::string& fault : faults) fault.insert(0, "the database file is damaged: ");
  return faults;
}

std::int64_t format_of(Database& database) {
  if (database.integer("SELECT count(*) FROM sqlite_schema") == 0) return 0;
  const std::int64_t format = database.integer("PRAGMA user_version");
  const std::int64_t mark = database.integer("PRAGMA application_id");
  if ((mark != store_mark && mark != backup_mark) || format < 1)
    throw StoreError(StoreFault::damaged, "the database is not one of bailiff's");
  if (format <= store_format) return format;
  database.leave_log_as_it_is();
  throw newer_format(format);
}

void migrate(Database& database, const StoreIdentity& if_new, Losses* losses) {
  const std::int64_t format = format_of(database);
  if (format == 0 && if_new.id.empty())
    throw StoreError(StoreFault::damaged, "its file has no tables any more, though it has had them");
  if (format > 0 && database.integer("PRAGMA application_id") == backup_mark) {
    throw StoreError(StoreFault::unavailable,
                     "its file is a backup that was copied into place, which would revive old leases and "
                     "repeat effects. Move it out of the folder, and give it to `bailiff restore`");
  }

  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; PRAGMA "
      "journal_size_limit = 67108864");
  if (format == store_format) return;
  database.execute("BEGIN IMMEDIATE");
  if (format == 0) {
    database.execute(schema);
    database.run("INSERT INTO store (id, incarnation, secret) VALUES (?, ?, ?)", if_new.id,
                 if_new.incarnation, if_new.secret);
  } else {
    convert(database, losses);
  }
  database.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", store_mark, store_format));
}

}  // namespace bailiff::sqlite
