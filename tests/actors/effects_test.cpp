#include <catch2/catch.hpp>

#include "tests/support/stage.hpp"

namespace bailiff::test {
namespace {

Consumer repair(bool idempotent) {
  return {.name = "repair", .polarities = {"negative"}, .idempotent = idempotent, .command = {"repair"}};
}

/// Child 0 is the reviewer, and child 1 the consumer's first call.
std::string rejected(Stage& stage) {
  std::string id = stage.submit();
  stage.answer(0, verdict("reject"));
  stage.settle();
  return id;
}

void post(Stage& stage, const std::string& key) {
  stage.call("post_event", {{"type", "resume_request"}, {"idempotency_key", key}, {"payload", key}});
}

}  // namespace

TEST_CASE("an idempotent consumer is called with one key until it succeeds, across a crash") {
  Stage stage({route("r")}, Dispatch::all, {repair(true)});
  const auto id = rejected(stage);
  stage.end_child(1, {.status = 1});
  stage.advance(1s);
  stage.crash_and_restart();
  CHECK(at(stage.view(id), "/receipts/0/effect") == "pending");
  stage.answer(3, "");
  stage.advance(1h);

  REQUIRE(stage.children().size() == 4);
  for (std::size_t call = 1; call < 4; ++call)
    CHECK(at(stage.children()[call].packet(), "/receipt_id") == at(stage.view(id), "/receipts/0/receipt_id"));
  CHECK(at(stage.children()[3].packet(), "/result/output/verdict") == "reject");
  CHECK(at(stage.view(id), "/receipts/0/effect") == "done");
  CHECK(stage.is_sound());
}

TEST_CASE("any other consumer is called once, and is then in doubt until a person settles it") {
  Stage stage({route("r")}, Dispatch::all, {repair(false)});
  const auto id = rejected(stage);
  GENERATE(true, false) ? stage.crash_and_restart() : stage.end_child(1, {.status = 1});
  stage.advance(1h);
  CHECK(stage.children().size() == 2);
  CHECK(at(stage.call("list_effects", json::Object{{"effect", "in_doubt"}}).body, "/effects/0/handoff_id") ==
        id);

  const std::string receipt = at(stage.view(id), "/receipts/0/receipt_id");
  CHECK(stage.call("ack", json::Object{{"receipt_id", receipt}}).status == 409);
  const bool applied = GENERATE(true, false);
  CHECK(stage.call("settle_effect", {{"receipt_id", receipt}, {"applied", applied}}).ok());
  stage.advance(1s);
  CHECK(stage.children().size() == (applied ? 2 : 3));
  CHECK(stage.is_sound());
}

TEST_CASE("a call that provably never began is made again, and none begins before its start is on disk") {
  Stage stage({route("r")}, Dispatch::all, {repair(false)});
  const auto id = rejected(stage);
  stage.end_child(1, {.end = ProcessEnd::not_started, .status = ENOENT});
  stage.settle();
  stage.set_disk(DiskFault::full);
  stage.advance(10min);
  CHECK(stage.children().size() == 2);

  stage.set_disk(DiskFault::none);
  stage.advance(30s);
  stage.answer(2, "");
  stage.settle();
  CHECK(at(stage.view(id), "/receipts/0/effect") == "done");
}

TEST_CASE("one delivery that is always refused holds up no other, and is retried ever more slowly") {
  Stage stage(no_routes, Dispatch::all,
              {{.name = "wake", .events = {"resume_request"}, .idempotent = true, .command = {"wake"}}});
  post(stage, "poison");
  for (int second = 0; second < 600; ++second) {
    if (stage.children().back().running()) stage.end_child(stage.children().size() - 1, {.status = 1});
    stage.advance(1s);
  }
  CHECK(stage.children().size() > 15);
  CHECK(stage.children().size() < 30);

  if (stage.children().back().running()) stage.end_child(stage.children().size() - 1, {.status = 1});
  post(stage, "sound");
  CHECK(at(stage.children().back().packet(), "/event/payload") == "sound");
}

TEST_CASE("a checkpoint commits with its receipt, or neither does") {
  Stage stage;
  const auto id = rejected(stage);
  const auto consume = [&](const std::string& consumer) {
    const json::Object checkpoint{{"session_id", "draft"}, {"expected_version", 0}, {"state", 1}};
    return stage.begin("consume", {{"handoff_id", id}, {"consumer", consumer}, {"checkpoint", checkpoint}});
  };
  const auto winner = consume("a");
  const auto loser = consume("b");
  stage.settle();
  CHECK(at(winner->value().body, "/status") == "consumed");
  CHECK(at(loser->value().body, "/code") == "version_conflict");
  CHECK(stage.view(id).at("receipts").as_array().size() == 1);

  const auto repeat = consume("a");
  const json::Value session = stage.call("get_session", {{"session_id", "draft"}, {"consumer", "b"}}).body;
  CHECK(at(repeat->value().body, "/status") == "already_consumed");
  CHECK(at(session, "/version") == "1");
  CHECK(at(session, "/unconsumed/0/handoff_id") == id);
  CHECK(stage.is_sound());
}

TEST_CASE("a long poll for events wakes for its own type alone") {
  Stage stage;
  const auto poll = stage.begin("list_events", {{"type", "semantic_result"}, {"wait_ms", 60000}});
  post(stage, "other");
  CHECK_FALSE(poll->has_value());
  const auto id = rejected(stage);
  CHECK(at(poll->value().body, "/events/0/payload/handoff_id") == id);

  const json::Value by_event =
      stage
          .call("consume_event",
                {{"event_id", at(poll->value().body, "/events/0/event_id")}, {"consumer", "c"}})
          .body;
  const json::Value by_handoff = stage.call("consume", {{"handoff_id", id}, {"consumer", "c"}}).body;
  CHECK(at(by_handoff, "/status") == "already_consumed");
  CHECK(at(by_handoff, "/receipt_id") == at(by_event, "/receipt_id"));
}

}  // namespace bailiff::test
