#pragma once

#include "persistence/store.hpp"

namespace bailiff {

struct CopiedStore {
  /// The database held this very store already, up to the same journal entry, so nothing was written.
  bool was_there = false;
  std::string store_id;
  std::int64_t handoffs = 0;
  std::int64_t events = 0;
  std::int64_t sessions = 0;
  std::int64_t tokens = 0;
  std::int64_t receipts = 0;
  std::int64_t journal_entries = 0;
};

/// Copies the whole of a SQLite store, in one transaction and in bounded memory. Its identity, keys and
/// numbers are kept, so every id, token and cursor stays valid. Nobody may write to the file meanwhile.
///
/// The database must have no store, or one with an empty journal that no server is serving. If a server has
/// the helm, this waits out its tenure to see whether it lives. It throws StoreError, and has then changed
/// nothing, unless the connection was lost at the very end: a repeat finds out.
[[nodiscard]] CopiedStore copy_to_postgres(const std::string& sqlite_path, const std::string& url);

}  // namespace bailiff
