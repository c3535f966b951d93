#include <csignal>
#include <future>

#include <fmt/core.h>

#include "persistence/postgres/helm.hpp"
#include "persistence/postgres/tables.hpp"
#include "persistence/postgres/url.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {
namespace {

using Catch::Contains;
using enum CommitStatus;

void open_at(const std::string& url) {
  Dice random(1);
  const postgres::Tables store(url, random);
}

}  // namespace

TEST_CASE("servers that create a store at once agree on its identity") {
  const std::string url = new_database();
  std::vector<std::future<std::string>> ids;
  ids.reserve(4);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    ids.push_back(std::async(std::launch::async, [&url, seed] {
      Dice random(seed);
      return postgres::Tables(url, random).identity().id;
    }));
  }
  std::set<std::string> distinct;
  for (auto& id : ids) distinct.insert(id.get());
  CHECK(distinct.size() == 1);
}

TEST_CASE_METHOD(OnPostgres, "a server that has not taken the seat commits nothing") {
  std::vector<Transaction> batch{{asking()}};
  CHECK_THROWS_WITH(open()->commit(batch), Contains("not the active one"));
  CHECK_FALSE(open()->is_writable());
  CHECK(store.is_writable());
}

TEST_CASE_METHOD(OnPostgres, "tables of a later format are refused, also by a server that has them open") {
  tamper("UPDATE store SET bailiff_format = bailiff_format + 1");
  CHECK_THROWS_WITH(open(), Contains("newer bailiff"));
  CHECK_THROWS_WITH(store.reopen(), Contains("newer bailiff"));
}

TEST_CASE("another program's schema is refused untouched") {
  const std::string url = new_database();
  postgres::Connection connection(url);
  connection.execute("CREATE SCHEMA bailiff; CREATE TABLE store (mine bigint)");
  CHECK_THROWS_WITH(open_at(url), Contains("not one of bailiff's"));
  CHECK(connection.integer("SELECT count(*) FROM pg_tables WHERE schemaname = 'bailiff'") == 1);
}

TEST_CASE_METHOD(OnPostgres, "tables that have gone are not made again behind a running server") {
  tamper("DROP SCHEMA bailiff CASCADE");
  CHECK_THROWS_WITH(store.reopen(), Contains("removed or replaced"));
  CHECK_THROWS_AS(store.list({}), StoreError);
}

TEST_CASE_METHOD(OnPostgres, "a server does not go on with a database that has lost its commits") {
  live_a_life();
  tamper("UPDATE head SET journal_sequence = journal_sequence - 1");
  CHECK_THROWS_WITH(store.reopen(), Contains("has lost commits"));
  CHECK_THROWS_AS(store.list({}), StoreError);
}

TEST_CASE_METHOD(OnPostgres, "a write that PostgreSQL refuses leaves nothing, and can be made later") {
  tamper("ALTER TABLE journal ADD CONSTRAINT full_up CHECK (false)");
  const Change change = asking();
  CHECK(commit({change}) == std::vector{unavailable});
  CHECK_FALSE(store.find(change.after.id));
  tamper("ALTER TABLE journal DROP CONSTRAINT full_up");
  CHECK(commit({change}) == std::vector{committed});
  CHECK(open()->find(change.after.id) == 1);
}

TEST_CASE("a filing that PostgreSQL refuses loses nothing, and holds commits until it is made") {
  NewStore eager(StoreKind::postgres, nullptr, 1);
  eager.commit({NewStore::asking()});
  eager.tamper("ALTER TABLE records ADD CONSTRAINT full_up CHECK (false)");
  const Change next = NewStore::asking(R"({"resource_id": "ch2"})");
  CHECK(eager.commit({next}) == std::vector{unavailable});
  CHECK(eager.store.count(State::queued) == 1);
  eager.tamper("ALTER TABLE records DROP CONSTRAINT full_up");
  CHECK(eager.commit({next}) == std::vector{committed});
  CHECK(eager.open()->list({.state = State::queued}).keys.size() == 2);
}

TEST_CASE_METHOD(OnPostgres, "a handoff that has been pushed out of memory is read from the tables") {
  std::vector<Change> changes(5000, asking());
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i].after.id = fmt::format("h{}", i + 1);
  commit(changes);
  REQUIRE(store.file());
  store.gather(&Store::list, {.limit = 5000});
  store.gather(&Store::list, {.after = 1, .limit = 5000});
  edit_record(1, "continuity", "edited");
  CHECK(store.handoff(1).gate == "edited");
  CHECK(store.find("h4097") == 4097);
  CHECK(commit({rules::claim(store.handoff(2), {}, {})}) == std::vector{committed});
}

TEST_CASE("a connection that is lost between commits is made again, unless the store has changed") {
  PostgresServer server;
  server.start();
  NewStore fixture(StoreKind::postgres, &server);
  Store& store = fixture.store;
  server.crash();
  CHECK(fixture.commit({NewStore::asking()}) == std::vector{unavailable});
  server.start();
  CHECK(fixture.commit({NewStore::asking()}) == std::vector{committed});

  server.crash();
  server.start();
  store.read_together([&] { CHECK(store.list({}).keys.size() == 1); });

  server.crash();
  server.start();
  fixture.tamper("UPDATE head SET journal_sequence = 0");
  CHECK_THROWS_WITH(store.read_together([] {}), Contains("has changed"));
  CHECK_THROWS_AS(fixture.commit({NewStore::asking(R"({"resource_id": "ch2"})")}), StoreError);
}

TEST_CASE("a filing that PostgreSQL has lost is noticed, and made again from the journal") {
  PostgresServer server;
  server.start();
  NewStore fixture(StoreKind::postgres, &server);
  fixture.commit({NewStore::asking()});
  REQUIRE(fixture.store.file());
  server.crash();
  server.start();
  fixture.store.read_together([&] { CHECK(fixture.store.count(State::queued) == 1); });

  server.crash();
  server.start();
  fixture.tamper("DELETE FROM records; DELETE FROM hash_index");
  CHECK_THROWS_WITH(fixture.store.read_together([] {}), Contains("has changed"));
  take_over(fixture.store, fixture.place);
  CHECK(fixture.commit({NewStore::asking()}) == std::vector{refused});
  REQUIRE(fixture.store.file());
  CHECK(fixture.open()->handoff(1).state == State::queued);
}

TEST_CASE_METHOD(OnPostgres, "a database that does not hold the expected store is left untouched") {
  CHECK(postgres::Tables(place, random, store.identity().id).identity().id == store.identity().id);
  CHECK_THROWS_AS(postgres::Tables(place, random, "another"), postgres::Tables::OtherStore);
  const std::string empty = new_database();
  CHECK_THROWS_AS(postgres::Tables(empty, random, store.identity().id), postgres::Tables::OtherStore);
  CHECK(postgres::Connection(empty).integer("SELECT count(*) FROM pg_namespace WHERE nspname = 'bailiff'") ==
        0);
}

TEST_CASE("a connection keeps only so many statements prepared") {
  postgres::Connection connection(PostgresServer::shared().url());
  for (std::int64_t i = 0; i < 1000; ++i)
    REQUIRE(connection.integer(fmt::format("SELECT {}::bigint", i % 600)) == i % 600);
  CHECK(connection.integer("SELECT count(*) FROM pg_prepared_statements") < 300);
}

TEST_CASE("a database that stops answering is given up on, and is not connected to again unasked") {
  postgres::Connection connection(PostgresServer::shared().url(), {.for_reply = 1s});
  const auto backend = static_cast<pid_t>(connection.integer("SELECT pg_backend_pid()"));
  REQUIRE(backend > 1);
  REQUIRE(kill(backend, SIGSTOP) == 0);
  CHECK_THROWS_WITH(connection.integer("SELECT 1"), Contains("no reply came"));
  kill(backend, SIGCONT);
  CHECK_THROWS_WITH(connection.integer("SELECT 1"), Contains("was lost"));
}

TEST_CASE("a role needs only a schema of its own, and its password is in no message") {
  PostgresServer& server = PostgresServer::shared();
  const std::string database = server.new_database();
  postgres::Connection owner(server.url(database));
  owner.execute("CREATE ROLE guarded LOGIN PASSWORD 'sesame'");
  const std::string url = server.url(database, "guarded:sesame");
  CHECK_THROWS_WITH(open_at(url),
                    Contains("permission denied") && Contains("CREATE SCHEMA bailiff AUTHORIZATION"));
  owner.execute("CREATE SCHEMA bailiff AUTHORIZATION guarded");
  Dice random(1);
  Store store(std::make_unique<postgres::Tables>(url, random));
  postgres::Connection frozen(url);
  frozen.execute("BEGIN; SELECT FROM head FOR UPDATE");
  take_over(store, url);
  std::vector<Transaction> batch{{NewStore::asking()}};
  CHECK(store.commit(batch) == std::vector{committed});

  for (const std::string& wrong :
       {server.url(database, "guarded:sesame2"), server.url("absent", "guarded:sesame"),
        server.url(database, "guarded:sesame%zz"), server.url(database, "guarded:a@sesame"),
        server.url(database, "guarded:sesame/a"), server.url(database, "guarded") + "&password=sesame2",
        server.url(database, "guarded") + "&password=a&sesame",
        server.url(database, "guarded") + "&pass%77ord=sesame2"}) {
    INFO(wrong);
    CHECK_THROWS_WITH(open_at(wrong), !Contains("sesame"));
    CHECK_THROWS_WITH(make_postgres_helm(wrong)->look(), !Contains("sesame"));
    CHECK_THAT(without_password(wrong), !Contains("sesame"));
  }
  CHECK(without_password("postgres://me:sesame@db:5/jobs?sslmode=require") ==
        "postgres://me@db:5/jobs?sslmode=require");
}

TEST_CASE("a database whose sessions are read-only is refused") {
  PostgresServer& server = PostgresServer::shared();
  const std::string database = server.new_database();
  postgres::Connection(server.url())
      .execute(fmt::format("ALTER DATABASE {} SET default_transaction_read_only = on", database));
  CHECK_THROWS_WITH(open_at(server.url(database)), Contains("default_transaction_read_only"));
}

TEST_CASE("what is committed survives a crash of PostgreSQL, and a server that could lose it is refused") {
  PostgresServer server;
  // Left to itself, it would not write its log for ten seconds.
  server.start({"synchronous_commit=off", "wal_writer_delay=10000"});
  NewStore fixture(StoreKind::postgres, &server);
  const auto helm = make_postgres_helm(fixture.place);
  REQUIRE(helm->confirm(1));
  const Handoff handoff = fixture.live_a_life();
  server.crash();
  server.start();

  CHECK_THROWS_WITH(fixture.store.journal(0, 1), Contains("was lost"));
  CHECK_THROWS_WITH(fixture.store.handoff(1), Contains("was lost"));
  CHECK_THROWS_AS(helm->look(), StoreError);
  CHECK(helm->look().epoch == 1);
  take_over(fixture.store, fixture.place);
  CHECK(fixture.store.handoff(1).journal_head == handoff.journal_head);

  postgres::Connection owner(fixture.place);
  owner.execute("ALTER SYSTEM SET fsync = off");
  owner.execute("SELECT pg_reload_conf()");
  wait_until([&] {
    return fixture.commit({rules::record(fixture.store.handoff(1), "noted", {}, {})}).at(0) == unavailable;
  });
  CHECK_FALSE(fixture.store.is_writable());
  CHECK_THROWS_WITH(fixture.open(), Contains("Set fsync = on"));

  server.crash();
  CHECK_THROWS_WITH(fixture.store.reopen(), Contains("that the server is running"));
  server.make_replica();
  server.start({"fsync=on"});
  CHECK_THROWS_WITH(fixture.open(), Contains("name the primary"));
}

}  // namespace bailiff::test
