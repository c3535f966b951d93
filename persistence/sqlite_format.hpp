#pragma once

#include "persistence/sqlite.hpp"

namespace bailiff::sqlite {

/// One script for each format, which makes it from the one before. A released script never changes.
[[nodiscard]] std::span<const std::string_view> migrations();

/// Brings the database to the last of `formats`, in one transaction. An empty database takes `if_new` as its
/// identity. One of a later format, or of another program, is refused untouched.
void migrate(Database& database, std::span<const std::string_view> formats, const StoreIdentity& if_new);

}  // namespace bailiff::sqlite
