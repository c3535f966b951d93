#include "persistence/sqlite_format.hpp"

#include <array>

#include <fmt/core.h>

namespace bailiff::sqlite {
namespace {

// Times are milliseconds since 1970. Tables are keyed by the handoff's number, so that writes land together.
constexpr std::string_view format_1 = R"sql(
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

CREATE TABLE handoffs (
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  question_id TEXT,  -- the id derived from a semantic job's question, if it was given another
  job_id TEXT NOT NULL,
  resource_id TEXT NOT NULL,
  gate TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  semantic INTEGER NOT NULL,
  independent INTEGER NOT NULL,
  trace TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  question_bytes INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  worker_class TEXT NOT NULL,
  policy TEXT NOT NULL,
  state TEXT NOT NULL,
  queued_at INTEGER NOT NULL,
  rest_ms INTEGER NOT NULL,
  forgiven_attempts INTEGER NOT NULL,
  payer INTEGER NOT NULL,  -- which of its askers, from 0
  owed TEXT NOT NULL,  -- the configured consumers of its result
  journal_head TEXT NOT NULL,
  ties TEXT,  -- to a panel or an appeal
  pruned TEXT  -- what is kept in place of its texts
);
CREATE INDEX handoffs_by_state ON handoffs (state);
CREATE INDEX handoffs_by_gate ON handoffs (gate);

-- persistence/hash_index.hpp explains these two.
CREATE TABLE hash_index (
  hash INTEGER NOT NULL,
  key INTEGER NOT NULL,
  PRIMARY KEY (hash, key)
) WITHOUT ROWID;
CREATE TABLE index_log (line INTEGER PRIMARY KEY, hash INTEGER NOT NULL, key INTEGER NOT NULL);

CREATE TABLE askers (
  handoff INTEGER NOT NULL,
  number INTEGER NOT NULL,
  session_id TEXT NOT NULL,
  caller TEXT NOT NULL,
  PRIMARY KEY (handoff, number)
) WITHOUT ROWID;
CREATE INDEX askers_by_session ON askers (session_id, handoff);

CREATE TABLE attempts (
  handoff INTEGER NOT NULL,
  number INTEGER NOT NULL,
  id TEXT NOT NULL,
  owner TEXT NOT NULL,
  status TEXT NOT NULL,
  code TEXT NOT NULL,
  provenance TEXT NOT NULL,
  lease_ms INTEGER NOT NULL,
  claimed_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  ended_at INTEGER,
  answer TEXT,  -- its hash, size and polarity
  late_answer TEXT,
  usage TEXT NOT NULL,
  in_grace INTEGER NOT NULL,
  claim_key TEXT,
  claim_request TEXT,
  cost TEXT,
  handed_over INTEGER NOT NULL,
  PRIMARY KEY (handoff, number)
) WITHOUT ROWID;

CREATE TABLE results (
  handoff INTEGER PRIMARY KEY,
  attempt INTEGER NOT NULL,
  hash TEXT NOT NULL,
  verdict TEXT NOT NULL,
  polarity TEXT NOT NULL,
  seal TEXT NOT NULL,
  event INTEGER  -- that announced it
);

CREATE TABLE receipts (
  number INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,  -- handoff or event
  source INTEGER NOT NULL,
  consumer TEXT NOT NULL,
  id TEXT NOT NULL,
  result_hash TEXT NOT NULL,
  effect TEXT NOT NULL,
  recorded_at INTEGER NOT NULL,
  detail TEXT NOT NULL,
  UNIQUE (kind, source, consumer)
);
CREATE INDEX receipts_unconfirmed ON receipts (number) WHERE effect != 'done';
CREATE INDEX receipts_in_doubt ON receipts (number) WHERE effect = 'in_doubt';

-- What configured consumers have yet to be given. A row goes when its effect is done or in doubt.
CREATE TABLE deliveries (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  consumer TEXT NOT NULL,
  kind TEXT NOT NULL,
  source INTEGER NOT NULL,
  UNIQUE (kind, source, consumer)
);
CREATE INDEX deliveries_by_consumer ON deliveries (consumer);

CREATE TABLE events (
  key INTEGER PRIMARY KEY,
  revision INTEGER NOT NULL,
  id TEXT NOT NULL,
  type TEXT NOT NULL,
  session_id TEXT,
  resource_id TEXT,
  caller TEXT NOT NULL,
  payload_hash TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  handoff INTEGER,  -- whose result it announces; null for one from outside
  journal_head TEXT NOT NULL,
  owed TEXT NOT NULL,
  pruned_at INTEGER
);
CREATE INDEX events_by_type ON events (type);
CREATE INDEX events_by_session ON events (session_id) WHERE handoff IS NULL;

CREATE TABLE sessions (
  key INTEGER PRIMARY KEY,
  revision INTEGER NOT NULL,
  id TEXT NOT NULL UNIQUE,
  state_hash TEXT NOT NULL,
  journal_head TEXT NOT NULL
);

CREATE TABLE submitted_checkpoints (
  handoff INTEGER NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (handoff, hash)
) WITHOUT ROWID;

CREATE TABLE tokens (
  key INTEGER PRIMARY KEY,
  revision INTEGER NOT NULL,
  id TEXT NOT NULL UNIQUE,
  secret_hash TEXT NOT NULL UNIQUE,
  scopes TEXT NOT NULL,
  limits TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  revoked_at INTEGER,
  journal_head TEXT NOT NULL
);

-- Money is in millionths of a dollar.
CREATE TABLE budgets (
  key INTEGER PRIMARY KEY,
  revision INTEGER NOT NULL,
  id TEXT NOT NULL UNIQUE,  -- the session's
  micros INTEGER,
  tokens INTEGER,
  journal_head TEXT NOT NULL
);

-- The sums of the attempts' costs, and the part that active ones hold.
CREATE TABLE spend (
  session_id TEXT PRIMARY KEY,
  micros INTEGER NOT NULL,
  tokens INTEGER NOT NULL,
  held_micros INTEGER NOT NULL,
  held_tokens INTEGER NOT NULL,
  unpriced_calls INTEGER NOT NULL
) WITHOUT ROWID;

-- How each route's last call ended.
CREATE TABLE observations (
  route TEXT PRIMARY KEY,
  at INTEGER NOT NULL,
  status TEXT NOT NULL,
  code TEXT NOT NULL,
  model TEXT
) WITHOUT ROWID;

-- These three hold users' text, so that it can be erased while ids, hashes and receipts stay.
CREATE TABLE texts (
  handoff INTEGER NOT NULL,
  part TEXT NOT NULL,  -- question, enclosures, withheld, output, or "attempt N" for its detail
  body TEXT NOT NULL,
  PRIMARY KEY (handoff, part)
);

CREATE TABLE payloads (event INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE checkpoints (session INTEGER PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE memos (
  number INTEGER PRIMARY KEY,
  request_key TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  handoff INTEGER NOT NULL,  -- whose text the reply may quote
  status INTEGER NOT NULL,
  reply TEXT NOT NULL
);
CREATE INDEX memos_by_handoff ON memos (handoff);

CREATE TABLE journal (
  sequence INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,  -- handoff, event, session, token or budget
  subject_key INTEGER NOT NULL,
  at INTEGER NOT NULL,
  caller TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  facts TEXT NOT NULL,
  trace TEXT NOT NULL,
  hash TEXT NOT NULL,
  chain_hash TEXT NOT NULL
);
CREATE INDEX journal_by_subject ON journal (kind, subject_key);
)sql";

}  // namespace

std::span<const std::string_view> migrations() {
  static constexpr std::array all{format_1};
  return all;
}

std::int64_t format_of(Database& database, std::span<const std::string_view> formats) {
  if (database.integer("SELECT count(*) FROM sqlite_schema") == 0) return 0;
  const std::int64_t format = database.integer("PRAGMA user_version");
  const std::int64_t mark = database.integer("PRAGMA application_id");
  if ((mark != store_mark && mark != backup_mark) || format < 1)
    throw StoreError(StoreFault::damaged, "the database is not one of bailiff's");
  if (format <= std::ssize(formats)) return format;
  database.leave_log_as_it_is();
  throw newer_format(format, formats.size());
}

void migrate(Database& database, std::span<const std::string_view> formats, const StoreIdentity& if_new) {
  const std::int64_t format = format_of(database, formats);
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
  if (format == std::ssize(formats)) return;
  database.execute("BEGIN IMMEDIATE");
  for (const std::string_view script : formats.subspan(format)) database.execute(std::string(script));
  if (format == 0)
    database.run("INSERT INTO store (id, incarnation, secret) VALUES (?, ?, ?)", if_new.id,
                 if_new.incarnation, if_new.secret);
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", store_mark,
                               formats.size()));
}

}  // namespace bailiff::sqlite
