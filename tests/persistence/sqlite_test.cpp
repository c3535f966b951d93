#include "persistence/sqlite/format.hpp"
#include "persistence/sqlite/tables.hpp"
#include "state/index.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {

TEST_CASE_METHOD(OnSqlite, "a handoff that is held in memory gives way to an edit by another tool") {
  commit({asking()});
  REQUIRE(store.handoff(1).worker_class == "reviewer");
  edit_record(1, R"(:"reviewer")", R"(:"editor")");
  store.read_together([this] { CHECK(store.handoff(1).worker_class == "editor"); });
}

TEST_CASE_METHOD(OnSqlite, "users' text is only in the table of texts") {
  live_a_life();
  REQUIRE(store.file());
  tamper("PRAGMA secure_delete = ON; DELETE FROM texts; PRAGMA wal_checkpoint(TRUNCATE)");
  CHECK_FALSE(contains(read_file(place), "Mira"));
  CHECK(store.handoff(1).receipts.size() == 1);
}

TEST_CASE_METHOD(OnSqlite, "the index is whole at the first read after a compaction has failed") {
  commit({asking()});
  REQUIRE(store.file());
  sqlite::Tables tables(place, random);
  const std::array probes{
      state::Probe{state::term_for(state::Of::handoff_id, store.handoff(1).id), {.limit = 1}}};
  REQUIRE(tables.keys(probes).at(0) == std::vector<std::int64_t>{1});
  tables.database().execute("PRAGMA query_only = ON");
  REQUIRE_THROWS_AS(tables.compact(), StoreError);
  CHECK(tables.keys(probes).at(0) == std::vector<std::int64_t>{1});
}

TEST_CASE_METHOD(OnSqlite, "another program's database is refused untouched") {
  sqlite::Database(folder / "other.db", "").execute("CREATE TABLE mine (a)");
  const std::string before = read_file(folder / "other.db");
  CHECK_THROWS_WITH(sqlite::Tables(folder / "other.db", random), Catch::Contains("not one of bailiff's"));
  CHECK(read_file(folder / "other.db") == before);
}

}  // namespace bailiff::test
