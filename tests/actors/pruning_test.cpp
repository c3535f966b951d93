#include <catch2/catch.hpp>

#include "json/write.hpp"
#include "tests/support/stage.hpp"

namespace bailiff::test {
namespace {

/// The counts of the handoffs' page.
json::Value prune(Stage& stage, Millis age) {
  return stage.call("prune", json::Object{{"older_than_ms", age.count()}}).body;
}

json::Value forget(Stage& stage, const std::string& id) {
  return stage.call("forget", json::Object{{"resource_id", stage.view(id).at("resource_id")}}).body;
}

std::string answered(Stage& stage, const std::string& word) {
  std::string id = stage.submit();
  stage.answer(0, verdict(word));
  stage.settle();
  return id;
}

api::Response consume(Stage& stage, const std::string& id, const std::string& consumer) {
  return stage.call("consume", {{"handoff_id", id}, {"consumer", consumer}});
}

}  // namespace

TEST_CASE("a handoff's age is counted from the last that happened to it") {
  Stage stage;
  const auto id = answered(stage, "pass");
  stage.advance(2h);
  CHECK(prune(stage, 1h).at("kept") == 1);
  REQUIRE(consume(stage, id, "editor").ok());
  stage.advance(59min);
  CHECK(prune(stage, 1h).at("handoffs") == 0);
  CHECK(stage.view(id).at("pruned_at").is_null());

  stage.advance(1min);
  CHECK(prune(stage, 1h).at("handoffs") == 1);
  CHECK(stage.view(id).at("question").is_null());
  CHECK(prune(stage, 0h).at("handoffs") == 0);
  CHECK(stage.is_sound());
}

TEST_CASE("a pruned result is not asked again, not applied twice, and not given to a new consumer") {
  Stage stage;
  const auto id = answered(stage, "reject");
  const json::Value first = consume(stage, id, "editor").body;
  REQUIRE(prune(stage, 0h).at("handoffs") == 1);
  stage.crash_and_restart();

  CHECK(stage.submit() == id);
  CHECK(stage.children().size() == 1);
  const json::Value again = consume(stage, id, "editor").body;
  CHECK(again.at("status") == "already_consumed");
  CHECK(again.at("receipt_id") == first.at("receipt_id"));
  CHECK(at(again, "/result/verdict") == "reject");
  CHECK(consume(stage, id, "printer").body.at("code") == "pruned");
  CHECK(stage.is_sound());
}

TEST_CASE("forgetting stops a running call, and what the call says afterwards is not kept") {
  Stage stage;
  const auto id = stage.submit();
  stage.children()[0].output = "Mira knows too much";
  const json::Value counts = forget(stage, id);
  stage.advance(1min);

  CHECK(counts.at("cancelled") == 1);
  CHECK(counts.at("handoffs") == 1);
  CHECK(stage.children()[0].stop.stop_requested());
  CHECK(stage.attempts(id) == "cancelled");
  CHECK_FALSE(contains(json::write(stage.view(id)), "Mira"));
  CHECK(stage.call("retry", json::Object{{"handoff_id", id}}).body.at("code") == "pruned");
  CHECK(stage.is_sound());
}

TEST_CASE("an owed result is kept by prune, and once forgotten it waits for a person and not for a call") {
  Stage stage({route("r")}, Dispatch::all,
              {{.name = "repair", .polarities = {"negative"}, .idempotent = true, .command = {"repair"}}});
  const auto id = answered(stage, "reject");
  stage.end_child(1, {.status = 1});
  stage.settle();
  CHECK(prune(stage, 0h).at("kept") == 1);
  CHECK(forget(stage, id).at("open_effects") == 1);
  stage.advance(1h);

  CHECK(stage.children().size() == 2);
  CHECK(at(stage.view(id), "/receipts/0/effect") == "in_doubt");
  const std::string receipt = at(stage.view(id), "/receipts/0/receipt_id");
  CHECK(stage.call("settle_effect", {{"receipt_id", receipt}, {"applied", false}}).body.at("effect") ==
        "done");
  stage.advance(1h);
  CHECK(stage.children().size() == 2);
  CHECK(stage.is_sound());
}

TEST_CASE("a prune that cannot be committed erases nothing, and says so") {
  Stage stage;
  const auto id = answered(stage, "pass");
  REQUIRE(consume(stage, id, "editor").ok());
  stage.set_disk(DiskFault::full);
  CHECK(prune(stage, 0h).at("code") == "store_unavailable");
  stage.set_disk(DiskFault::none);
  CHECK(at(stage.view(id), "/result/output/verdict") == "pass");
  CHECK(prune(stage, 0h).at("handoffs") == 1);
}

}  // namespace bailiff::test
