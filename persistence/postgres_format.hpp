#pragma once

#include "persistence/postgres.hpp"

namespace bailiff::postgres {

/// One script for each format, which makes it from the one before. A released script never changes.
[[nodiscard]] std::span<const std::string_view> migrations();

/// The format of the store in the schema `bailiff`; 0 if that is absent or empty. It throws for another
/// program's tables, and for a format later than the last of `formats`.
[[nodiscard]] std::int64_t format_of(Connection& connection, std::span<const std::string_view> formats);

/// Brings the store to the last of `formats`, inside the caller's transaction, for whose end any rival waits.
/// A new store takes `if_new` as its identity.
void migrate(Connection& connection, std::span<const std::string_view> formats, const StoreIdentity& if_new);

/// The last number that each table has given. The next row takes the one after it.
struct LastKeys {
  std::int64_t handoff = 0;
  std::int64_t event = 0;
  std::int64_t session = 0;
  std::int64_t token = 0;
  std::int64_t budget = 0;
  std::int64_t receipt = 0;
  std::int64_t delivery = 0;
};

/// Where a store has got to.
struct Position {
  JournalHead head;
  LastKeys last;
};

void write_identity(Connection& connection, const StoreIdentity& identity);

/// Both as they were at one moment.
[[nodiscard]] std::pair<StoreIdentity, Position> read_position(Connection& connection);

}  // namespace bailiff::postgres
