#include "persistence/postgres/writes.hpp"

#include <fmt/core.h>

namespace bailiff::postgres {
namespace {

/// Far below PostgreSQL's limit for a message, whatever the next row holds.
constexpr std::size_t most_bytes_in_a_statement = std::size_t{8} << 20;

/// Rows for one table, gathered by column. The statement is a query for them, between `opening` and
/// `closing`.
class NewRows {
 public:
  NewRows(std::vector<Statement>& statements, std::string_view opening, std::string_view closing = {})
      : statements_(statements), opening_(opening), closing_(closing) {}

  template <class... Values>
  void add(const Values&... values) {
    if (bytes_ > most_bytes_in_a_statement) begin_statement({type_of<Values>...});
    auto column = statements_.back().parameters.begin();
    ((column++)->add(values), ...);
    bytes_ = 0;
    for (const Parameter& one : statements_.back().parameters) bytes_ += one.size();
  }

 private:
  // In the list of a SELECT, arrays are walked in step. In its FROM, each would first be copied.
  void begin_statement(std::initializer_list<Type> columns) {
    Statement& next = statements_.emplace_back(fmt::format("{} SELECT ", opening_));
    for (const Type type : columns) {
      next.parameters.emplace_back(type, true);
      next.sql.append("unnest($").append(std::to_string(next.parameters.size())).append("),");
    }
    next.sql.back() = ' ';
    next.sql += closing_;
  }

  std::vector<Statement>& statements_;
  std::string_view opening_;
  std::string_view closing_;
  std::size_t bytes_ = SIZE_MAX;
};

}  // namespace

std::vector<Statement> statements_for(const state::Writes& writes) {
  std::vector<Statement> all;
  const std::string into_journal = fmt::format("INSERT INTO journal ({})", entry_columns);
  NewRows journal(all, into_journal);
  for (const state::EntryRow& row : writes.entries) {
    journal.add(row.sequence, row.about.kind, row.about.key, row.at, row.caller, row.action, row.subject,
                row.facts, row.trace, row.hash, row.chain_hash, row.rest);
  }
  if (!writes.erased.empty()) {
    all.push_back(statement("DELETE FROM texts WHERE place = ANY($1)", writes.erased));
    all.push_back(statement("DELETE FROM memos WHERE handoff = ANY($1)", writes.erased));
  }
  NewRows texts(all, "INSERT INTO texts", "ON CONFLICT (place, part) DO UPDATE SET body = excluded.body");
  for (const auto& [where, body] : writes.texts) texts.add(where.first, where.second, *body);
  NewRows memos(all, "INSERT INTO memos");
  for (const state::MemoRow& row : writes.memos)
    memos.add(row.request_key, row.request_hash, row.handoff, row.status, row.reply, row.number);

  NewRows records(all, "INSERT INTO records", "ON CONFLICT (place) DO UPDATE SET body = excluded.body");
  for (const auto& [place, body] : writes.records) records.add(place, body);
  // The subquery leaves the planner one way to each row, however small it takes the table to be.
  NewRows removed(all,
                  "DELETE FROM hash_index WHERE ctid = ANY(ARRAY(SELECT (SELECT ctid FROM hash_index i WHERE "
                  "i.hash = gone.hash AND i.key = gone.key) FROM (",
                  ") gone (hash, key)))");
  for (const auto& [term, key] : writes.removed) removed.add(term, key);
  NewRows added(all, "INSERT INTO hash_index", "ON CONFLICT DO NOTHING");
  for (const auto& [term, key] : writes.added) added.add(term, key);
  return all;
}

}  // namespace bailiff::postgres
