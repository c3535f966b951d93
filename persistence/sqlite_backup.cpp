#include "persistence/sqlite_backup.hpp"

#include <fmt/core.h>

#include "persistence/restoration.hpp"
#include "persistence/sqlite_format.hpp"

namespace bailiff::sqlite {
namespace {

// It copies rows and not pages, so nothing that was deleted comes along.
void copy_marked(const std::string& from, const std::string& to, std::int64_t mark) {
  Database source(from, "", Database::Use::read);
  if (format_of(source, migrations()) == 0) throw StoreError(StoreFault::damaged, "it is empty");
  source.run("VACUUM INTO ?", to);
  Database(to, "").execute(fmt::format("PRAGMA application_id = {}", mark));
}

}  // namespace

Backup write_backup(const std::string& store, const std::string& to) {
  copy_marked(store, to, backup_mark);
  Database copy(to, "", Database::Use::read);
  Rows row = copy.query("SELECT id, (SELECT max(key) FROM handoffs), journal_sequence FROM store");
  if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
  return {row.text(), row.integer(), row.integer()};
}

void unpack_backup(const std::string& backup, const std::string& to, Random& random) {
  copy_marked(backup, to, store_mark);
  Database copy(to, "");
  migrate(copy, migrations(), {});
  renew_identity(copy, random);
}

void renew_identity(Database& database, Random& random) {
  const auto before =
      first(database.query("SELECT id, incarnation, secret, last_restored FROM store"), read_identity);
  if (!before) throw StoreError(StoreFault::damaged, "it has lost its identity");
  const StoreIdentity next =
      next_incarnation(*before, database.integer("SELECT max(key) FROM handoffs"), random);
  database.run("UPDATE store SET incarnation = ?, secret = ?, last_restored = ?", next.incarnation,
               next.secret, next.last_restored);
}

}  // namespace bailiff::sqlite
