#include <future>

#include "persistence/postgres/helm.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {
namespace {

/// The fixture's own store commits under epoch 1.
struct Helmed : OnPostgres {
  std::unique_ptr<Helm> helm = make_postgres_helm(place);
  Occupant rival{std::string("b'\\\0é", 6), "process", "127.0.0.1:1", 3s};
};

}  // namespace

TEST_CASE_METHOD(Helmed, "a seat is taken only as it was seen, and is confirmed only under its epoch") {
  const HelmState before = helm->look();
  REQUIRE(helm->confirm(1));
  CHECK_FALSE(helm->take(before, rival));
  CHECK(commit({asking()}) == std::vector{CommitStatus::committed});

  const HelmState seen = helm->look();
  CHECK(seen.confirmations > before.confirmations);
  REQUIRE(helm->take(seen, rival));
  CHECK_FALSE(helm->take(seen, rival));
  CHECK_FALSE(helm->confirm(1));
  helm->leave(1);
  CHECK(helm->look() == HelmState{2, seen.confirmations, rival});

  helm->leave(2);
  CHECK_FALSE(helm->look().occupant);
  CHECK_FALSE(helm->confirm(2));
}

TEST_CASE_METHOD(Helmed, "of several servers that take the seat at once, one gets it") {
  const HelmState seen = helm->look();
  // They all find the row unchanged, and then wait for it.
  postgres::Connection gate(place);
  gate.execute("BEGIN; SELECT FROM seat FOR UPDATE");
  std::vector<std::future<bool>> takes;
  takes.reserve(4);
  for (int i = 0; i < 4; ++i) {
    takes.push_back(std::async(std::launch::async, [&, i] {
      // One may end another's connection, which then learns the outcome by looking.
      const auto own = make_postgres_helm(place);
      const Occupant occupant{.name = std::to_string(i)};
      for (int tries = 1;; ++tries) {
        try {
          return own->take(seen, occupant) || (tries > 1 && own->look().occupant == occupant);
        } catch (const StoreError&) {
          if (tries == 20) throw;
        }
      }
    }));
  }
  CHECK(std::ranges::count_if(takes, [](auto& take) { return take.get(); }) == 1);
  CHECK(helm->look().epoch == seen.epoch + 1);
}

TEST_CASE_METHOD(Helmed, "a deposed server commits nothing, even after it reopens") {
  commit({asking()});
  const Change next = asking(R"({"resource_id": "ch2"})");
  REQUIRE(helm->take(helm->look(), rival));
  CHECK_FALSE(store.is_writable());
  if (GENERATE(false, true)) store.reopen();
  CHECK_THROWS_WITH(commit({next}), Catch::Contains("taken it over"));
  store.reopen();
  CHECK_THROWS_WITH(commit({next}), Catch::Contains("not the active one"));
  store.reopen(1);
  // Nor does it pass a refusal on.
  CHECK_THROWS_WITH(commit({asking()}), Catch::Contains("taken it over"));
  CHECK(open()->journal_head().sequence == 1);

  take_over(store, place);
  CHECK(commit({next}) == std::vector{CommitStatus::committed});
}

TEST_CASE_METHOD(Helmed, "a server that froze in the middle of a commit does not hold up its successor") {
  postgres::Connection frozen(place, {.for_reply = 10min});
  postgres::Connection reader(place, {.for_reply = 10min});
  frozen.execute("BEGIN; SELECT advance(1, 0, 1, 'frozen')");
  reader.execute("BEGIN; SELECT FROM head, seat");
  CHECK(helm->confirm(1));

  REQUIRE(helm->take(helm->look(), rival));
  CHECK_THROWS_AS(frozen.execute("COMMIT"), StoreError);
  CHECK_NOTHROW(reader.execute("COMMIT"));
  CHECK(open()->journal_head().sequence == 0);
}

TEST_CASE_METHOD(Helmed, "a seat gives up on a lock that it may not break, and can be used again") {
  postgres::Connection holder(place, {.for_reply = 10min});
  holder.execute("BEGIN; SELECT FROM seat FOR UPDATE");
  CHECK_THROWS_AS(helm->confirm(1), StoreError);
  holder.execute("COMMIT");
  CHECK(helm->confirm(1));
}

}  // namespace bailiff::test
