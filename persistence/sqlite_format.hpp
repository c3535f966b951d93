#pragma once

#include "persistence/sqlite.hpp"

namespace bailiff::sqlite {

// The file's application id: "BLFF" and "BLFB".
inline constexpr std::int64_t store_mark = 0x424C4646;
inline constexpr std::int64_t backup_mark = 0x424C4642;

/// One script for each format, which makes it from the one before. A released script never changes.
[[nodiscard]] std::span<const std::string_view> migrations();

/// The format of a store or a backup; 0 for an empty database. It throws for another program's, and for a
/// format later than the last of `formats`.
[[nodiscard]] std::int64_t format_of(Database& database, std::span<const std::string_view> formats);

/// Brings the database to the last of `formats`, in one transaction. An empty database takes `if_new` as its
/// identity. A backup, and what `format_of` refuses, is refused untouched.
void migrate(Database& database, std::span<const std::string_view> formats, const StoreIdentity& if_new);

}  // namespace bailiff::sqlite
