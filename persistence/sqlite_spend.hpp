#pragma once

#include "messages/spend.hpp"
#include "persistence/sqlite.hpp"

namespace bailiff::sqlite {

[[nodiscard]] Account read_account(Database& database, const std::string& session_id);

/// Adds the debit to `account` and to its row, unless it is a claim that the cap does not allow.
[[nodiscard]] bool charge(Database& database, Account& account, const Debit& debit);

/// The sessions whose row is not the sum of their attempts' costs.
[[nodiscard]] std::vector<std::string> miscounted_sessions(Database& database);

}  // namespace bailiff::sqlite
