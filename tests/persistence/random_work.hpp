#pragma once

#include "persistence/store.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {

/// Transactions of every kind, as the rules make them from what `store` holds. They draw on few names, so
/// some are rivals.
std::vector<Transaction> random_batch(Store& store, Dice& dice);

/// What every read gives, a line for each. The filters of the lists are drawn from `seed`.
std::vector<std::string> everything_in(Store& store, std::uint64_t seed);

/// Fails the test at the first line that differs.
void require_same(const std::vector<std::string>& found, const std::vector<std::string>& expected);

/// What the store has filled in.
std::string describe(const Transaction& transaction);

}  // namespace bailiff::test
