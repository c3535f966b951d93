#include "persistence/postgres_format.hpp"

#include <fmt/core.h>

namespace bailiff::postgres {
namespace {

/// "BLFF".
constexpr std::int64_t migration_lock = 0x424C4646;

// Times are milliseconds since 1970, and money is in millionths of a dollar. To read the strings in psql,
// `SET bytea_output = escape`. Rows of up to a page are not compressed, which costs more than the rest of a
// write.
constexpr std::string_view format_1 = R"sql(
CREATE TABLE store (
  bailiff_format bigint NOT NULL,
  id bytea NOT NULL,
  incarnation bytea NOT NULL,
  secret bytea NOT NULL,
  last_restored bigint NOT NULL DEFAULT 0  -- the last handoff of the backup that it came from
);

-- Every commit starts by updating this row, so whoever has written anything holds its lock.
CREATE TABLE head (
  epoch bigint NOT NULL,
  journal_sequence bigint NOT NULL,
  journal_hash bytea NOT NULL,
  last_delivery bigint NOT NULL  -- as their rows go, and their numbers must not come back
);
INSERT INTO head VALUES (0, 0, '', 0);

-- Apart from the head, so that no commit holds up a confirmation. The two epochs change together.
CREATE TABLE seat (
  epoch bigint NOT NULL,
  confirmations bigint NOT NULL,
  name bytea,  -- null while nobody has it
  process bytea,
  address bytea,
  tenure_ms bigint
);
INSERT INTO seat VALUES (0, 0);

-- An update writes to every index of its row. So what never changes is here, and the rest is in `states`.
CREATE TABLE handoffs (
  key bigint PRIMARY KEY,
  id bytea NOT NULL,
  job_id bytea NOT NULL,
  resource_id bytea NOT NULL,
  gate bytea NOT NULL,
  fingerprint bytea NOT NULL,
  semantic bigint NOT NULL,
  independent bigint NOT NULL,
  trace bytea NOT NULL,
  created_at bigint NOT NULL,
  question_bytes bigint NOT NULL,
  is_seat bigint NOT NULL
);
CREATE INDEX handoffs_by_resource ON handoffs (resource_id, key);
CREATE INDEX handoffs_by_gate ON handoffs (gate, key);
CREATE INDEX handoffs_by_fingerprint ON handoffs (fingerprint, key);

-- A handoff's id, and the id derived from its question if that is another.
CREATE TABLE names (name bytea PRIMARY KEY, handoff bigint NOT NULL);

CREATE TABLE states (
  key bigint PRIMARY KEY,
  revision bigint NOT NULL,
  event bigint,  -- that announced its result
  state text COLLATE "C" NOT NULL,
  transport bytea,  -- of its active attempt
  standing bytea NOT NULL  -- JSON: its routing, its ties, its attempts, its result and its pruning
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX states_by_state ON states (state, key);

CREATE TABLE askers (
  handoff bigint,
  number bigint,
  session_id bytea NOT NULL,
  caller bytea NOT NULL,
  PRIMARY KEY (handoff, number)
);
CREATE INDEX askers_by_session ON askers (session_id, handoff);

CREATE TABLE receipts (
  number bigint PRIMARY KEY,
  source bigint NOT NULL,
  kind text COLLATE "C" NOT NULL,  -- handoff or event
  id bytea NOT NULL UNIQUE,
  consumer bytea NOT NULL,
  result_hash bytea NOT NULL,
  effect text COLLATE "C" NOT NULL,
  recorded_at bigint NOT NULL,
  detail bytea NOT NULL,
  UNIQUE (source, kind, consumer)
);
CREATE INDEX receipts_unconfirmed ON receipts (number) WHERE effect != 'done';
CREATE INDEX receipts_in_doubt ON receipts (number) WHERE effect = 'in_doubt';

-- What configured consumers have yet to be given. A row goes when its effect is done or in doubt.
CREATE TABLE deliveries (
  number bigint NOT NULL,
  source bigint,
  kind text COLLATE "C",
  consumer bytea,
  PRIMARY KEY (source, kind, consumer)
);
CREATE INDEX deliveries_by_consumer ON deliveries (consumer, number);

CREATE TABLE events (
  key bigint PRIMARY KEY,
  revision bigint NOT NULL,
  id bytea NOT NULL UNIQUE,
  type bytea NOT NULL,
  session_id bytea,
  resource_id bytea,
  caller bytea NOT NULL,
  payload_hash bytea NOT NULL,
  created_at bigint NOT NULL,
  handoff bigint,  -- whose result it announces; null for one from outside
  journal_head bytea NOT NULL,
  owed bytea NOT NULL,
  pruned_at bigint
);
CREATE INDEX events_by_type ON events (type, key);
CREATE INDEX events_by_session ON events (session_id) WHERE handoff IS NULL;

CREATE TABLE sessions (
  key bigint PRIMARY KEY,
  revision bigint NOT NULL,
  id bytea NOT NULL UNIQUE,
  state_hash bytea NOT NULL,
  journal_head bytea NOT NULL
);

CREATE TABLE submitted_checkpoints (handoff bigint, hash bytea, PRIMARY KEY (handoff, hash));

CREATE TABLE tokens (
  key bigint PRIMARY KEY,
  revision bigint NOT NULL,
  id bytea NOT NULL UNIQUE,
  secret_hash bytea NOT NULL UNIQUE,
  scopes bytea NOT NULL,
  limits bytea NOT NULL,
  created_at bigint NOT NULL,
  revoked_at bigint,
  journal_head bytea NOT NULL
);

CREATE TABLE budgets (
  key bigint PRIMARY KEY,
  revision bigint NOT NULL,
  id bytea NOT NULL UNIQUE,  -- the session's
  micros bigint,
  tokens bigint,
  journal_head bytea NOT NULL
);

-- The sums of the attempts' costs, and the part that active ones hold.
CREATE TABLE spend (
  session_id bytea PRIMARY KEY,
  micros bigint NOT NULL,
  tokens bigint NOT NULL,
  held_micros bigint NOT NULL,
  held_tokens bigint NOT NULL,
  unpriced_calls bigint NOT NULL
);

-- How each route's last call ended.
CREATE TABLE observations (
  route bytea PRIMARY KEY,
  at bigint NOT NULL,
  status bytea NOT NULL,
  code bytea NOT NULL,
  model bytea
);

-- These three hold users' text, so that it can be erased while ids, hashes and receipts stay.
CREATE TABLE texts (
  handoff bigint,
  part bytea,  -- question, enclosures, withheld, output, or "attempt N" for its detail
  body bytea NOT NULL,
  PRIMARY KEY (handoff, part)
) WITH (toast_tuple_target = 8160);
CREATE TABLE payloads (event bigint PRIMARY KEY, body bytea NOT NULL) WITH (toast_tuple_target = 8160);
CREATE TABLE checkpoints (session bigint PRIMARY KEY, body bytea NOT NULL) WITH (toast_tuple_target = 8160);

CREATE TABLE memos (
  request_key bytea PRIMARY KEY,
  request_hash bytea NOT NULL,
  handoff bigint NOT NULL,  -- whose text the reply may quote
  status bigint NOT NULL,
  reply bytea NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX memos_by_handoff ON memos (handoff);

-- Or ANALYZE would keep samples of the text, which no erasure reaches.
ALTER TABLE texts ALTER body SET STATISTICS 0;
ALTER TABLE payloads ALTER body SET STATISTICS 0;
ALTER TABLE checkpoints ALTER body SET STATISTICS 0;
ALTER TABLE memos ALTER reply SET STATISTICS 0;

CREATE TABLE journal (
  sequence bigint PRIMARY KEY,
  subject_key bigint NOT NULL,
  at bigint NOT NULL,
  kind text COLLATE "C" NOT NULL,  -- handoff, event, session, token or budget
  caller bytea NOT NULL,
  action bytea NOT NULL,
  subject bytea NOT NULL,
  facts bytea NOT NULL,
  trace bytea NOT NULL,
  hash bytea NOT NULL,
  chain_hash bytea NOT NULL
);
CREATE INDEX journal_by_subject ON journal (subject_key, kind);

-- The first statement of every commit. It raises an error, so that the rest is not run.
CREATE FUNCTION advance(own_epoch bigint, old_sequence bigint, new_sequence bigint, new_hash bytea,
                        new_last_delivery bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE head SET journal_sequence = new_sequence, journal_hash = new_hash, last_delivery = new_last_delivery
    WHERE epoch = own_epoch AND journal_sequence = old_sequence;
  IF NOT FOUND THEN
    RAISE 'another server has taken the store over' USING ERRCODE = 'BL001';
  END IF;
  IF current_setting('fsync') != 'on' THEN
    RAISE 'fsync has been turned off, so no commit would be durable. Set fsync = on';
  END IF;
END $$;

-- Ends the sessions that write to a table or lock it. Readers and autovacuum are in nobody's way.
CREATE FUNCTION end_holders_of(held regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  holder integer;
BEGIN
  FOR holder IN
    SELECT DISTINCT pid FROM pg_locks
    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND relation = held
      AND granted AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock') AND pid != pg_backend_pid()
  LOOP
    BEGIN
      PERFORM pg_terminate_backend(holder);
    EXCEPTION WHEN insufficient_privilege THEN
      RAISE 'process % has locked the table %, and is of a role that this one may not end. End it, and give '
        'every bailiff server the same role', holder, held;
    END;
  END LOOP;
END $$;

-- The seat's lock is given longer than the head's, so that a taker is not ended by its rival.
CREATE FUNCTION take_seat(seen_epoch bigint, seen_confirmations bigint, new_name bytea, new_process bytea,
                          new_address bytea, new_tenure_ms bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL lock_timeout = 700;
  LOOP
    BEGIN
      UPDATE seat SET epoch = epoch + 1, name = new_name, process = new_process, address = new_address,
          tenure_ms = new_tenure_ms
        WHERE epoch = seen_epoch AND confirmations = seen_confirmations;
      IF NOT FOUND THEN
        RETURN false;
      END IF;
      EXIT;
    EXCEPTION WHEN lock_not_available THEN
      PERFORM end_holders_of('seat');
    END;
  END LOOP;
  SET LOCAL lock_timeout = 100;
  LOOP
    BEGIN
      UPDATE head SET epoch = seen_epoch + 1;
      RETURN true;
    EXCEPTION WHEN lock_not_available THEN
      PERFORM end_holders_of('head');
    END;
  END LOOP;
END $$;
)sql";

void create_schema(Connection& connection) {
  // Not IF NOT EXISTS, which needs the right to create one even if it does.
  if (connection.integer("SELECT count(*) FROM pg_namespace WHERE nspname = 'bailiff'") > 0) return;
  try {
    connection.execute("CREATE SCHEMA bailiff");
  } catch (const Refusal& refusal) {
    throw StoreError(
        StoreFault::unavailable,
        fmt::format("its schema could not be created ({}). Have the database's owner run `CREATE "
                    "SCHEMA bailiff AUTHORIZATION role`, with the role of the URL",
                    refusal.what()));
  }
}

}  // namespace

std::span<const std::string_view> migrations() {
  static constexpr std::array all{format_1};
  return all;
}

std::int64_t format_of(Connection& connection, std::span<const std::string_view> formats) {
  Rows found = connection.query(R"sql(
    SELECT count(*), count(*) FILTER (WHERE relname = 'store' AND EXISTS
      (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'bailiff_format'))
    FROM pg_class c WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = 'bailiff'))sql");
  if (!found.next() || found.integer() == 0) return 0;
  if (found.integer() == 0) {
    throw StoreError(StoreFault::damaged,
                     "the database has a schema `bailiff` that is not one of bailiff's. It was left "
                     "untouched; name another database");
  }
  const std::int64_t format = connection.integer("SELECT bailiff_format FROM bailiff.store");
  if (format < 1) throw StoreError(StoreFault::damaged, "it has lost its identity");
  if (format > std::ssize(formats)) throw newer_format(format, formats.size());
  return format;
}

void migrate(Connection& connection, std::span<const std::string_view> formats, const StoreIdentity& if_new) {
  connection.query("SELECT pg_advisory_xact_lock($1)", migration_lock);
  const std::int64_t format = format_of(connection, formats);
  if (format == std::ssize(formats)) return;
  create_schema(connection);
  for (const std::string_view script : formats.subspan(format)) connection.execute(std::string(script));
  if (format == 0)
    connection.query("INSERT INTO store VALUES (1, $1, $2, $3)", if_new.id, if_new.incarnation,
                     if_new.secret);
  connection.query("UPDATE store SET bailiff_format = $1", std::ssize(formats));
}

void write_identity(Connection& connection, const StoreIdentity& identity) {
  connection.query("UPDATE store SET id = $1, incarnation = $2, secret = $3, last_restored = $4", identity.id,
                   identity.incarnation, identity.secret, identity.last_restored);
}

std::pair<StoreIdentity, Position> read_position(Connection& connection) {
  Rows row = connection.query(R"sql(
    SELECT id, incarnation, secret, last_restored, journal_sequence, journal_hash,
      (SELECT max(key) FROM handoffs), (SELECT max(key) FROM events), (SELECT max(key) FROM sessions),
      (SELECT max(key) FROM tokens), (SELECT max(key) FROM budgets), (SELECT max(number) FROM receipts),
      last_delivery
    FROM store, head)sql");
  if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
  return {read_identity(row), Position{{row.integer(), row.text()},
                                       {row.integer(), row.integer(), row.integer(), row.integer(),
                                        row.integer(), row.integer(), row.integer()}}};
}

}  // namespace bailiff::postgres
