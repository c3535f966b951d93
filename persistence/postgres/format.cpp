#include "persistence/postgres/format.hpp"

#include <fmt/core.h>

#include "persistence/format_1.hpp"
#include "persistence/postgres/writes.hpp"

namespace bailiff::postgres {
namespace {

/// "BLFF".
constexpr std::int64_t migration_lock = 0x424C4646;

// As persistence/sqlite/format.cpp, with a head and a helm. To read the strings in psql, `SET bytea_output =
// escape`. Rows of up to a page are not compressed, which costs more than the rest of a write.
constexpr const char* schema = R"sql(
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
  journal_hash bytea NOT NULL
);
INSERT INTO head VALUES (0, 0, '');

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

CREATE TABLE texts (place bigint, part bytea, body bytea NOT NULL, PRIMARY KEY (place, part))
  WITH (toast_tuple_target = 8160);
CREATE TABLE memos (
  request_key bytea NOT NULL,
  request_hash bytea NOT NULL,
  handoff bigint NOT NULL,
  status bigint NOT NULL,
  reply bytea NOT NULL,
  number bigint PRIMARY KEY
) WITH (toast_tuple_target = 8160);
CREATE INDEX memos_by_handoff ON memos (handoff);

-- Or ANALYZE would keep samples of the text, which no erasure reaches.
ALTER TABLE texts ALTER body SET STATISTICS 0;
ALTER TABLE memos ALTER reply SET STATISTICS 0;

CREATE TABLE journal (
  sequence bigint PRIMARY KEY,
  subject_key bigint NOT NULL,
  at bigint NOT NULL,
  kind text COLLATE "C" NOT NULL,  -- handoff, event, session, token, budget or item
  caller bytea NOT NULL,
  action bytea NOT NULL,
  subject bytea NOT NULL,
  facts bytea NOT NULL,
  trace bytea NOT NULL,
  hash bytea NOT NULL,
  chain_hash bytea NOT NULL,
  rest bytea NOT NULL DEFAULT ''
);
CREATE INDEX journal_by_subject ON journal (subject_key, kind);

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

constexpr const char* since_format_2 = R"sql(
CREATE TABLE records (place bigint PRIMARY KEY, body bytea NOT NULL)
  WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05);
CREATE TABLE hash_index (hash bigint, key bigint, PRIMARY KEY (hash, key)) WITH (autovacuum_vacuum_scale_factor = 0.05);

-- The first statement of every commit. It raises an error, so that the rest is not run.
CREATE FUNCTION advance(own_epoch bigint, old_sequence bigint, new_sequence bigint, new_hash bytea)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE head SET journal_sequence = new_sequence, journal_hash = new_hash
    WHERE epoch = own_epoch AND journal_sequence = old_sequence;
  IF NOT FOUND THEN
    RAISE 'another server has taken the store over' USING ERRCODE = 'BL001';
  END IF;
  IF current_setting('fsync') != 'on' AND current_setting('bailiff.durable_storage', true) IS DISTINCT FROM 'true' THEN
    RAISE 'fsync has been turned off, so no commit would be durable. Set fsync = on';
  END IF;
END $$;
)sql";

// Its first statement waits for an older server's commit, and makes that server's next one fail.
constexpr const char* from_format_1 = R"sql(
ALTER TABLE head DROP COLUMN last_delivery;
DROP FUNCTION advance(bigint, bigint, bigint, bytea, bigint);
ALTER TABLE journal ADD COLUMN rest bytea NOT NULL DEFAULT '';
ALTER TABLE memos DROP CONSTRAINT memos_pkey, ADD COLUMN number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY;
ALTER TABLE memos ALTER number DROP IDENTITY;
ALTER TABLE texts RENAME COLUMN handoff TO place;
INSERT INTO texts SELECT 1000000000000 + event, 'text', body FROM payloads;
INSERT INTO texts SELECT 2000000000000 + session, 'text', body FROM checkpoints;
CREATE INDEX ON names (handoff);
CREATE VIEW handoffs_1 AS
  SELECT *, (SELECT name FROM names WHERE handoff = key AND name != id) AS question_id FROM handoffs JOIN states USING (key);
)sql";

void convert(Connection& connection, Losses* losses) {
  connection.execute(from_format_1);
  connection.execute(since_format_2);
  convert_format_1(
      [&](std::string_view sql, std::int64_t from, std::int64_t until) {
        return collect(connection.query(sql, from, until), [](Rows& row) {
          Format1Rows::value_type columns(row.columns());
          for (auto& column : columns) column = row.as_text();
          return columns;
        });
      },
      [&](const state::Writes& writes) { connection.run(statements_for(writes)); },
      read_position(connection).second, losses);
  connection.execute("DROP VIEW handoffs_1; DROP TABLE names, states");
  for (const char* table : tables_of_format_1) connection.execute(fmt::format("DROP TABLE {}", table));
  connection.execute("ANALYZE records, hash_index, memos");
}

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

std::int64_t format_of(Connection& connection) {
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
  if (format > store_format) throw newer_format(format);
  return format;
}

void migrate(Connection& connection, const StoreIdentity& if_new, Losses* losses) {
  connection.query("SELECT pg_advisory_xact_lock($1)", migration_lock);
  const std::int64_t format = format_of(connection);
  if (format == store_format) return;
  if (format == 0) {
    create_schema(connection);
    connection.execute(schema);
    connection.execute(since_format_2);
    connection.query("INSERT INTO store VALUES (0, $1, $2, $3)", if_new.id, if_new.incarnation,
                     if_new.secret);
  } else {
    convert(connection, losses);
  }
  connection.query("UPDATE store SET bailiff_format = $1", store_format);
}

void write_identity(Connection& connection, const StoreIdentity& identity) {
  connection.query("UPDATE store SET id = $1, incarnation = $2, secret = $3, last_restored = $4", identity.id,
                   identity.incarnation, identity.secret, identity.last_restored);
}

std::pair<StoreIdentity, JournalHead> read_position(Connection& connection) {
  Rows row = connection.query(
      "SELECT id, incarnation, secret, last_restored, journal_sequence, journal_hash FROM store, head");
  if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
  return {read_identity(row), JournalHead{row.integer(), row.text()}};
}

}  // namespace bailiff::postgres
