#pragma once

#include <set>

#include "persistence/sqlite.hpp"

namespace bailiff::sqlite {

/// Finds rows by texts that arrive in no order: ids, fingerprints and request keys.
///
/// An ordinary index on such a text rewrites one page for each row, and costs more as the store grows. Here a
/// new entry is appended to `index_log`, in the row's own transaction, and kept in memory. Once enough have
/// gathered, a sweep moves them into `hash_index` in order, a few with each commit, so that many share a
/// page.
///
/// An entry holds only a short hash, and may be left over from a change that was rolled back. So it names a
/// candidate, and the row has the last word.
class HashIndex {
 public:
  enum class Of { name, fingerprint, resource, event_id, receipt_id, request_key };

  /// How far the entries have been moved.
  struct Sweep {
    /// The last line of the log when it began; 0 between sweeps.
    std::int64_t log_end = 0;
    /// The lowest hash that it has yet to move.
    std::int64_t next_hash = 0;
  };

  /// Forgets what is in memory, and reads the log.
  void load(Database& database);

  /// Makes the entries of all rows, in a database that has none.
  static void fill(Database& database);

  void add(Database& database, Of what, std::string_view text, std::int64_t key);

  /// The keys of the rows that have this text, in the order of `stretch`.
  [[nodiscard]] std::vector<std::int64_t> find_all(Database& database, Of what, std::string_view text,
                                                   Stretch stretch) const;
  [[nodiscard]] std::optional<std::int64_t> find(Database& database, Of what, std::string_view text) const;

  /// Says which rows could not be found, in words.
  [[nodiscard]] std::vector<std::string> faults(Database& database) const;

  /// Does the open transaction's share of a sweep, if one is due in a store whose journal is this long.
  /// Pass what it returns to `note_commit`, once that transaction has committed.
  [[nodiscard]] std::optional<Sweep> sweep(Database& database, std::int64_t journal_entries);
  void note_commit(const Sweep& reached);

 private:
  /// A hash and a key.
  using Entry = std::pair<std::int64_t, std::int64_t>;

  [[nodiscard]] std::vector<std::int64_t> candidates(Database& database, std::int64_t hash,
                                                     Stretch stretch) const;

  std::set<Entry> unmoved_;
  Sweep sweep_;
  std::int64_t added_since_sweeping_ = 0;
};

}  // namespace bailiff::sqlite
