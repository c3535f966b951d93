#include "tests/persistence/stores.hpp"

#include "persistence/postgres/helm.hpp"
#include "persistence/postgres/tables.hpp"
#include "persistence/sqlite/tables.hpp"
#include "platform/text.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/intake/asking.hpp"
#include "state/packing.hpp"

namespace bailiff::test {

NewStore::NewStore(StoreKind of, PostgresServer* own_server, std::int64_t filing_distance)
    : kind(of),
      place(kind == StoreKind::sqlite ? folder / "store.db"
            : own_server != nullptr   ? own_server->url()
                                      : new_database()),
      opened(std::make_unique<Store>(open_tables(), filing_distance)),
      store(*opened) {
  if (kind == StoreKind::postgres) take_over(store, place);
}

std::unique_ptr<Store> NewStore::open() {
  return std::make_unique<Store>(open_tables());
}

std::unique_ptr<state::Tables> NewStore::open_tables() {
  if (kind == StoreKind::sqlite) return std::make_unique<sqlite::Tables>(place, random);
  return std::make_unique<postgres::Tables>(place, random);
}

void NewStore::edit_record(state::Place record, const std::string& from, const std::string& to) {
  REQUIRE(store.file());
  const std::string body = state::unpacked(open_tables()->records({&record, 1}).at(0).second);
  REQUIRE(contains(body, from));
  const std::string edited = text::replaced(body, from, to);
  constexpr std::string_view update = "UPDATE records SET body = $1 WHERE place = $2";
  if (kind == StoreKind::sqlite) return (void)sqlite::Database(place, "").run(update, edited, record);
  postgres::Connection(place).query(update, edited, record);
}

void NewStore::tamper(const std::string& sql) const {
  if (kind == StoreKind::sqlite) return sqlite::Database(place, "").execute(sql);
  postgres::Connection(place).execute(sql);
}

std::vector<CommitStatus> NewStore::commit(const std::vector<Change>& changes) {
  std::vector<Transaction> batch;
  batch.reserve(changes.size());
  for (const Change& change : changes) batch.push_back({change});
  return store.commit(batch);
}

Change NewStore::asking(std::string_view changes) {
  return rules::ask(submission_of(review(changes)), WallTime(5s)).transaction.change.value();
}

Handoff NewStore::live_a_life() {
  commit({asking(R"({"trace": {"traceparent": "00-1"}, "policy": {"priority": 3}})")});
  const Answer answer{R"({"verdict": "reject", "reason": "a\u0000b"})", store.handoff(1).fingerprint};
  for (const Outcome& outcome :
       {Outcome(Failure{.code = "crashed", .detail = std::string("a\0b", 3)}), Outcome(answer)}) {
    commit({rules::claim(store.handoff(1),
                         rules::attempt_over(route("r"), store.handoff(1), store.identity()), {})});
    commit(
        {rules::conclude(store.dossier(1, Parts::all), std::ssize(store.handoff(1).attempts), outcome, {}, {})
             .value()});
  }
  const Change last =
      rules::consume({store.dossier(1, Parts::all)}, {"cli"}, local_caller(), store.identity(), {})
          ->transaction.change.value();
  commit({last});
  return last.after;
}

std::string new_database() {
  PostgresServer& server = PostgresServer::shared();
  return server.url(server.new_database());
}

void take_over(Store& store, const std::string& url) {
  const auto helm = make_postgres_helm(url);
  const HelmState seen = helm->look();
  REQUIRE(helm->take(seen, {.name = "test"}));
  store.reopen(seen.epoch + 1);
}

}  // namespace bailiff::test
