#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "rules/routing/dispatcher.hpp"
#include "rules/spend/spend.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

void enqueue(rules::Dispatcher& dispatcher, HandoffKey key, std::int64_t question_bytes = 100) {
  Handoff handoff = submission_of(review()).handoff;
  handoff.key = key;
  handoff.question_bytes = question_bytes;
  dispatcher.enqueue(handoff, true, {});
}

using Keys = std::vector<HandoffKey>;

Keys started(rules::Dispatcher& dispatcher, Millis now = 0ms) {
  Keys keys;
  while (const auto turn = dispatcher.next_turn(Instant(now))) keys.push_back(turn->key);
  return keys;
}

TEST_CASE("only a probe's success opens a paused route, and only once the pause is over") {
  rules::Dispatcher dispatcher({route("model", 8)});
  for (const HandoffKey key : {1, 2}) enqueue(dispatcher, key);
  REQUIRE(started(dispatcher) == Keys{1, 2});
  dispatcher.learn(0, 1, Trouble{"Slow down.", 38s, 8}, Instant(0s));
  dispatcher.learn(0, 2, std::nullopt, Instant(1s));
  for (const HandoffKey key : {3, 4, 5, 6}) enqueue(dispatcher, key);

  CHECK(started(dispatcher, 37999ms).empty());
  CHECK(started(dispatcher, 38s) == Keys{3});
  dispatcher.free_slot(0, 3);
  CHECK(started(dispatcher, 38s) == Keys{4});
  dispatcher.learn(0, 4, std::nullopt, Instant(39s));
  CHECK(started(dispatcher, 39s) == Keys{5, 6});
}

TEST_CASE("pauses double while probes fail, until the route needs mending") {
  rules::RouteStatus status{route("model")};
  std::string story;
  for (Instant now; story.size() < 30; now = status.pause.value().until) {
    status.catch_up(now);
    status.begin_call(1, now);
    status.learn(1, Trouble{"No answer.", 0ms, 2}, now);
    story += fmt::format("{}{} ", (status.pause->until - now) / 1s, status.pause->needs_mending ? "!" : "");
  }
  CHECK(story == "1 2 4! 8! 16! 32! 64! 128! 256! ");
}

TEST_CASE("no minute has more calls than a route's limit, and none spills over") {
  Route limited = route("limited", 8);
  limited.requests_per_minute = 2;
  rules::Dispatcher dispatcher({limited, route("spare")});
  enqueue(dispatcher, 1);
  CHECK(started(dispatcher) == Keys{1});
  for (const HandoffKey key : {2, 3, 4}) enqueue(dispatcher, key);

  CHECK(started(dispatcher, 20s) == Keys{2});
  CHECK(dispatcher.next_deadline() == Instant(60s));
  CHECK(started(dispatcher, 60s) == Keys{3});
  CHECK(started(dispatcher, 79999ms).empty());
  CHECK(started(dispatcher, 80s) == Keys{4});
}

TEST_CASE("a turn that is given back uses nothing of the minute") {
  Route limited = route("limited");
  limited.requests_per_minute = 1;
  rules::Dispatcher dispatcher({limited});
  for (const HandoffKey key : {1, 2, 3}) enqueue(dispatcher, key);

  dispatcher.give_back(dispatcher.next_turn({}).value());
  CHECK(started(dispatcher) == Keys{2});
}

TEST_CASE("a paused route is probed with the question that has met the least trouble") {
  rules::Dispatcher dispatcher({route("model", 1)});
  Handoff blocked = submission_of(review()).handoff;
  blocked.key = 1;
  blocked.attempts.push_back({.number = 1, .status = AttemptStatus::released});
  dispatcher.enqueue(blocked, true, {});
  enqueue(dispatcher, 2);
  dispatcher.learn(0, 1, Trouble{"Forbidden.", 0ms, 2}, {});

  CHECK(started(dispatcher, 1s) == Keys{2});
}

TEST_CASE("errors pause a route only once three questions in a row have met them") {
  rules::RouteStatus status{route("model")};
  const Trouble error{"It broke.", 0ms, 5, true};
  for (const HandoffKey key : {1, 1, 1, 2}) CHECK_FALSE(status.learn(key, error, {}));
  status.learn(3, std::nullopt, {});
  for (const HandoffKey key : {4, 5}) CHECK_FALSE(status.learn(key, error, {}));

  CHECK(status.learn(6, error, {}));
}

TEST_CASE("the first call with an opening goes alone, until its provider has read it") {
  Route model = route("model", 8);
  model.kind = RouteKind::anthropic;
  model.batch = GENERATE(false, true);
  rules::Dispatcher dispatcher({model});
  for (const HandoffKey key : {1, 2, 3, 4, 5}) {
    Handoff handoff = submission_of(review()).handoff;
    handoff.key = key;
    handoff.outline = {.opening_bytes = 10, .opening = key == 2 ? 8 : 7};
    dispatcher.enqueue(handoff, true, {});
  }
  CHECK(started(dispatcher) == (model.batch ? Keys{1, 2, 3, 4, 5} : Keys{1, 2}));
  if (model.batch) return;

  dispatcher.free_slot(0, 1);
  CHECK(started(dispatcher) == Keys{3});
  dispatcher.experience(0).end_call(3, Instant());
  CHECK(started(dispatcher) == Keys{4, 5});
}

TEST_CASE("under a cap the first in line keeps its place, unless it can never fit") {
  Route model = route("model", 8);
  model.kind = RouteKind::openai;
  // So low that no cap can lower it.
  model.max_output_tokens = 100;
  const std::int64_t small = rules::booking_for(model, {100}).worst.tokens;
  rules::Dispatcher dispatcher({model});
  Account account{.budget = {.id = "draft", .cap = {.tokens = 3 * small}},
                  .charged = {0, 2 * small},
                  .held = {0, 2 * small}};
  dispatcher.treasury().update(account);
  enqueue(dispatcher, 1, 200);
  for (const HandoffKey key : {2, 3}) enqueue(dispatcher, key);
  CHECK(started(dispatcher).empty());

  account.held = {};
  dispatcher.treasury().update(account);
  CHECK(started(dispatcher) == Keys{2});
  CHECK(dispatcher.is_over_budget(1));
  CHECK_FALSE(dispatcher.is_over_budget(3));
}

TEST_CASE("a call costs its usage rounded up, nothing if it was turned away, and otherwise the most") {
  const Cost cost{"draft", Price{150'000, 600'000, 10}, {5000, 9000}};
  const json::Value usage{{"input_tokens", 1001}, {"output_tokens", 10}};

  CHECK(rules::settled(cost, Answer{.usage = usage}).charged() == Amount{151 + 6 + 10, 1011});
  CHECK(rules::settled(cost, Failure{.usage = usage}).charged() == Amount{167, 1011});
  CHECK(rules::settled(cost, Failure{.is_free = true}).charged() == Amount{});
  CHECK(rules::settled(cost, Answer{}).charged() == cost.reserved);
  CHECK(rules::settled(cost, Failure{}).charged() == cost.reserved);
}

}  // namespace
}  // namespace bailiff::test
