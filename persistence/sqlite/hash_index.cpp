#include "persistence/sqlite/hash_index.hpp"

#include <algorithm>

namespace bailiff::sqlite {
namespace {

/// A sweep must outrun the arrival of new entries.
constexpr std::int64_t moved_for_each_added = 3;

/// A sweep rewrites the whole index, so a larger store waits for more. The log is read at each start, so
/// there is a limit.
std::int64_t worth_a_sweep(std::int64_t journal_entries) {
  return std::clamp<std::int64_t>(journal_entries / 16, 32, 131072);
}

void insert(Database& database, state::Posting posting) {
  database.run("INSERT OR IGNORE INTO hash_index VALUES (?, ?)", posting.first, posting.second);
}

}  // namespace

void HashIndex::load(Database& database) {
  *this = {};
  if (Rows row = database.query("SELECT sweep_log_end, sweep_next_hash FROM store"); row.next())
    sweep_ = {row.integer(), row.integer()};
  Rows row = database.query("SELECT hash, key FROM index_log WHERE line > ? OR hash >= ?", sweep_.log_end,
                            sweep_.next_hash);
  while (row.next()) unmoved_.insert(state::Posting{row.integer(), row.integer()});
}

void HashIndex::write(Database& database, const state::Writes& writes) {
  for (const auto& [term, key] : writes.removed)
    database.run("DELETE FROM hash_index WHERE hash = ? AND key = ?", term, key);
  const std::int64_t unordered =
      std::ranges::count_if(writes.added, [](const state::Posting& one) { return one.first >= 0; });
  const std::int64_t enough = worth_a_sweep(writes.head.sequence);
  for (const state::Posting& posting : writes.added) {
    // So many at once are a sweep of their own.
    if (posting.first < 0 || unordered >= enough) {
      insert(database, posting);
    } else if (unmoved_.insert(posting).second) {
      database.run("INSERT INTO index_log VALUES (NULL, ?, ?)", posting.first, posting.second);
    }
  }
  if (unordered > 0 && (sweep_.log_end != 0 || std::ssize(unmoved_) >= enough))
    sweep(database, unordered * moved_for_each_added);
}

void HashIndex::sweep(Database& database, std::int64_t share) {
  if (sweep_.log_end == 0) sweep_.log_end = database.integer("SELECT max(line) FROM index_log");
  // It never stops between two entries with one hash, as it could not say where it was.
  auto entry = unmoved_.lower_bound({sweep_.next_hash, 0});
  for (; entry != unmoved_.end() && (share > 0 || entry->first < sweep_.next_hash); --share) {
    insert(database, *entry);
    sweep_.next_hash = entry->first + 1;
    entry = unmoved_.erase(entry);
  }
  if (entry == unmoved_.end()) {
    database.run("DELETE FROM index_log WHERE line <= ?", sweep_.log_end);
    sweep_ = {};
  }
  database.run("UPDATE store SET sweep_log_end = ?, sweep_next_hash = ?", sweep_.log_end, sweep_.next_hash);
}

std::vector<std::int64_t> HashIndex::keys(Database& database, const state::Probe& probe) const {
  const auto& [term, stretch] = probe;
  auto found = collect(
      database.query(stretch.backwards
                         ? "SELECT key FROM hash_index WHERE hash = ? AND key < ? ORDER BY key DESC LIMIT ?"
                         : "SELECT key FROM hash_index WHERE hash = ? AND key > ? ORDER BY key LIMIT ?",
                     term, stretch.after, stretch.limit),
      read_integer);
  const state::Posting end{term, stretch.backwards ? stretch.after : INT64_MAX};
  auto entry = unmoved_.upper_bound({term, stretch.backwards ? 0 : stretch.after});
  if (entry == unmoved_.end() || *entry >= end) return found;
  for (; entry != unmoved_.end() && *entry < end; ++entry) found.push_back(entry->second);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  if (stretch.backwards) std::ranges::reverse(found);
  found.resize(std::min(std::ssize(found), stretch.limit));
  return found;
}

}  // namespace bailiff::sqlite
