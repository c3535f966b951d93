#pragma once

#include "persistence/hash_index.hpp"

namespace bailiff::sqlite {

/// Writes a batch inside SQLite's open transaction, gives each new handoff its key, and moves `head` past the
/// entries. One that a revision or a unique key refuses leaves nothing behind.
[[nodiscard]] std::vector<CommitStatus> apply(Database& database, HashIndex& index,
                                              std::span<Transaction> batch, JournalHead& head);

}  // namespace bailiff::sqlite
