#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "persistence/sqlite/tables.hpp"
#include "persistence/store.hpp"
#include "rules/intake/asking.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

/// It files before every commit.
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
  Store store{std::make_unique<sqlite::Tables>(path, random), 1};
};

}  // namespace

TEST_CASE_METHOD(
    Indexed, "an id is found and stays taken at every stage of a sweep, whose progress outlives a restart") {
  const bool restarts = GENERATE(false, true);
  int commits_within_a_sweep = 0;
  for (std::int64_t number = 1; number <= 60; ++number) {
    REQUIRE(ask(number) == CommitStatus::committed);
    REQUIRE(store.file());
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

TEST_CASE_METHOD(Indexed, "a filing that fails during a sweep loses no entry") {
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

}  // namespace bailiff::test
