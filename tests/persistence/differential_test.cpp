#include "tests/persistence/random_work.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {

TEST_CASE("the two databases give the same answers, whether records are filed, in memory or applied again") {
  const std::uint64_t seed = GENERATE(1, 2);
  CAPTURE(seed);
  Dice dice(seed);
  // Only one of them ever files.
  NewStore model(StoreKind::sqlite, nullptr, seed == 1 ? INT64_MAX : 25);
  NewStore tried(StoreKind::postgres, nullptr, seed == 1 ? 25 : INT64_MAX);
  std::map<CommitStatus, int> seen;
  for (int round = 1; round <= 160; ++round) {
    CAPTURE(round);
    std::vector<Transaction> batch = random_batch(model.store, dice);
    std::vector<Transaction> same = batch;
    const std::vector<CommitStatus> statuses = model.store.commit(batch);
    REQUIRE(tried.store.commit(same) == statuses);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      ++seen[statuses[i]];
      if (statuses[i] != CommitStatus::committed) continue;
      REQUIRE(describe(same[i]) == describe(batch[i]));
      if (const auto& checkpoint = batch[i].submitted_checkpoint)
        REQUIRE(tried.store
                    .look_up({.source = {{SubjectKind::handoff, batch[i].handoff}},
                              .submitted_checkpoint = checkpoint})
                    .checkpoint_was_submitted);
    }
    if (round % 40 != 0) continue;
    // Once from what it has in memory, and once from the tables alone.
    const auto expected = everything_in(model.store, seed + round);
    require_same(everything_in(tried.store, seed + round), expected);
    for (Store* store : {&tried.store, &model.store}) {
      store->reopen();
      require_same(everything_in(*store, seed + round), expected);
    }
    CHECK(tried.store.structural_faults().empty());
  }
  CHECK(seen[CommitStatus::committed] > 500);
  CHECK(seen[CommitStatus::refused] > 100);
}

}  // namespace bailiff::test
