#include "sim/checks/checks.hpp"

#include <catch2/catch.hpp>

#include "json/yaml.hpp"
#include "sim/plan/shrink.hpp"
#include "sim/simulation.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

using sim::Promise;

sim::Scenario scenario(std::string_view yaml) {
  return *sim::scenario_from(json::parse_yaml(yaml)->at(0).value);
}

/// A slow worker's reject comes too late, and its successor's pass is flagged.
sim::Run sound_run() {
  return sim::simulate(scenario(R"(
policy: {lease_ms: 5000}
handoffs: [{name: ch1, private: true}]
workers:
  - {name: slow, takes_ms: 9000, heartbeat_ms: 0, verdict: reject}
  - {name: steady, starts_ms: 500, verdict: pass}
)"));
}

sim::CallRecord& call_of(sim::Run& run, std::string_view caller, std::string_view operation) {
  const auto found = std::ranges::find_if(run.history.calls, [&](const sim::CallRecord& call) {
    return call.caller == caller && call.operation == operation;
  });
  REQUIRE(found != run.history.calls.end());
  return *found;
}

bool breaks(const sim::Run& run, Promise promise) {
  return std::ranges::count(judge(sim::Observations(run.history, run.stored)), promise,
                            &sim::Violation::promise) > 0;
}

}  // namespace

TEST_CASE("each checker finds its promise broken in a history that was tampered with", "[sim]") {
  sim::Run run = sound_run();
  REQUIRE(run.violations.empty());
  json::Value& handoff = run.stored.handoffs.at(0);

  SECTION("a handoff is lost") {
    run.stored.handoffs.clear();
    CHECK(breaks(run, Promise::durability));
  }
  SECTION("one attempt goes to two workers") {
    call_of(run, "steady", "claim").reply = call_of(run, "slow", "claim").reply;
    CHECK(breaks(run, Promise::one_owner));
  }
  SECTION("the stale owner is told that its answer counts") {
    call_of(run, "slow", "complete").status = 200;
    CHECK(breaks(run, Promise::fencing));
  }
  SECTION("the question changes") {
    handoff.at_pointer("/question/rubric") = "Be kind.";
    CHECK(breaks(run, Promise::frozen_question));
  }
  SECTION("the result answers another fingerprint") {
    call_of(run, "steady", "complete").request.at("fingerprint") = "sha256:0";
    CHECK(breaks(run, Promise::validity));
  }
  SECTION("an attempt follows the result") {
    run.stored.journal.emplace_back(
        json::Object{{"subject", handoff.at("handoff_id")}, {"action", "claimed"}});
    CHECK(breaks(run, Promise::finality));
  }
  SECTION("the late reject leaves no flag") {
    handoff.at("flags").emplace_array();
    CHECK(breaks(run, Promise::flagging));
  }
  SECTION("an effect is applied twice") {
    run.history.effects.push_back(run.history.effects.at(0));
    run.history.effects.back().is_idempotent = false;
    CHECK(breaks(run, Promise::once));
  }
  SECTION("a worker consumes") {
    call_of(run, "pipeline", "consume").caller = "steady";
    CHECK(breaks(run, Promise::authority));
  }
  SECTION("a worker is shown what is private") {
    call_of(run, "steady", "claim").reply.as_object()["note"] =
        call_of(run, "pipeline", "submit").request.at("forbidden_text").at(0);
    CHECK(breaks(run, Promise::authority));
  }
  SECTION("the audit fails") {
    run.stored.audit.at("ok") = false;
    CHECK(breaks(run, Promise::soundness));
  }
}

TEST_CASE("work that is unfinished when patience ends breaks the promise of progress", "[sim]") {
  const sim::Run run =
      sim::simulate(scenario("{handoffs: [{name: ch1}], routes: [{name: slow, takes_ms: 90000}], "
                             "faults_end_ms: 0, patience_ms: 5000}"));
  REQUIRE(run.violations.size() == 1);
  CHECK(run.violations[0].promise == Promise::progress);
}

TEST_CASE("a seed's scenario, written as YAML, gives the same run", "[sim]") {
  const sim::Scenario picked = sim::scenario_for(GENERATE(1, 2, 3));
  CHECK(picked.handoffs.size() >= 20);
  CHECK(sim::simulate(scenario(to_yaml(picked))).trace == sim::simulate(picked).trace);
}

TEST_CASE("shrinking leaves only what the symptom needs", "[sim]") {
  const sim::Scenario large = scenario(R"(
handoffs: [{name: a}, {name: b, verdict: reject}, {name: c, plain: true}]
routes: [{name: one}, {name: two}]
consumers: [{name: repair}]
faults: [{kind: crash, at_ms: 9000}, {kind: garbage, times: 3}, {kind: drop_reply}]
)");
  const sim::Scenario small = sim::shrink(large, [](const sim::Scenario& candidate) {
    return sim::simulate(candidate).tally.faults.contains("garbage");
  });

  CHECK(small.handoffs.size() == 1);
  CHECK(small.routes.size() == 1);
  CHECK(small.consumers.empty());
  CHECK(json::write(small.source.at("faults")) == R"([{"kind":"garbage"}])");
}

}  // namespace bailiff::test
