#pragma once

#include "persistence/sqlite/database.hpp"

namespace bailiff::sqlite {

// The file's application id: "BLFF" and "BLFB".
inline constexpr std::int64_t store_mark = 0x424C4646;
inline constexpr std::int64_t backup_mark = 0x424C4642;

/// The format of a store or a backup; 0 for an empty database. It throws for another program's, and for a
/// later format than today's.
[[nodiscard]] std::int64_t format_of(Database& database);

/// Brings the database to today's format, in one transaction. An empty database takes `if_new` as its
/// identity. A backup, and what `format_of` refuses, is refused untouched.
void migrate(Database& database, const StoreIdentity& if_new, Losses* losses = nullptr);

/// What is wrong with its pages and its own indexes, if anything.
[[nodiscard]] std::vector<std::string> faults_in_file(Database& database);

}  // namespace bailiff::sqlite
