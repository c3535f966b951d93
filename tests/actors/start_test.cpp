// The manager reads a long queue behind its start.

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/support/stage.hpp"

namespace bailiff::test {
namespace {

constexpr std::int64_t huge = 9'000'000'000'000;

json::Value job(std::string_view name, std::int64_t priority, std::string_view worker_class = "reviewer") {
  return review(
      fmt::format(R"({{"resource_id": "{}", "target_worker_class": "{}", "policy": {{"priority": {}}}}})",
                  name, worker_class, priority));
}

Stage::Pending claim(Stage& stage, std::string_view worker_class = "reviewer") {
  return stage.begin("claim", json::Object{{"worker_class", worker_class}, {"worker_session_id", "judge"}});
}

/// Lets the store do one job at a time, until the call is answered. Returns how many that took.
std::size_t jobs_until(Stage& stage, const Stage::Pending& call) {
  std::size_t jobs = 0;
  for (stage.settle(); !*call; stage.settle()) {
    REQUIRE(++jobs < 1000);
    stage.hold_store_after(1);
  }
  return jobs;
}

void restart_slowly(Stage& stage) {
  stage.set_queue_page(1);
  stage.hold_store_after(1);
  stage.crash_and_restart();
}

}  // namespace

TEST_CASE("calls are answered while the queue is being read, and no claim is told wrongly that it is empty") {
  Stage stage(no_routes);
  for (int i = 0; i < 60; ++i) stage.submit(job(fmt::format("ch{}", i), 0));
  stage.submit(job("last", 0, "editor"));
  restart_slowly(stage);

  CHECK(jobs_until(stage, stage.begin("submit", job("new", 0))) < 10);
  const auto first = claim(stage);
  CHECK(jobs_until(stage, first) < 10);
  CHECK(at(first->value().body, "/attempts/0/resource_id") == "ch0");
  const auto last = claim(stage, "editor");
  const auto none = claim(stage, "unknown");
  CHECK(jobs_until(stage, last) > 30);
  CHECK(at(last->value().body, "/attempts/0/resource_id") == "last");
  jobs_until(stage, none);
  CHECK(at(none->value().body, "/attempts") == "[]");
}

TEST_CASE("priority and age decide, also for what is submitted while the queue is being read") {
  Stage stage(no_routes);
  stage.submit(job("lowest", -huge - 1));
  stage.submit(job("low", -huge));
  for (int i = 0; i < 20; ++i) stage.submit(job(fmt::format("other{}", i), i % 2 * huge, "editor"));
  stage.submit(job("old", 0));
  stage.submit(job("raised", 5));
  stage.submit(job("high", huge));
  for (int i = 20; i < 40; ++i) stage.submit(job(fmt::format("other{}", i), huge, "editor"));
  stage.submit(job("highest", huge + 1));
  restart_slowly(stage);
  jobs_until(stage, stage.begin("submit", job("new", 0)));

  std::string served;
  for (int i = 0; i < 7; ++i) {
    const auto call = claim(stage);
    jobs_until(stage, call);
    served += at(call->value().body, "/attempts/0/resource_id") + " ";
  }
  CHECK(served == "highest high raised old new low lowest ");
}

}  // namespace bailiff::test
