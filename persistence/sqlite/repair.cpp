#include "persistence/sqlite/repair.hpp"

#include <fmt/core.h>

#include "persistence/sqlite/format.hpp"
#include "persistence/sqlite/tables.hpp"
#include "state/self_check.hpp"

namespace bailiff::sqlite {
namespace {

/// In the store's own format, which may be an earlier one.
void copy_rows(const std::string& store, const std::string& to) {
  std::int64_t format = 0;
  {
    Database original(store, "");
    format = format_of(original);
    if (format == 0) throw StoreError(StoreFault::damaged, "its file has no tables any more");
  }
  Database copy(to, "");
  copy.run("ATTACH ? AS damaged", store);
  copy.execute("BEGIN");
  for (const std::string& sql :
       collect(copy.query("SELECT sql FROM damaged.sqlite_schema WHERE sql NOT NULL AND "
                          "name != 'sqlite_sequence' ORDER BY type != 'table'"),
               read_text))
    copy.execute(sql);
  const auto tables =
      collect(copy.query("SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT IN "
                         "('hash_index', 'index_log', 'sqlite_sequence')"),
              read_text);
  for (const std::string& table : tables) {
    // Without a condition, SQLite would copy the table's indexes as they are.
    copy.execute(fmt::format("INSERT INTO main.{0} SELECT * FROM damaged.{0} NOT INDEXED WHERE true", table));
  }
  copy.execute(
      fmt::format("UPDATE main.store SET sweep_log_end = 0, sweep_next_hash = 0; "
                  "PRAGMA main.application_id = {}; PRAGMA main.user_version = {}; COMMIT",
                  copy.integer("PRAGMA damaged.application_id"), format));
}

}  // namespace

void copy_with_new_indexes(const std::string& store, const std::string& to, Random& random) {
  copy_rows(store, to);
  Tables tables(to, random, {}, Tables::IfEmpty::refuse);
  state::rebuild_index(tables);
}

}  // namespace bailiff::sqlite
