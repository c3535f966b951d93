#include "persistence/sqlite_store.hpp"

#include "persistence/sqlite_format.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {

TEST_CASE_METHOD(OnSqlite, "a handoff that is held in memory gives way to an edit by another tool") {
  commit({asking()});
  REQUIRE(store.handoff(1).worker_class == "reviewer");
  tamper("UPDATE handoffs SET worker_class = 'editor'");
  CHECK(store.handoff(1).worker_class == "editor");
}

TEST_CASE_METHOD(OnSqlite, "users' text is only in the table of texts") {
  live_a_life();
  tamper("PRAGMA secure_delete = ON; DELETE FROM texts; PRAGMA wal_checkpoint(TRUNCATE)");
  CHECK_FALSE(contains(read_file(place), "Mira"));
  CHECK(store.handoff(1).receipts.size() == 1);
}

TEST_CASE_METHOD(OnSqlite, "a migration keeps the data, and one that fails changes nothing") {
  live_a_life();
  std::vector formats(sqlite::migrations().begin(), sqlite::migrations().end());
  const auto format_now = [&] { return sqlite::Database(place, "").integer("PRAGMA user_version"); };
  const auto migrate = [&] {
    sqlite::Database database(place, "");
    sqlite::migrate(database, formats, {});
  };
  formats.emplace_back("DELETE FROM handoffs; no such statement");
  CHECK_THROWS_AS(migrate(), StoreError);
  CHECK(format_now() == std::ssize(formats) - 1);

  formats.back() = "ALTER TABLE handoffs ADD COLUMN later TEXT";
  migrate();
  CHECK(format_now() == std::ssize(formats));
  CHECK(store.handoff(1).state == State::consumed);
  CHECK_THROWS_WITH(SqliteStore(place, random), Catch::Contains("newer bailiff"));
}

TEST_CASE_METHOD(OnSqlite, "another program's database is refused untouched") {
  sqlite::Database(folder / "other.db", "").execute("CREATE TABLE mine (a)");
  const std::string before = read_file(folder / "other.db");
  CHECK_THROWS_WITH(SqliteStore(folder / "other.db", random), Catch::Contains("not one of bailiff's"));
  CHECK(read_file(folder / "other.db") == before);
}

}  // namespace bailiff::test
