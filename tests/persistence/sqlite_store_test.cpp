#include "persistence/sqlite_store.hpp"

#include <catch2/catch.hpp>

#include "messages/views.hpp"
#include "persistence/sqlite_format.hpp"
#include "rules/asking.hpp"
#include "rules/audit.hpp"
#include "rules/consumption.hpp"
#include "rules/outcome.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

using enum CommitStatus;

struct Fixture {
  std::vector<CommitStatus> commit(const std::vector<Change>& changes) {
    std::vector<Transaction> batch;
    batch.reserve(changes.size());
    for (const Change& change : changes) batch.push_back({change});
    return store.commit(batch);
  }

  static Change asking(std::string_view changes = "{}") {
    return rules::ask(submission_of(review(changes)), WallTime(5s)).transaction.change.value();
  }

  /// Takes handoff 1 from queued to consumed, by way of a failure, and returns it as the rules left it.
  Handoff live_a_life() {
    commit({asking(R"({"trace": {"traceparent": "00-1"}, "policy": {"priority": 3}})")});
    const Answer answer{R"({"verdict": "reject", "reason": "a\u0000b"})", store.handoff(1).fingerprint};
    for (const Outcome& outcome :
         {Outcome(Failure{.code = "crashed", .detail = std::string("a\0b", 3)}), Outcome(answer)}) {
      commit({rules::claim(store.handoff(1),
                           rules::attempt_over(route("r"), store.handoff(1), store.identity()), {})});
      commit({rules::conclude(store.dossier(1, Parts::all), std::ssize(store.handoff(1).attempts), outcome,
                              {}, {})
                  .value()});
    }
    const Change last =
        rules::consume({store.dossier(1, Parts::all)}, {local_caller(), "cli"}, store.identity(), {})
            ->transaction.change.value();
    commit({last});
    return last.after;
  }

  void tamper(const std::string& sql) const { sqlite::Database(path, "").execute(sql); }

  TemporaryFolder folder;
  std::string path = folder / "store.db";
  Dice random{1};
  SqliteStore store{path, random};
};

}  // namespace

TEST_CASE_METHOD(Fixture, "a handoff that is held in memory gives way to an edit by another tool") {
  commit({asking()});
  REQUIRE(store.handoff(1).worker_class == "reviewer");
  tamper("UPDATE handoffs SET worker_class = 'editor'");
  CHECK(store.handoff(1).worker_class == "editor");
}

TEST_CASE_METHOD(Fixture, "what is committed is read back whole after reopening") {
  const Handoff expected = live_a_life();
  SqliteStore reopened(path, random);
  const Dossier dossier = reopened.dossier(reopened.find(expected.id).value(), Parts::all);
  CHECK(view_of(dossier.handoff, {}, {}) == view_of(expected, {}, {}));
  CHECK(dossier.handoff.attempt(1).detail == std::string("a\0b", 3));
  CHECK(dossier.texts->output == R"({"verdict":"reject","reason":"a\u0000b"})");
  CHECK(reopened.identity().secret == store.identity().secret);
  CHECK(rules::audit_handoff(dossier, reopened.journal_of({SubjectKind::handoff, 1}), reopened.identity())
            .empty());
}

TEST_CASE_METHOD(Fixture, "a refused change fails alone, and leaves nothing behind") {
  CHECK(commit({asking(R"({"handoff_id": "x"})"), asking(R"({"handoff_id": "y"})"), asking(),
                asking(R"({"resource_id": "ch2"})")}) == std::vector{committed, refused, refused, committed});
  CHECK_FALSE(store.find("y"));
  CHECK(store.list({}).keys.size() == 2);
  CHECK(store.journal_head().sequence == 2);

  const Change claim = rules::claim(store.handoff(1), {}, {});
  CHECK(commit({claim, claim}) == std::vector{committed, refused});
}

TEST_CASE_METHOD(Fixture, "the store refuses a second receipt even if the rules were to write one") {
  live_a_life();
  Change second = rules::record(store.handoff(1), "consumed", {}, {});
  second.after.receipts.push_back(second.after.receipts.front());
  second.receipt = {1, true};
  CHECK(commit({second}) == std::vector{refused});
}

TEST_CASE_METHOD(Fixture, "a refused handoff is in no count") {
  CHECK(store.count(State::consumed) == 0);
  live_a_life();
  commit({asking(R"({"resource_id": "ch2"})"), asking(), asking(R"({"resource_id": "ch3"})")});
  CHECK(store.count(State::consumed) == 1);
  CHECK(store.count(State::queued) == 2);
}

TEST_CASE_METHOD(Fixture, "a writer whose epoch has passed commits nothing") {
  tamper("UPDATE store SET epoch = epoch + 1");
  CHECK_THROWS_AS(commit({asking()}), StoreError);
  CHECK(store.list({}).keys.empty());
}

TEST_CASE_METHOD(Fixture, "users' text is only in the table of texts") {
  live_a_life();
  tamper("PRAGMA secure_delete = ON; DELETE FROM texts; PRAGMA wal_checkpoint(TRUNCATE)");
  CHECK_FALSE(contains(read_file(path), "Mira"));
  CHECK(store.handoff(1).receipts.size() == 1);
}

TEST_CASE_METHOD(Fixture, "an edit to any part of a handoff is found by its audit") {
  const std::string edit =
      GENERATE("UPDATE texts SET body = replace(body, 'Mira', 'Nina')",
               "UPDATE texts SET body = replace(body, 'reject', 'pass') WHERE part = 'output'",
               "UPDATE results SET polarity = 'positive'", "UPDATE handoffs SET resource_id = 'ch2'",
               "UPDATE handoffs SET worker_class = 'x'", "UPDATE handoffs SET independent = 1",
               "UPDATE attempts SET status = 'released' WHERE number = 1", "UPDATE askers SET caller = 'x'",
               "UPDATE attempts SET provenance = replace(provenance, '\"model\":null', '\"model\":\"big\"')",
               "UPDATE receipts SET consumer = 'x'", "UPDATE journal SET at = 1 WHERE sequence = 2",
               "DELETE FROM journal WHERE sequence = 3", "DELETE FROM journal WHERE sequence = 6");
  INFO(edit);
  live_a_life();
  tamper(edit);
  CHECK_FALSE(rules::audit_handoff(store.dossier(1, Parts::all), store.journal_of({SubjectKind::handoff, 1}),
                                   store.identity())
                  .empty());
}

TEST_CASE_METHOD(Fixture, "rows that contradict each other are reported as damage") {
  live_a_life();
  tamper(GENERATE("DELETE FROM receipts", "DELETE FROM results", "DELETE FROM attempts WHERE number = 1",
                  "UPDATE handoffs SET state = 'queued'"));
  CHECK_THROWS_WITH(store.handoff(1), Catch::Contains("contradict"));
}

TEST_CASE_METHOD(Fixture, "a migration keeps the data, and one that fails changes nothing") {
  live_a_life();
  std::vector formats(sqlite::migrations().begin(), sqlite::migrations().end());
  const auto format_now = [&] { return sqlite::Database(path, "").integer("PRAGMA user_version"); };
  const auto migrate = [&] {
    sqlite::Database database(path, "");
    sqlite::migrate(database, formats, {});
  };
  formats.emplace_back("DELETE FROM handoffs; no such statement");
  CHECK_THROWS_AS(migrate(), StoreError);
  CHECK(format_now() == std::ssize(formats) - 1);

  formats.back() = "ALTER TABLE handoffs ADD COLUMN later TEXT";
  migrate();
  CHECK(format_now() == std::ssize(formats));
  CHECK(store.handoff(1).state == State::consumed);
  CHECK_THROWS_WITH(SqliteStore(path, random), Catch::Contains("newer bailiff"));
}

TEST_CASE_METHOD(Fixture, "another program's database is refused untouched") {
  sqlite::Database(folder / "other.db", "").execute("CREATE TABLE mine (a)");
  const std::string before = read_file(folder / "other.db");
  CHECK_THROWS_WITH(SqliteStore(folder / "other.db", random), Catch::Contains("not one of bailiff's"));
  CHECK(read_file(folder / "other.db") == before);
}

}  // namespace bailiff::test
