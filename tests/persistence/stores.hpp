#pragma once

#include <catch2/catch.hpp>

#include "persistence/postgres/connection.hpp"
#include "persistence/store.hpp"
#include "tests/support/postgres_server.hpp"

namespace bailiff::test {

BOOST_DEFINE_ENUM_CLASS(StoreKind, sqlite, postgres)

/// A new store that can commit.
struct NewStore {
  explicit NewStore(StoreKind of, PostgresServer* own_server = nullptr, std::int64_t filing_distance = 2048);

  /// Another view of it, with nothing in memory. One on PostgreSQL cannot commit.
  std::unique_ptr<Store> open();
  std::unique_ptr<state::Tables> open_tables();
  /// Runs statements as another tool would.
  void tamper(const std::string& sql) const;
  /// Files the records, and replaces `from` in one of them, as another tool would.
  void edit_record(state::Place record, const std::string& from, const std::string& to);
  /// The one that fits this kind of store.
  [[nodiscard]] std::string either(const std::string& on_sqlite, const std::string& on_postgres) const {
    return kind == StoreKind::sqlite ? on_sqlite : on_postgres;
  }

  std::vector<CommitStatus> commit(const std::vector<Change>& changes);
  static Change asking(std::string_view changes = "{}");
  /// Takes handoff 1 from queued to consumed, by way of a failure, and returns it as the rules left it.
  Handoff live_a_life();

  StoreKind kind;
  TemporaryFolder folder;
  /// A path or a URL.
  std::string place;
  Dice random{1};
  std::unique_ptr<Store> opened;
  Store& store;
};

struct OnSqlite : NewStore {
  OnSqlite() : NewStore(StoreKind::sqlite) {}
};

struct OnPostgres : NewStore {
  OnPostgres() : NewStore(StoreKind::postgres) {}
};

/// Runs its test once on each.
struct OnEachStore : NewStore {
  OnEachStore() : NewStore(GENERATE(StoreKind::sqlite, StoreKind::postgres)) {}

  Catch::ScopedMessage which{Catch::MessageBuilder("INFO", CATCH_INTERNAL_LINEINFO, Catch::ResultWas::Info)
                             << "on " << name_of(kind)};
};

/// The URL of an empty database on the shared server.
std::string new_database();

/// Takes the helm, whoever has it, and lets `store` commit.
void take_over(Store& store, const std::string& url);

}  // namespace bailiff::test
