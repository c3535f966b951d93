#include "persistence/sqlite_spend.hpp"

namespace bailiff::sqlite {

Account read_account(Database& database, const std::string& session_id) {
  Account account{.budget = {.id = session_id}};
  if (Rows row = database.query(
          "SELECT key, revision, id, micros, tokens, journal_head FROM budgets WHERE id = ?", session_id);
      row.next()) {
    account.budget = read_budget(row);
  }
  if (Rows row = database.query(
          "SELECT micros, tokens, held_micros, held_tokens, unpriced_calls FROM spend WHERE session_id = ?",
          session_id);
      row.next()) {
    account.charged = {row.integer(), row.integer()};
    account.held = {row.integer(), row.integer()};
    account.unpriced_calls = row.integer();
  }
  return account;
}

bool charge(Database& database, Account& account, const Debit& debit) {
  if (!bailiff::charge(account, debit)) return false;
  database.run("INSERT OR REPLACE INTO spend VALUES (?, ?, ?, ?, ?, ?)", account.budget.id,
               account.charged.micros, account.charged.tokens, account.held.micros, account.held.tokens,
               account.unpriced_calls);
  return true;
}

std::vector<std::string> miscounted_sessions(Database& database) {
  return collect(database.query(R"sql(
    SELECT session FROM (
      SELECT cost ->> payer AS session,
             coalesce(cost ->> '$.actual.micros', cost ->> '$.reserved.micros') AS micros,
             coalesce(cost ->> '$.actual.tokens', cost ->> '$.reserved.tokens') AS tokens,
             (status = 'active') * (cost ->> '$.reserved.micros') AS held_micros,
             (status = 'active') * (cost ->> '$.reserved.tokens') AS held_tokens
      FROM attempts, (SELECT '$.session' AS payer UNION ALL SELECT '$.token_account')
      WHERE CASE WHEN json_valid(cost) THEN cost ->> payer END IS NOT NULL
      UNION ALL SELECT session_id, -micros, -tokens, -held_micros, -held_tokens FROM spend)
    GROUP BY session HAVING total(micros) OR total(tokens) OR total(held_micros) OR total(held_tokens)
    LIMIT 20)sql"),
                 read_text);
}

}  // namespace bailiff::sqlite
