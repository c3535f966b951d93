#include "persistence/store_copy.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "persistence/postgres/format.hpp"
#include "persistence/postgres/helm.hpp"
#include "persistence/postgres/writes.hpp"
#include "persistence/sqlite/tables.hpp"
#include "state/working_set.hpp"

namespace bailiff {
namespace {

using postgres::Connection;
using sqlite::Rows;

using Source = sqlite::Tables;

constexpr std::size_t bytes_in_a_round_trip = std::size_t{4} << 20;

StoreError refusal(std::string_view cause_and_remedy) {
  return {StoreFault::unavailable, fmt::format("nothing was copied, as {}", cause_and_remedy)};
}

StoreError in_use() {
  return refusal("a server is serving the database's store. Stop every server that uses it, and copy again");
}

class Copy {
 public:
  Copy(Source& source, Connection& target) : source_(source), target_(target) {}

  void run(const HelmState& helm) {
    target_.execute("BEGIN");
    postgres::migrate(target_, source_.identity());
    take_over(helm);
    copy_rows();
    verify();
    // Or the first statements would be planned for empty tables.
    target_.execute("ANALYZE journal, texts, memos, records, hash_index");
    target_.execute("COMMIT");
  }

 private:
  /// Raises the epoch, so that a server that was only frozen can commit nothing to the new store.
  void take_over(const HelmState& helm) {
    const JournalHead head = source_.head();
    if (target_.integer("SELECT take_seat($1, $2, NULL, NULL, NULL, NULL)", helm.epoch, helm.confirmations) ==
            0 ||
        !target_
             .query("UPDATE head SET journal_sequence = $1, journal_hash = $2 "
                    "WHERE journal_sequence = 0 RETURNING true",
                    head.sequence, head.chain_hash)
             .next())
      throw in_use();
    postgres::write_identity(target_, source_.identity());
    // Only these can be written without a journal entry.
    target_.execute("DELETE FROM memos; DELETE FROM records; DELETE FROM hash_index");
  }

  /// `copy` adds a row to the writes, and returns about how many bytes it has.
  void each(std::string_view select, const std::function<std::size_t(Rows&)>& copy) {
    constexpr std::size_t beside_its_bytes = 100;
    std::size_t bytes = 0;
    const auto flush = [&] {
      target_.run(postgres::statements_for(std::exchange(writes_, {})));
      bytes = 0;
    };
    for (Rows row = source_.database().query(select); row.next();) {
      bytes += copy(row) + beside_its_bytes;
      if (bytes >= bytes_in_a_round_trip) flush();
    }
    flush();
  }

  void copy_rows() {
    each(fmt::format("SELECT {} FROM journal", entry_columns),
         [this](Rows& row) { return writes_.entries.emplace_back(read_entry(row)).facts.size(); });
    each("SELECT place, part, body FROM texts", [this](Rows& row) {
      const std::pair where{row.integer(), row.text()};
      return (writes_.texts[where] = std::make_shared<const std::string>(row.text()))->size();
    });
    each("SELECT * FROM memos",
         [this](Rows& row) { return writes_.memos.emplace_back(read_memo(row)).reply.size(); });
    each("SELECT * FROM records",
         [this](Rows& row) { return writes_.records.emplace_back(read_record(row)).second.size(); });
    each("SELECT hash, key FROM hash_index UNION ALL SELECT hash, key FROM index_log", [this](Rows& row) {
      writes_.added.push_back({row.integer(), row.integer()});
      return sizeof(state::Posting);
    });
  }

  void verify() {
    for (const char* table : {"journal", "texts", "memos", "records"}) {
      const std::string select_count = fmt::format("SELECT count(*) FROM {}", table);
      const std::int64_t expected = source_.database().integer(select_count);
      const std::int64_t found = target_.integer(select_count);
      if (found == expected) continue;
      throw refusal(fmt::format(
          "the table {} would have {} rows instead of {}. Run `bailiff check`, and copy to a new database",
          table, found, expected));
    }
    if (target_.integer("SELECT max(sequence) FROM journal") != source_.head().sequence)
      throw refusal("the journal does not end with the entry that was last committed. Run `bailiff check`");
  }

  Source& source_;
  Connection& target_;
  state::Writes writes_;
};

}  // namespace

CopiedStore copy_to_postgres(const std::string& sqlite_path, const std::string& url) {
  // To open it would make an empty one.
  if (std::error_code error; !std::filesystem::exists(sqlite_path, error))
    throw refusal(fmt::format("there is no store at {}. Name the data folder that has it", sqlite_path));
  SystemRandom random;
  Source source(sqlite_path, random);
  state::Totals totals;
  if (const auto damage = damage_in([&] { totals = state::WorkingSet(source).totals(); }))
    throw refusal(fmt::format("{}. Run `bailiff check`", damage->what()));
  const auto& last = totals.last_keys;
  CopiedStore copied{false,
                     source.identity().id,
                     last[state::kind_of<Handoff>],
                     last[state::kind_of<Event>],
                     last[state::kind_of<Session>],
                     last[state::kind_of<Token>],
                     totals.last_receipt,
                     totals.head.sequence};

  Connection target(url, postgres::patience_for_upkeep);
  HelmState helm;
  if (postgres::format_of(target) > 0) {
    const auto [identity, head] = postgres::read_position(target);
    const bool is_same = identity.id == source.identity().id;
    copied.was_there =
        is_same && identity.incarnation == source.identity().incarnation && head == source.head();
    if (copied.was_there) return copied;
    if (head.sequence > 0) {
      throw refusal(is_same
                        ? fmt::format("the database has a copy of this store already, and one of them has "
                                      "changed since: the copy's journal has {} entries, and the file's {}. "
                                      "Go on with one of them, or copy to a new database",
                                      head.sequence, source.head().sequence)
                        : "the database has another store, which has been used. Copy to a new database");
    }
    const auto vacant = watch_until_vacant(*make_postgres_helm(url));
    if (!vacant) throw in_use();
    helm = *vacant;
  }
  Copy(source, target).run(helm);
  return copied;
}

}  // namespace bailiff
