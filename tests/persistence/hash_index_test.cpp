#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "persistence/sqlite_store.hpp"
#include "rules/asking.hpp"
#include "rules/intake.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

struct Indexed {
  static std::string id_of(std::int64_t number) { return fmt::format("h{}", number); }

  CommitStatus ask(std::int64_t number) {
    const auto changes =
        fmt::format(R"({{"handoff_id": "{}", "resource_id": "ch{}"}})", id_of(number), number);
    std::array batch{rules::ask(submission_of(review(changes)), WallTime(5s)).transaction};
    return store.commit(batch).at(0);
  }

  void tamper(const std::string& sql) const { sqlite::Database(path, "").execute(sql); }
  [[nodiscard]] std::int64_t stored(std::string_view sql) const {
    return sqlite::Database(path, "").integer(sql);
  }

  TemporaryFolder folder;
  std::string path = folder / "store.db";
  Dice random{1};
  SqliteStore store{path, random};
};

}  // namespace

TEST_CASE_METHOD(
    Indexed, "an id is found and stays taken at every stage of a sweep, whose progress outlives a restart") {
  const bool restarts = GENERATE(false, true);
  int commits_within_a_sweep = 0;
  for (std::int64_t number = 1; number <= 60; ++number) {
    REQUIRE(ask(number) == CommitStatus::committed);
    if (restarts) store.reopen();
    commits_within_a_sweep += stored("SELECT sweep_log_end FROM store") != 0 ? 1 : 0;
    for (std::int64_t earlier = 1; earlier <= number; ++earlier)
      REQUIRE(store.find(id_of(earlier)) == earlier);
    REQUIRE(ask(1 + number / 2) == CommitStatus::refused);
  }
  CHECK(commits_within_a_sweep > 10);
  CHECK(stored("SELECT count(*) FROM index_log") < 80);
  CHECK(store.structural_faults().empty());
}

TEST_CASE_METHOD(Indexed, "a commit that fails during a sweep loses no entry") {
  for (std::int64_t number = 1; number <= 30; ++number) {
    tamper(
        "CREATE TRIGGER fail BEFORE UPDATE OF sweep_next_hash ON store BEGIN SELECT RAISE(ABORT, 'no'); END");
    const CommitStatus status = ask(number);
    tamper("DROP TRIGGER fail");
    if (status != CommitStatus::committed) REQUIRE(ask(number) == CommitStatus::committed);
  }
  CHECK(stored("SELECT count(*) FROM hash_index") > 0);
  CHECK(store.structural_faults().empty());
  store.reopen();
  CHECK(store.structural_faults().empty());
}

TEST_CASE_METHOD(Indexed, "entries that were rolled back cannot make a sweep pass over others") {
  sqlite::Database database(path, "");
  sqlite::HashIndex index;
  std::int64_t key = 0;
  const auto add = [&](int count) {
    for (int i = 0; i < count; ++i, ++key)
      index.add(database, sqlite::HashIndex::Of::name, id_of(key), key + 1);
  };
  const auto sweep = [&] {
    if (const auto reached = index.sweep(database, 0)) index.note_commit(*reached);
  };
  database.run("BEGIN");
  add(40);
  (void)index.sweep(database, 0);
  add(8);
  database.run("ROLLBACK");
  sweep();

  add(40);
  sweep();

  CHECK(database.integer("SELECT count(*) FROM index_log") == 0);
  CHECK(database.integer("SELECT count(*) FROM hash_index WHERE key > 48") == 40);
}

TEST_CASE_METHOD(Indexed, "two ids with one short hash are told apart") {
  ask(1);
  tamper(fmt::format("INSERT INTO hash_index VALUES ({}, 1)", short_hash_of(id_of(2))));
  CHECK_FALSE(store.find(id_of(2)));
  CHECK(ask(2) == CommitStatus::committed);
  CHECK(store.find(id_of(2)) == 2);
}

TEST_CASE_METHOD(Indexed, "a row that the index has lost is reported") {
  ask(1);
  tamper("DELETE FROM index_log");
  store.reopen();
  CHECK(store.structural_faults() == std::vector<std::string>{"the index of handoff ids lacks 2 of them",
                                                              "the index of fingerprints lacks 1 of them",
                                                              "the index of resource ids lacks 1 of them"});
}

TEST_CASE_METHOD(Indexed, "a question whose id the index has lost is not stored a second time") {
  REQUIRE(ask(1) == CommitStatus::committed);
  tamper("DELETE FROM index_log WHERE line <= 2");
  store.reopen();
  REQUIRE_FALSE(store.find(id_of(1)));
  CHECK_THROWS_AS(store.check_structure(), StoreError);

  CHECK(ask(1) == CommitStatus::refused);
  CHECK(store.find(rules::derived_id(store.handoff(1))) == 1);
}

}  // namespace bailiff::test
