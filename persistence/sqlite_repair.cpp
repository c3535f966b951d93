#include "persistence/sqlite_repair.hpp"

#include <fmt/core.h>

#include "persistence/hash_index.hpp"
#include "persistence/sqlite_format.hpp"

namespace bailiff::sqlite {

void copy_with_new_indexes(const std::string& store, const std::string& to) {
  {
    Database original(store, "");
    migrate(original, migrations(), {});
  }
  Database copy(to, "");
  migrate(copy, migrations(), {.id = "to be replaced"});
  copy.run("ATTACH ? AS damaged", store);
  copy.execute("BEGIN");
  const auto tables =
      collect(copy.query("SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT IN "
                         "('hash_index', 'index_log') ORDER BY name = 'sqlite_sequence'"),
              read_text);
  for (const std::string& table : tables) {
    // Without a condition, SQLite would copy the table's indexes as they are.
    copy.execute(fmt::format(
        "DELETE FROM main.{0}; INSERT INTO main.{0} SELECT * FROM damaged.{0} NOT INDEXED WHERE true",
        table));
  }
  copy.execute("COMMIT; DETACH damaged; BEGIN");
  HashIndex::fill(copy);
  copy.execute("COMMIT");
}

}  // namespace bailiff::sqlite
