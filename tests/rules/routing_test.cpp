#include <catch2/catch.hpp>

#include "rules/attempts/lease.hpp"
#include "rules/routing/dispatcher.hpp"
#include "rules/routing/waiting.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

Handoff queued(HandoffKey key, std::string_view changes = "{}") {
  Handoff handoff = submission_of(review(changes)).handoff;
  handoff.key = key;
  return handoff;
}

Handoff after_failing_on(const Handoff& handoff, const Route& tried, std::uint64_t jitter = 0) {
  return rules::end_attempt(rules::claim(handoff, rules::attempt_over(tried, handoff, {}), {}).after, {},
                            {.jitter = jitter})
      .after;
}

}  // namespace

TEST_CASE("untried routes come first, in order and with no backoff") {
  const rules::Routes routes = rules::at_rest({route("a"), route("b")});
  Handoff handoff = queued(1);
  std::string story;
  while (handoff.state == State::queued) {
    const Route& next =
        routes.at(rules::choose_route(rules::needs_of(handoff, routes), routes).value()).route;
    story += std::to_string(rules::rest_left(handoff, rules::needs_of(handoff, routes), routes, {}).count()) +
             next.name + " ";
    handoff = after_failing_on(handoff, next);
  }
  CHECK(story == "0a 0b 2000a 4000b 8000a ");
  CHECK(handoff.state == State::failed);
}

TEST_CASE("backoff is jittered down to a half, and never passes five minutes") {
  CHECK(after_failing_on(queued(1), route("a"), 500).rest == 500ms);
  CHECK(after_failing_on(queued(1), route("a"), 501).rest == 1000ms);
  CHECK(after_failing_on(queued(1, R"({"policy": {"backoff_ms": 0}})"), route("a"), 7).rest == 0ms);
  Handoff handoff = queued(1, R"({"policy": {"max_attempts": 100}})");
  for (int i = 0; i < 80; ++i) handoff = after_failing_on(handoff, route("a"));
  CHECK(handoff.rest == 5min);
}

TEST_CASE("a busy route is waited for, and a paused one is skipped") {
  rules::Dispatcher dispatcher({route("cheap", 1), route("dear", 1)});
  dispatcher.enqueue(queued(1), true, {});
  dispatcher.enqueue(queued(2), true, {});
  CHECK(dispatcher.next_turn({}).value().route == 0);
  CHECK_FALSE(dispatcher.next_turn({}));
  dispatcher.learn(0, 1, Trouble{"It is broken."}, {});
  CHECK(dispatcher.next_turn({}).value().route == 1);
  CHECK(dispatcher.next_deadline() == Instant(30s));
}

TEST_CASE("the queue serves higher priority first and then the oldest, past those that cannot run") {
  Route chinese = route("chinese", 10);
  chinese.capabilities = {"zh"};
  rules::Dispatcher dispatcher({chinese});
  dispatcher.enqueue(queued(1, R"({"policy": {"priority": 9, "capabilities": ["fr"]}})"), true, {});
  dispatcher.enqueue(queued(2, R"({"policy": {"capabilities": ["zh"]}})"), true, {});
  dispatcher.enqueue(queued(3), true, {});
  dispatcher.enqueue(queued(4, R"({"policy": {"priority": 1}})"), true, {});
  Handoff delayed = queued(5, R"({"policy": {"priority": 5}})");
  delayed.rest = 1s;
  dispatcher.enqueue(delayed, true, {});

  std::vector<HandoffKey> served;
  for (const Instant now : {Instant(999ms), Instant(1s)}) {
    while (const auto turn = dispatcher.next_turn(now)) served.push_back(turn->key);
  }
  CHECK(served == std::vector<HandoffKey>{4, 2, 3, 5});
}

TEST_CASE("work that nothing can carry says so, as a job or as plain work") {
  const rules::Routes routes{{route("a")}};
  const auto job =
      rules::why_waiting(queued(1, R"({"policy": {"capabilities": ["zh"]}})"), {routes, {}, {}}).value();
  CHECK(job.status == WaitStatus::semantic_pending);
  CHECK(job.cause == WaitCause::execution_unavailable);
  CHECK(contains(job.reason, "capabilities zh"));
  CHECK(rules::why_waiting(queued(1, R"({"job": null})"), {{}, {}, {}}).value().status ==
        WaitStatus::awaiting_external);
}

TEST_CASE(
    "the deadline is never before the first lease ends, and grace needs a sign of life to be given again") {
  rules::Term term = rules::begin_term(10s, 1s, Instant(0s));
  CHECK(rules::renewed(term, Instant(9s)).expires_at == Instant(10s));

  term = rules::after_stall(rules::begin_term(10s, 1h, Instant(0s)), 100s, Instant(100s));
  CHECK(term.expires_at == Instant(110s));
  CHECK(rules::after_stall(term, 100s, Instant(200s)).expires_at == Instant(110s));
  CHECK(rules::after_stall(rules::renewed(term, Instant(105s)), 95s, Instant(200s)).expires_at ==
        Instant(210s));
  CHECK(rules::after_stall(rules::begin_term(1h, 2h, Instant(0s)), 100s, Instant(100s)).expires_at ==
        Instant(1h));
}

}  // namespace bailiff::test
