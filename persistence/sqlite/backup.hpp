#pragma once

#include "persistence/restoration.hpp"
#include "persistence/sqlite/database.hpp"

// A backup is a SQLite file with a mark of its own, so that it cannot be served without being restored.
// Each function throws StoreError. Paths are absolute, and `to` is absent or empty.
namespace bailiff::sqlite {

struct Backup {
  std::string store_id;
  std::int64_t handoffs = 0;
  std::int64_t journal_entries = 0;
};

/// Copies the store as it is at one moment. It only reads, so a server may go on writing.
Backup write_backup(const std::string& store, const std::string& to);

/// Copies a backup, or a store's own file, to a store of today's format and of the next incarnation.
void unpack_backup(const std::string& backup, const std::string& to, Random& random, Losses& losses);

/// Gives a store of today's format its next incarnation.
void renew_identity(Database& database, Random& random);

/// Adds what the store in `file` has revoked and erased, as far as it can be read, and returns whether that
/// was all of it. A store with another id than `store_id` has erased nothing of that one's.
bool add_withdrawn(const std::string& file, const std::string& store_id, Withdrawn& withdrawn);

/// True also if it cannot be read.
[[nodiscard]] bool may_have_text_of(const std::string& file, const std::string& resource_id);

}  // namespace bailiff::sqlite
