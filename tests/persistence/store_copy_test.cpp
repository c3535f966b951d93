#include "persistence/store_copy.hpp"

#include <thread>

#include "persistence/postgres/helm.hpp"
#include "persistence/postgres/tables.hpp"
#include "tests/persistence/random_work.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {
namespace {

struct Source : OnSqlite {
  [[nodiscard]] bool target_is_empty() const {
    return postgres::Connection(url).integer("SELECT count(*) FROM pg_namespace WHERE nspname = 'bailiff'") ==
           0;
  }

  std::unique_ptr<state::Tables> tables() { return std::make_unique<postgres::Tables>(url, random); }

  std::string url = new_database();
};

}  // namespace

TEST_CASE_METHOD(Source, "a copy holds every kind of record, and goes on as its source would") {
  Dice dice(4);
  for (int round = 0; round < 150; ++round) {
    auto batch = random_batch(store, dice);
    store.commit(batch);
    if (round == 120) REQUIRE(store.file());
  }
  const CopiedStore copied = copy_to_postgres(place, url);
  CHECK_FALSE(copied.was_there);
  CHECK(copied.journal_entries == store.journal_head().sequence);
  CHECK(copied.events == store.last_event());

  postgres::Connection target(url);
  const auto names =
      collect(target.query("SELECT tablename::text FROM pg_tables WHERE schemaname = 'bailiff'"), read_text);
  REQUIRE_FALSE(names.empty());
  for (const std::string& table : names) {
    INFO(table);
    CHECK(target.integer("SELECT count(*) FROM " + table) > 0);
  }

  Store copy(tables());
  CHECK(copy.identity().id == store.identity().id);
  CHECK(copy.identity().incarnation == store.identity().incarnation);
  CHECK(copy.identity().secret == store.identity().secret);
  require_same(everything_in(copy, 1), everything_in(store, 1));

  take_over(copy, url);
  for (int round = 0; round < 30; ++round) {
    auto batch = random_batch(store, dice);
    auto same = batch;
    REQUIRE(copy.commit(same) == store.commit(batch));
  }
  require_same(everything_in(copy, 2), everything_in(store, 2));
}

TEST_CASE_METHOD(Source, "a repeated copy writes nothing, and is refused once either side has moved on") {
  live_a_life();
  CHECK_FALSE(copy_to_postgres(place, url).was_there);
  const HelmState helm = make_postgres_helm(url)->look();
  CHECK(copy_to_postgres(place, url).was_there);
  CHECK(make_postgres_helm(url)->look() == helm);

  commit({asking(R"({"resource_id": "ch2"})")});
  CHECK_THROWS_WITH(copy_to_postgres(place, url), Catch::Contains("has changed since"));
  CHECK(Store(tables()).list({}).keys.size() == 1);
}

TEST_CASE_METHOD(Source, "a copy that fails leaves nothing, and can be made again") {
  live_a_life();
  CHECK_THROWS_WITH(copy_to_postgres(folder / "absent.db", url), Catch::Contains("there is no store"));
  tamper(
      "CREATE TABLE kept AS SELECT * FROM journal WHERE sequence = 6; DELETE FROM journal WHERE sequence = "
      "6");
  CHECK_THROWS_WITH(copy_to_postgres(place, url), Catch::Contains("bailiff check"));
  CHECK(target_is_empty());
  tamper("INSERT INTO journal SELECT * FROM kept");
  CHECK(copy_to_postgres(place, url).handoffs == 1);
}

TEST_CASE_METHOD(Source, "a copy never replaces a store that has been used") {
  live_a_life();
  Store other(tables());
  take_over(other, url);
  std::vector<Transaction> batch{{asking(R"({"handoff_id": "theirs"})")}};
  other.commit(batch);
  CHECK_THROWS_WITH(copy_to_postgres(place, url), Catch::Contains("another store"));
  CHECK(Store(tables()).find("theirs") == 1);
}

TEST_CASE_METHOD(Source, "a copy replaces an unused store, whose silent server then commits nothing") {
  live_a_life();
  Store silent(tables());
  take_over(silent, url);
  CHECK(copy_to_postgres(place, url).handoffs == 1);
  std::vector<Transaction> batch{{asking(R"({"resource_id": "ch2"})")}};
  CHECK_THROWS_AS(silent.commit(batch), StoreError);
  CHECK_THROWS_WITH(silent.reopen(), Catch::Contains("replaced"));
  CHECK(Store(tables()).journal_head() == store.journal_head());
}

TEST_CASE_METHOD(Source, "a copy is refused while a server confirms its seat") {
  const Store unused(tables());
  const auto helm = make_postgres_helm(url);
  REQUIRE(helm->take({}, {.name = "a", .tenure = 1min}));
  const std::jthread server([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) helm->confirm(1);
  });
  CHECK_THROWS_WITH(copy_to_postgres(place, url), Catch::Contains("Stop every server"));
}

}  // namespace bailiff::test
