// The races of a panel, which only a test that chooses each step can be sure to meet.

#include <catch2/catch.hpp>

#include "tests/support/stage.hpp"

namespace bailiff::test {
namespace {

json::Value two_reviewers(std::string_view more = "") {
  return review(std::string(R"({"panel": {"seats": ["reviewer", "reviewer"])").append(more).append("}}"));
}

std::string seats_of(Stage& stage, const std::string& id) {
  const json::Value view = stage.view(id);
  std::string states;
  for (const json::Value& seat : json::elements(json::member(json::member(view, "panel"), "seats")))
    states += at(seat, "/state") + " ";
  return states;
}

}  // namespace

TEST_CASE("two seats that reach for one route at once make one call on it") {
  Stage stage({route("first"), route("second")});
  stage.submit(two_reviewers());
  REQUIRE(stage.children().size() == 2);
  CHECK(stage.children()[0].route() != stage.children()[1].route());
}

TEST_CASE("two votes that arrive in one sync open one tie-break") {
  Stage stage({route("first"), route("second"), route("third")});
  const std::string id = stage.submit(two_reviewers(R"(, "tie_break": "reviewer")"));
  stage.hold_store(true);
  stage.answer(0, verdict("pass"));
  stage.answer(1, verdict("reject"));
  stage.settle();
  stage.hold_store(false);
  stage.settle();
  REQUIRE(stage.children().size() == 3);
  CHECK(stage.children()[2].route() == "third");
  stage.answer(2, verdict("pass"));
  stage.settle();
  CHECK(at(stage.view(id), "/result/verdict") == "pass");
  CHECK(seats_of(stage, id) == "consumed consumed consumed ");
  CHECK(stage.is_sound());
}

TEST_CASE("the tie-break's only route is kept for it") {
  Route strong = route("strong");
  strong.classes.emplace_back("judge");
  Stage stage({strong, route("second"), route("third")});
  stage.submit(two_reviewers(R"(, "tie_break": "judge")"));
  stage.answer(0, verdict("pass"));
  stage.answer(1, verdict("reject"));
  stage.settle();
  REQUIRE(stage.children().size() == 3);
  CHECK(stage.children()[2].route() == "strong");
}

TEST_CASE("a deciding vote is held through a full disk, and then counted") {
  Stage stage({route("first"), route("second")});
  const std::string id = stage.submit(two_reviewers());
  stage.answer(0, verdict("pass"));
  stage.settle();
  stage.set_disk(DiskFault::full);
  stage.answer(1, verdict("reject"));
  stage.advance(5s);
  CHECK(at(stage.view(id), "/state") == "queued");
  stage.set_disk(DiskFault::none);
  stage.advance(5s);
  CHECK(at(stage.view(id), "/result/verdict") == "reject");
  CHECK(stage.children().size() == 2);
}

TEST_CASE("cancelling a panel stops its seats' calls, and a retry revives only those that have not voted") {
  Stage stage({route("first"), route("second")});
  const std::string id = stage.submit(two_reviewers());
  stage.answer(0, verdict("pass"));
  stage.settle();
  REQUIRE(stage.call("cancel", {{"handoff_id", id}}).ok());
  CHECK(stage.children()[1].stop.stop_requested());
  REQUIRE(stage.call("retry", {{"handoff_id", id}}).ok());
  REQUIRE(stage.children().size() == 3);
  CHECK(stage.children()[2].route() == stage.children()[1].route());
  CHECK(stage.is_sound());
}

}  // namespace bailiff::test
