#include "persistence/store_copy.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "persistence/postgres_format.hpp"
#include "persistence/postgres_seat.hpp"
#include "persistence/postgres_writes.hpp"
#include "persistence/sqlite_store.hpp"

namespace bailiff {
namespace {

using postgres::Connection;
using sqlite::Rows;

constexpr std::size_t bytes_in_a_round_trip = std::size_t{4} << 20;
/// Counting a large table takes longer than anything that a server asks.
constexpr postgres::Patience patience{.for_reply = 10min};

/// Those that have a row for each row of SQLite's table of the same name.
constexpr std::array tables{"handoffs", "askers",   "texts",       "submitted_checkpoints",
                            "memos",    "receipts", "deliveries",  "events",
                            "payloads", "sessions", "checkpoints", "tokens",
                            "budgets",  "spend",    "journal",     "observations"};

class Source : public SqliteStore {
 public:
  using SqliteStore::database;
  using SqliteStore::SqliteStore;
};

StoreError refusal(std::string_view cause_and_remedy) {
  return {StoreFault::unavailable, fmt::format("nothing was copied, as {}", cause_and_remedy)};
}

StoreError in_use() {
  return refusal("a server is serving the database's store. Stop every server that uses it, and copy again");
}

class Copy {
 public:
  Copy(Source& source, Connection& target) : source_(source), target_(target) {}

  void run(const SeatState& seat) {
    target_.execute("BEGIN");
    postgres::migrate(target_, postgres::migrations(), source_.identity());
    take_over(seat);
    copy_handoffs();
    copy_receipts();
    copy_records();
    copy_journal();
    flush();
    verify();
    // Or the first statements would be planned for empty tables.
    target_.execute("ANALYZE handoffs, names, states, askers, texts, receipts, events, memos, journal");
    target_.execute("COMMIT");
  }

 private:
  /// Raises the epoch, so that a server that was only frozen can commit nothing to the new store.
  void take_over(const SeatState& seat) {
    const JournalHead head = source_.journal_head();
    const std::int64_t last_delivery =
        source_.database().integer("SELECT seq FROM sqlite_sequence WHERE name = 'deliveries'");
    if (target_.integer("SELECT take_seat($1, $2, NULL, NULL, NULL, NULL)", seat.epoch, seat.confirmations) ==
            0 ||
        !target_
             .query("UPDATE head SET journal_sequence = $1, journal_hash = $2, last_delivery = $3 "
                    "WHERE journal_sequence = 0 RETURNING true",
                    head.sequence, head.chain_hash, last_delivery)
             .next())
      throw in_use();
    postgres::write_identity(target_, source_.identity());
    // Only these can be written without a journal entry.
    target_.execute("DELETE FROM memos");
  }

  template <class Copier>
  void each(std::string_view select, const Copier& copy) {
    for (Rows row = source_.database().query(select); row.next();) {
      copy(row);
      if (writes_.bytes() >= bytes_in_a_round_trip) flush();
    }
  }

  void flush() {
    std::vector<postgres::Statement> statements;
    writes_.move_to(statements);
    target_.run(statements);
  }

  void copy_handoffs() {
    each(
        "SELECT key, question_id, (SELECT event FROM results WHERE handoff = key) FROM handoffs ORDER BY key",
        [this](Rows& row) {
          const Handoff handoff = source_.handoff(row.integer());
          writes_.add_handoff(handoff, row.optional_text());
          writes_.add_state(handoff, row.optional_integer());
          std::int64_t number = 0;
          for (const Asker& asker : handoff.askers) writes_.add_asker(handoff.key, ++number, asker);
        });
    each("SELECT handoff, part, body FROM texts", [this](Rows& row) {
      const HandoffKey key = row.integer();
      const std::string part = row.text();
      writes_.add_text(key, part, row.text());
    });
    each("SELECT handoff, hash FROM submitted_checkpoints", [this](Rows& row) {
      const HandoffKey key = row.integer();
      writes_.add_submitted_checkpoint(key, row.text());
    });
    each("SELECT request_key, request_hash, handoff, status, reply FROM memos", [this](Rows& row) {
      const RequestKey key{row.text(), row.text()};
      const HandoffKey handoff = row.integer();
      const std::int64_t status = row.integer();
      writes_.add_memo(key, handoff, status, row.text());
    });
  }

  void copy_receipts() {
    each("SELECT number, kind, source, id, consumer, result_hash, effect, recorded_at, detail FROM receipts",
         [this](Rows& row) {
           const std::int64_t number = row.integer();
           const SubjectKey source = read_source(row);
           writes_.add_receipt(number, source, read_receipt(row));
         });
    each("SELECT number, kind, source, consumer FROM deliveries", [this](Rows& row) {
      const Delivery delivery{row.integer(), read_source(row)};
      writes_.add_delivery(delivery.number, delivery.source, row.text());
    });
  }

  void copy_records() {
    each(
        "SELECT key, revision, id, type, session_id, resource_id, caller, payload_hash, created_at, handoff, "
        "journal_head, owed, pruned_at FROM events",
        [this](Rows& row) { writes_.add(read_event(row)); });
    each("SELECT event, body FROM payloads", [this](Rows& row) {
      const std::int64_t event = row.integer();
      writes_.add_payload(event, row.text());
    });
    each("SELECT key, revision, id, state_hash, journal_head FROM sessions",
         [this](Rows& row) { writes_.add(read_session(row)); });
    each("SELECT session, body FROM checkpoints", [this](Rows& row) {
      const std::int64_t session = row.integer();
      writes_.add_checkpoint(session, row.text());
    });
    each(
        "SELECT key, revision, id, secret_hash, scopes, limits, created_at, revoked_at, journal_head FROM "
        "tokens",
        [this](Rows& row) { writes_.add(read_token(row)); });
    each("SELECT key, revision, id, micros, tokens, journal_head FROM budgets",
         [this](Rows& row) { writes_.add(read_budget(row)); });
    each("SELECT session_id FROM spend",
         [this](Rows& row) { writes_.put_spend(source_.account(row.text())); });
    for (const Observation& observation : source_.observations()) writes_.put(observation);
  }

  void copy_journal() {
    each(
        "SELECT kind, subject_key, sequence, at, caller, action, subject, facts, trace, hash, chain_hash "
        "FROM journal",
        [this](Rows& row) {
          const SubjectKey subject = read_source(row);
          const JournalEntry entry = read_entry(row);
          writes_.add_entry(subject, entry, entry.chain_hash);
        });
  }

  void verify() {
    const auto compare = [this](std::string_view table, std::string_view select_count) {
      const std::int64_t expected = source_.database().integer(select_count);
      const std::int64_t found = target_.integer(fmt::format("SELECT count(*) FROM {}", table));
      if (found == expected) return;
      throw refusal(
          fmt::format("the table {} would have {} rows instead of {}. Run `bailiff check`, and copy "
                      "to a new database",
                      table, found, expected));
    };
    for (const char* table : tables) compare(table, fmt::format("SELECT count(*) FROM {}", table));
    compare("states", "SELECT count(*) FROM handoffs");
    compare("names", "SELECT count(*) + count(nullif(question_id, id)) FROM handoffs");
    const auto last =
        first(target_.query("SELECT sequence, chain_hash FROM journal ORDER BY sequence DESC LIMIT 1"),
              [](postgres::Rows& row) { return JournalHead{row.integer(), row.text()}; });
    if (last.value_or(JournalHead()) != source_.journal_head())
      throw refusal("the journal does not end with the entry that was last committed. Run `bailiff check`");
  }

  Source& source_;
  Connection& target_;
  postgres::Writes writes_;
};

}  // namespace

CopiedStore copy_to_postgres(const std::string& sqlite_path, const std::string& url) {
  // To open it would make an empty one.
  if (std::error_code error; !std::filesystem::exists(sqlite_path, error))
    throw refusal(fmt::format("there is no store at {}. Name the data folder that has it", sqlite_path));
  SystemRandom random;
  Source source(sqlite_path, random);
  const auto count = [&](std::string_view table) {
    return source.database().integer(fmt::format("SELECT count(*) FROM {}", table));
  };
  CopiedStore copied{
      false,           source.identity().id, count("handoffs"), count("events"), count("sessions"),
      count("tokens"), count("receipts"),    count("journal")};

  Connection target(url, patience);
  SeatState seat;
  if (postgres::format_of(target, postgres::migrations()) > 0) {
    const auto [identity, position] = postgres::read_position(target);
    const bool is_same = identity.id == source.identity().id;
    copied.was_there = is_same && identity.incarnation == source.identity().incarnation &&
                       position.head == source.journal_head();
    if (copied.was_there) return copied;
    if (position.head.sequence > 0) {
      throw refusal(is_same
                        ? fmt::format("the database has a copy of this store already, and one of them has "
                                      "changed since: the copy's journal has {} entries, and the file's {}. "
                                      "Go on with one of them, or copy to a new database",
                                      position.head.sequence, source.journal_head().sequence)
                        : "the database has another store, which has been used. Copy to a new database");
    }
    const auto vacant = watch_until_vacant(*make_postgres_seat(url));
    if (!vacant) throw in_use();
    seat = *vacant;
  }
  Copy(source, target).run(seat);
  return copied;
}

}  // namespace bailiff
