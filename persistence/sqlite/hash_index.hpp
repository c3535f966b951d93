#pragma once

#include <set>

#include "persistence/sqlite/database.hpp"

namespace bailiff::sqlite {

/// The table of the index. Most of its terms stand for ids and fingerprints, which arrive in no order.
///
/// To insert each where it belongs would rewrite a page for each, and cost more as the store grows. So those
/// are appended to `index_log`, and kept in memory. Once enough have gathered, a sweep moves them into
/// `hash_index` in order, a part with each filing, so that many share a page.
class HashIndex {
 public:
  /// How far the entries have been moved.
  struct Sweep {
    /// The last line of the log when it began; 0 between sweeps.
    std::int64_t log_end = 0;
    /// The lowest hash that it has yet to move.
    std::int64_t next_hash = 0;
  };

  /// Forgets what is in memory, and reads the log.
  void load(Database& database);

  /// Within a transaction. If that does not commit, `load` must come next.
  void write(Database& database, const state::Writes& writes);

  [[nodiscard]] std::vector<std::int64_t> keys(Database& database, const state::Probe& probe) const;

 private:
  void sweep(Database& database, std::int64_t share);

  std::set<state::Posting> unmoved_;
  Sweep sweep_;
};

}  // namespace bailiff::sqlite
