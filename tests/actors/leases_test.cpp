#include <catch2/catch.hpp>

#include "tests/support/stage.hpp"

namespace bailiff::test {

TEST_CASE("a slow call outlives its lease by sending heartbeats") {
  const std::string lease = GENERATE("3000", "120000");
  Stage stage;
  const auto id = stage.submit(review(R"({"policy": {"lease_ms": )" + lease + "}}"));
  const auto commits = stage.batches().size();
  const auto first_expiry = at(stage.view(id), "/attempts/0/expires_at");

  stage.advance(5min);
  CHECK(at(stage.view(id), "/attempts/0/expires_at") > first_expiry);
  CHECK((stage.batches().size() == commits) ==
        (lease == "3000"));  // Only a long lease's renewals are stored.
  stage.answer(0, verdict("pass"));
  stage.settle();
  CHECK(stage.attempts(id) == "valid");
  CHECK(stage.is_sound());
}

TEST_CASE("a call that hangs for ever meets the deadline, and its cut-off reject flags the next pass") {
  Stage stage({route("first"), route("second")});
  const auto id = stage.submit(review(R"({"policy": {"lease_ms": 1000, "attempt_timeout_ms": 10000}})"));
  stage.children()[0].output = R"({"verdict": "reject", "reason": "The)";

  stage.advance(9999ms);
  CHECK(stage.attempts(id) == "active");
  stage.advance(1ms);
  CHECK(stage.attempts(id) == "expired active");
  CHECK_FALSE(stage.children()[0].running());
  CHECK(stage.children()[1].route() == "second");
  CHECK(at(stage.view(id), "/result") == "null");

  stage.answer(1, verdict("pass"));
  stage.settle();
  CHECK(at(stage.view(id), "/attempts/0/late_answer/polarity") == "negative");
  CHECK(at(stage.view(id), "/flags") == R"(["discarded_negative"])");
  CHECK(stage.is_sound());
}

TEST_CASE("no attempt follows one whose call has yet to say what it had") {
  Stage stage({route("first"), route("second")});
  const auto id = stage.submit(review(R"({"policy": {"lease_ms": 1000, "attempt_timeout_ms": 1000}})"));
  stage.children()[0].stop = {};  // It ignores the request to stop, for a while.
  stage.advance(3s);
  CHECK(stage.attempts(id) == "expired");
  stage.end_child(0, {.end = ProcessEnd::stopped, .output = verdict("reject")});
  stage.settle();
  CHECK(stage.attempts(id) == "expired active");
  CHECK(at(stage.view(id), "/attempts/0/late_answer/polarity") == "negative");
}

TEST_CASE("the lease of a silent worker expires, and frees its slot") {
  Stage stage({route("only", 1)});
  const auto silent = stage.submit();
  stage.freeze_actor("worker");
  const auto next = stage.submit(review(R"({"resource_id": "ch2"})"));
  CHECK(at(stage.view(next), "/waiting/cause") == "route_busy");

  stage.advance(60s);
  CHECK(at(stage.view(silent), "/attempts/0/code") == "lease_expired");
  CHECK(at(stage.view(silent), "/attempts/0/failure") == "execution_failed");
  CHECK(at(stage.view(silent), "/waiting/status") == "backoff");
  CHECK(stage.attempts(next) == "active");
}

TEST_CASE("setting the wall clock changes no running lease") {
  Stage stage;
  const auto id = stage.submit();
  stage.freeze_actor("worker");
  stage.set_wall_clock_by(GENERATE(Millis(1h), Millis(-1h)));
  stage.advance(59s);
  CHECK(stage.attempts(id) == "active");
  stage.advance(1s);
  CHECK(stage.attempts(id) == "expired");
}

TEST_CASE("a sleep of eight hours uses up no attempt") {
  Stage stage;
  const auto id = stage.submit();
  stage.stall(8h);
  stage.advance(10min);
  stage.answer(0, verdict("reject"));
  stage.settle();
  CHECK(stage.attempts(id) == "valid");
}

TEST_CASE("a worker that is silent after a sleep is released, not counted") {
  Stage stage;
  const auto id = stage.submit(review(R"({"policy": {"max_attempts": 1}})"));
  stage.freeze_actor("worker");
  stage.stall(8h);
  stage.advance(59s);
  CHECK(stage.attempts(id) == "active");
  stage.advance(1s);
  CHECK(stage.attempts(id) == "released");
  CHECK(at(stage.view(id), "/state") == "queued");
}

TEST_CASE("a backoff survives a restart, and an earlier clock does not lengthen it") {
  Stage stage;
  const auto id = stage.submit(review(R"({"policy": {"backoff_ms": 10000}})"));
  stage.end_child(0, {.status = 1});
  stage.settle();
  stage.set_wall_clock_by(-1h);
  stage.crash_and_restart();
  stage.advance(4999ms);
  CHECK(stage.attempts(id) == "failed");
  stage.advance(5001ms);
  CHECK(stage.attempts(id) == "failed active");
}

TEST_CASE("an answer that came first holds off a cancel, even while its commit is slow") {
  Stage stage;
  const auto id = stage.submit();
  stage.hold_store(true);
  const auto cancel = stage.begin("cancel", json::Object{{"handoff_id", id}});
  stage.answer(0, verdict("reject"));
  stage.advance(2h);
  stage.hold_store(false);
  stage.settle();

  CHECK(at(cancel->value().body, "/code") == "wrong_state");
  CHECK(stage.attempts(id) == "valid");
  CHECK(at(stage.view(id), "/result/verdict") == "reject");
}

TEST_CASE("a cancel ends the attempt and its child, and a retry starts afresh") {
  Stage stage;
  const auto id = stage.submit();
  CHECK(at(stage.call("retry", json::Object{{"handoff_id", id}}).body, "/code") == "wrong_state");
  CHECK(at(stage.call("cancel", json::Object{{"handoff_id", id}}).body, "/state") == "cancelled");
  CHECK_FALSE(stage.children()[0].running());
  stage.advance(1h);
  CHECK(stage.attempts(id) == "cancelled");

  CHECK(stage.call("retry", json::Object{{"handoff_id", id}}).ok());
  CHECK(stage.attempts(id) == "cancelled active");
  CHECK(stage.is_sound());
}

TEST_CASE("an asker who comes during an attempt does not cost it its answer") {
  Stage stage;
  const auto id = stage.submit();
  CHECK(stage.submit(review(R"({"source_session_id": "another"})")) == id);
  stage.answer(0, verdict("reject"));
  stage.settle();
  CHECK(stage.attempts(id) == "valid");
  CHECK(at(stage.view(id), "/askers/1/session_id") == "another");
  CHECK(stage.is_sound());
}

TEST_CASE("a route that cannot start is skipped, costs no attempt, and is tried again later") {
  Stage stage({route("missing"), route("second")});
  const auto id = stage.submit(review(R"({"policy": {"max_attempts": 1}})"));
  stage.end_child(0, {.end = ProcessEnd::not_started, .status = ENOENT});
  stage.settle();
  CHECK(stage.attempts(id) == "released active");
  stage.submit(review(R"({"resource_id": "ch2"})"));
  CHECK(stage.children().back().route() == "second");

  stage.advance(30s);
  stage.submit(review(R"({"resource_id": "ch3"})"));
  CHECK(stage.children().back().route() == "missing");
}

}  // namespace bailiff::test
