#include "persistence/hash_index.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace bailiff::sqlite {
namespace {

struct Column {
  std::string_view name;
  /// Whether the row with this key has this text.
  std::string_view confirm;
  /// Every key with its text.
  std::string_view all;
};

/// In the order of `HashIndex::Of`.
constexpr std::array<Column, 6> columns{{
    {"handoff ids", "SELECT 1 FROM handoffs WHERE key = ? AND ? IN (id, question_id)",
     "SELECT key, id FROM handoffs UNION ALL SELECT key, question_id FROM handoffs WHERE question_id NOT "
     "NULL"},
    {"fingerprints", "SELECT 1 FROM handoffs WHERE key = ? AND fingerprint = ?",
     "SELECT key, fingerprint FROM handoffs"},
    {"resource ids", "SELECT 1 FROM handoffs WHERE key = ? AND resource_id = ?",
     "SELECT key, resource_id FROM handoffs"},
    {"event ids", "SELECT 1 FROM events WHERE key = ? AND id = ?", "SELECT key, id FROM events"},
    {"receipt ids", "SELECT 1 FROM receipts WHERE number = ? AND id = ?", "SELECT number, id FROM receipts"},
    {"request keys", "SELECT 1 FROM memos WHERE number = ? AND request_key = ?",
     "SELECT number, request_key FROM memos"},
}};

/// A sweep must outrun the arrival of new entries.
constexpr std::int64_t moved_for_each_added = 3;

/// A sweep rewrites the whole index, so a larger store waits for more. The log is read at each start, so
/// there is a limit.
std::int64_t worth_a_sweep(std::int64_t journal_entries) {
  return std::clamp<std::int64_t>(journal_entries / 16, 32, 131072);
}

std::int64_t hash_for(HashIndex::Of what, std::string_view text) {
  return short_hash_of(text) ^ static_cast<std::int64_t>(what);
}

}  // namespace

void HashIndex::load(Database& database) {
  *this = {};
  if (Rows row = database.query("SELECT sweep_log_end, sweep_next_hash FROM store"); row.next())
    sweep_ = {row.integer(), row.integer()};
  Rows row = database.query("SELECT hash, key FROM index_log WHERE line > ? OR hash >= ?", sweep_.log_end,
                            sweep_.next_hash);
  while (row.next()) unmoved_.insert(Entry{row.integer(), row.integer()});
}

void HashIndex::fill(Database& database) {
  for (std::size_t what = 0; what < columns.size(); ++what) {
    for (Rows row = database.query(columns.at(what).all); row.next();) {
      const std::int64_t key = row.integer();
      database.run("INSERT OR IGNORE INTO hash_index VALUES (?, ?)",
                   hash_for(static_cast<Of>(what), row.text()), key);
    }
  }
  database.run("UPDATE store SET sweep_log_end = 0, sweep_next_hash = 0");
}

void HashIndex::add(Database& database, Of what, std::string_view text, std::int64_t key) {
  const std::int64_t hash = hash_for(what, text);
  database.run("INSERT INTO index_log VALUES (NULL, ?, ?)", hash, key);
  unmoved_.emplace(hash, key);
  ++added_since_sweeping_;
}

std::vector<std::int64_t> HashIndex::find_all(Database& database, Of what, std::string_view text,
                                              Stretch stretch) const {
  const std::int64_t hash = hash_for(what, text);
  std::vector<std::int64_t> found;
  for (;;) {
    const auto keys = candidates(database, hash, stretch);
    for (const std::int64_t key : keys) {
      if (database.query(columns.at(static_cast<std::size_t>(what)).confirm, key, text).next())
        found.push_back(key);
      if (std::ssize(found) == stretch.limit) return found;
    }
    if (keys.empty() || std::ssize(keys) < stretch.limit) return found;
    stretch.after = keys.back();
  }
}

std::optional<std::int64_t> HashIndex::find(Database& database, Of what, std::string_view text) const {
  const auto keys = find_all(database, what, text, {.limit = 1});
  return keys.empty() ? std::nullopt : std::optional(keys.front());
}

std::vector<std::int64_t> HashIndex::candidates(Database& database, std::int64_t hash,
                                                Stretch stretch) const {
  const std::int64_t above = stretch.backwards ? 0 : stretch.after;
  const std::int64_t below = stretch.backwards ? stretch.after : INT64_MAX;
  auto keys = keys_of(database.query(
      stretch.backwards ? "SELECT key FROM hash_index WHERE hash = ? AND key < ? ORDER BY key DESC LIMIT ?"
                        : "SELECT key FROM hash_index WHERE hash = ? AND key > ? ORDER BY key LIMIT ?",
      hash, stretch.after, stretch.limit));
  for (auto entry = unmoved_.upper_bound({hash, above});
       entry != unmoved_.end() && *entry < Entry{hash, below}; ++entry)
    keys.push_back(entry->second);
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  if (stretch.backwards) std::ranges::reverse(keys);
  keys.resize(std::min(std::ssize(keys), stretch.limit));
  return keys;
}

std::vector<std::string> HashIndex::faults(Database& database) const {
  std::vector<std::string> found;
  for (std::size_t what = 0; what < columns.size(); ++what) {
    std::int64_t missing = 0;
    for (Rows row = database.query(columns.at(what).all); row.next();) {
      const std::int64_t key = row.integer();
      const std::int64_t hash = hash_for(static_cast<Of>(what), row.text());
      if (!unmoved_.contains({hash, key}) &&
          !database.query("SELECT 1 FROM hash_index WHERE hash = ? AND key = ?", hash, key).next())
        ++missing;
    }
    if (missing > 0)
      found.push_back(fmt::format("the index of {} lacks {} of them", columns.at(what).name, missing));
  }
  return found;
}

std::optional<HashIndex::Sweep> HashIndex::sweep(Database& database, std::int64_t journal_entries) {
  std::int64_t share = std::exchange(added_since_sweeping_, 0) * moved_for_each_added;
  if (share == 0 || (sweep_.log_end == 0 && std::ssize(unmoved_) < worth_a_sweep(journal_entries)))
    return std::nullopt;
  Sweep reached = sweep_;
  if (reached.log_end == 0) reached.log_end = database.integer("SELECT max(line) FROM index_log");
  // All that is in memory was rolled back.
  if (reached.log_end == 0) return std::nullopt;

  // It never stops between two entries with one hash, as it could not say where it was.
  auto entry = unmoved_.lower_bound({reached.next_hash, 0});
  for (; entry != unmoved_.end() && (share > 0 || entry->first < reached.next_hash); ++entry, --share) {
    database.run("INSERT OR IGNORE INTO hash_index VALUES (?, ?)", entry->first, entry->second);
    reached.next_hash = entry->first + 1;
  }
  if (entry == unmoved_.end()) {
    database.run("DELETE FROM index_log WHERE line <= ?", reached.log_end);
    reached = {};
  }
  database.run("UPDATE store SET sweep_log_end = ?, sweep_next_hash = ?", reached.log_end, reached.next_hash);
  return reached;
}

void HashIndex::note_commit(const Sweep& reached) {
  unmoved_.erase(unmoved_.lower_bound({sweep_.next_hash, 0}),
                 reached.log_end == 0 ? unmoved_.end() : unmoved_.lower_bound({reached.next_hash, 0}));
  sweep_ = reached;
}

}  // namespace bailiff::sqlite
