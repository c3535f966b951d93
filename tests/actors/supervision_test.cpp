#include <catch2/catch.hpp>

#include "tests/support/stage.hpp"

namespace bailiff::test {

TEST_CASE("a dead worker or lease actor costs one attempt, and no other handoff anything") {
  const std::string role = GENERATE("worker", "lease");
  Stage stage;
  const auto other = stage.submit(review(R"({"resource_id": "ch2"})"));
  const auto id = stage.submit();
  stage.kill_actor(role);
  stage.advance(2s);

  CHECK(stage.attempts(id) == "failed active");
  CHECK(at(stage.view(id), "/attempts/0/code") == "actor_died");
  CHECK_FALSE(stage.children()[1].running());
  CHECK(stage.attempts(other) == "active");
  CHECK(stage.is_sound());
}

TEST_CASE("when a long-lived actor dies, the root stops the children and rebuilds from the store") {
  const std::string role = GENERATE("manager", "persistence", "consumer", "feed", "expiry", "reclaim");
  Stage stage;
  const auto id = stage.submit(review(R"({"policy": {"max_attempts": 1}})"));
  const auto waiter = stage.begin("get_handoff", {{"handoff_id", id}, {"wait_ms", 60000}});
  stage.settle();
  stage.kill_actor(role);
  stage.advance(1s);

  CHECK(at(waiter->value().body, "/code") == "store_unavailable");
  CHECK_FALSE(stage.children()[0].running());
  CHECK(stage.attempts(id) == "released active");
  stage.answer(1, verdict("pass"));
  stage.settle();
  CHECK(at(stage.view(id), "/state") == "validated");
  CHECK(stage.is_sound());
}

TEST_CASE("a crash or a stop releases the running attempt at no cost to the job") {
  const bool crash = GENERATE(true, false);
  Stage stage;
  const auto id = stage.submit(review(R"({"policy": {"max_attempts": 1}})"));
  crash ? stage.crash_and_restart() : stage.stop_and_restart();
  CHECK(stage.attempts(id) == "released active");
  CHECK(at(stage.view(id), "/attempts/0/code") == (crash ? "restart" : "shutdown"));
  CHECK(stage.children()[0].packet().at("fingerprint") == stage.children()[1].packet().at("fingerprint"));
}

TEST_CASE("a patient stop keeps the answers that come in time, and starts nothing new") {
  Stage stage({route("only", 2)});
  const auto quick = stage.submit();
  const auto slow = stage.submit(review(R"({"resource_id": "ch2"})"));
  stage.submit(review(R"({"resource_id": "ch3"})"));
  stage.stop_and_restart(10s, [&] {
    stage.answer(0, verdict("reject"));
    stage.settle();
    CHECK(stage.children().size() == 2);
  });
  CHECK(stage.attempts(quick) == "valid");
  CHECK(stage.attempts(slow) == "released active");
}

TEST_CASE("an answer that is on its way to the actors when they are stopped is the result") {
  Stage stage;
  const auto id = stage.submit();
  const Processes::Done deliver = std::exchange(stage.children().at(0).done, nullptr);
  stage.stop_and_restart(0ms, [&] {
    deliver({.output = verdict("reject")});
    stage.settle();
  });
  CHECK(stage.attempts(id) == "valid");
}

TEST_CASE("a job that takes the process down each time does not run for ever") {
  Stage stage;
  const auto id = stage.submit();
  for (int crashes = 0; crashes < 101; ++crashes) stage.crash_and_restart();
  CHECK(at(stage.view(id), "/state") == "failed");
  CHECK(stage.children().size() == 100);
}

TEST_CASE("a reject whose commit had an unknown outcome is found in the store, not asked again") {
  Stage stage;
  const auto id = stage.submit();
  stage.set_disk(DiskFault::outcome_unknown);
  stage.answer(0, verdict("reject"));
  stage.advance(10min);
  CHECK(at(stage.view(id), "/result/verdict") == "reject");
  CHECK(stage.children().size() == 1);
}

TEST_CASE("a full disk refuses writes, holds an answer in hand, starts no call, and recovers by itself") {
  Stage stage({route("only", 2)});
  const auto answered = stage.submit();
  const auto delayed = stage.submit(review(R"({"resource_id": "ch2", "policy": {"delay_ms": 5000}})"));
  stage.set_disk(DiskFault::full);
  stage.answer(0, verdict("reject"));
  stage.advance(10min);

  CHECK(stage.call("submit", review(R"({"resource_id": "ch3"})")).status == 503);
  CHECK(stage.attempts(answered) == "active");
  CHECK(stage.children().size() == 1);

  stage.set_disk(DiskFault::none);
  stage.advance(2s);
  CHECK(stage.attempts(answered) == "valid");
  CHECK(stage.attempts(delayed) == "active");
  CHECK(stage.is_sound());
}

TEST_CASE("no reply comes before its commit, and what arrives during one commit shares the next") {
  Stage stage(no_routes);
  stage.hold_store(true);
  std::vector<Stage::Pending> submits;
  for (int i = 0; i < 21; ++i) {
    submits.push_back(stage.begin("submit", review(R"({"resource_id": "ch)" + std::to_string(i) + "\"}")));
    stage.settle();
  }
  for (const auto& submit : submits) CHECK_FALSE(submit->has_value());

  stage.hold_store(false);
  stage.settle();
  for (const auto& submit : submits) CHECK(submit->value().status == 201);
  CHECK(stage.batches() == std::vector<std::size_t>{1, 20});
}

}  // namespace bailiff::test
