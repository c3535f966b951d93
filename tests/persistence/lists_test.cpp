#include <fmt/core.h>

#include "rules/intake/asking.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {
namespace {

using Keys = std::vector<std::int64_t>;

/// More than two pages may examine.
constexpr std::int64_t size = 9000;

bool is_rare(std::int64_t key) {
  return key == 1 || key == 4000 || key == 4001 || key == size;
}

Keys keys_where(const std::function<bool(std::int64_t)>& holds) {
  Keys keys;
  for (std::int64_t key = 1; key <= size; ++key) {
    if (holds(key)) keys.push_back(key);
  }
  return keys;
}

/// Each handoff has an event and a receipt with its own key. The rare ones differ from the rest in every way.
struct LargeStore : OnEachStore {
  LargeStore() {
    const Transaction model = rules::ask(submission_of(review()), WallTime(5s)).transaction;
    std::vector<Transaction> batch(500, model);
    for (std::int64_t key = 1; key <= size; ++key) {
      Change& change = batch[(key - 1) % batch.size()].change.value();
      change.texts = nullptr;
      change.after.id = fmt::format("h{}", key);
      change.after.resource_id = change.after.askers.at(0).session_id = is_rare(key) ? "rare" : "common";
      change.after.gate = key % 2 == 0 ? "even" : "odd";
      // The rules would take three more steps.
      change.after.attempts = {{.number = 1, .status = AttemptStatus::valid}};
      change.after.result = Result{1};
      change.after.state = State::consumed;
      change.after.receipts = {
          {change.after.id, change.after.gate, "", is_rare(key) ? Effect::in_doubt : Effect::pending}};
      if (key % std::ssize(batch) == 0) store.commit(batch);
    }
    // Some are filed, and some are not.
    REQUIRE(store.has_unfiled());
  }

  /// Follows the list to its end, and returns how many pages that took.
  template <class Filter>
  int check_list(Listed (Store::*list)(const Filter&), Filter filter, const Keys& expected) {
    Keys found;
    int pages = 0;
    filter.limit = 1000;
    for (std::optional<std::int64_t> after = 0; after; ++pages) {
      filter.after = *after;
      const Listed page = (store.*list)(filter);
      found.insert(found.end(), page.keys.begin(), page.keys.end());
      after = page.resume_after;
    }
    CHECK(found == expected);
    return pages;
  }

  int check_handoffs(HandoffFilter filter, Keys expected) {
    const int pages = check_list(&Store::list, filter, expected);
    filter.newest_first = true;
    std::ranges::reverse(expected);
    return std::max(pages, check_list(&Store::list, filter, expected));
  }
};

}  // namespace

TEST_CASE_METHOD(LargeStore,
                 "a long list misses nothing, and takes one page if an index leads to its few items") {
  const Keys rare = keys_where(is_rare);
  const Keys rare_and_even{4000, size};
  const Keys common_and_even = keys_where([](std::int64_t key) { return key % 2 == 0 && !is_rare(key); });

  CHECK(check_handoffs({.state = State::failed}, {}) == 1);
  CHECK(check_handoffs({.resource_id = "rare"}, rare) == 1);
  CHECK(check_handoffs({.source_session_id = "rare", .gate = "even"}, rare_and_even) == 1);
  CHECK(check_handoffs({.state = State::consumed, .gate = "absent"}, {}) == 1);
  CHECK(check_handoffs({.resource_prefix = "ra"}, rare) == 5);
  CHECK(check_handoffs({.gate = "even", .limits = {.session_prefix = "ra"}}, rare_and_even) == 3);
  check_handoffs({.gate = "even", .resource_id = "common"}, common_and_even);
  check_handoffs({}, keys_where([](std::int64_t) { return true; }));

  CHECK(check_list(&Store::list_events, {.session_id = "rare"}, rare) == 1);
  CHECK(check_list(&Store::list_events, {.limits = {.resource_prefix = "ra"}}, rare) == 5);
  // Each event that is not the session's own leads to a handoff, which counts too.
  CHECK(check_list(&Store::list_events, {.limits = {.session_prefix = "ra"}}, rare) > 5);
  check_list(&Store::list_events, {.type = std::string(result_event_type), .session_id = "common"},
             keys_where(std::not_fn(is_rare)));

  CHECK(check_list(&Store::list_open_effects, {.effect = Effect::in_doubt}, rare) == 1);
  CHECK(check_list(&Store::list_open_effects, {.consumer = "even", .session_id = "rare"}, rare_and_even) ==
        1);
  CHECK(check_list(&Store::list_open_effects, {.limits = {.session_prefix = "ra"}}, rare) == 5);
  check_list(&Store::list_open_effects, {.effect = Effect::pending, .consumer = "even"}, common_and_even);

  CHECK(store.gather(&Store::list, {.resource_prefix = "ra", .limit = 3}) == Keys{1, 4000, 4001});
}

}  // namespace bailiff::test
