#pragma once

#include "persistence/postgres/connection.hpp"

namespace bailiff::postgres {

/// The format of the store in the schema `bailiff`; 0 if that is absent or empty. It throws for another
/// program's tables, and for a later format than today's.
[[nodiscard]] std::int64_t format_of(Connection& connection);

/// Brings the store to today's format, inside the caller's transaction, for whose end any rival waits.
/// A new store takes `if_new` as its identity.
void migrate(Connection& connection, const StoreIdentity& if_new, Losses* losses = nullptr);

/// For a connection that migrates or copies a store, whose statements take longer than any that a server has.
inline constexpr Patience patience_for_upkeep{.for_reply = 10min};

void write_identity(Connection& connection, const StoreIdentity& identity);

/// Both as they were at one moment.
[[nodiscard]] std::pair<StoreIdentity, JournalHead> read_position(Connection& connection);

}  // namespace bailiff::postgres
