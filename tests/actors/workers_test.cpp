#include <catch2/catch.hpp>

#include "tests/support/stage.hpp"

namespace bailiff::test {
namespace {

/// A stage with no routes, and outside workers to play on it.
struct Outside : Stage {
  Outside() : Stage(no_routes) {}

  static Caller worker(const std::string& name) {
    return {.name = name, .scopes = {Scope::work}, .transport = "http"};
  }

  static json::Value claiming(const std::string& session, std::string_view more = "{}") {
    json::Value request = literal(more);
    request.as_object().insert({{"worker_class", "reviewer"}, {"worker_session_id", session}});
    return request;
  }

  /// The first lease, or null.
  json::Value claim(const std::string& name, std::string_view more = "{}") {
    const json::Value reply = call("claim", claiming(name, more), worker(name)).body;
    return reply.at("attempts").as_array().empty() ? json::Value() : reply.at("attempts").at(0);
  }

  api::Response act(const std::string& name, const std::string& operation, const json::Value& lease,
                    std::string_view more = "{}") {
    json::Value request = literal(more);
    request.as_object().insert(
        {{"attempt_id", lease.at("attempt_id")}, {"lease_token", lease.at("lease_token")}});
    if (operation == "complete") request.as_object().emplace("fingerprint", lease.at("fingerprint"));
    return call(operation, request, worker(name));
  }

  api::Response complete(const std::string& name, const json::Value& lease, std::string_view word) {
    return act(name, "complete", lease, R"({"output": )" + verdict(word) + "}");
  }
};

}  // namespace

TEST_CASE_METHOD(Outside,
                 "a worker that outlives its lease is refused, and its reject flags its successor's pass") {
  const auto id = submit();
  const json::Value slow = claim("a", R"({"lease_ms": 30000})");
  advance(32s);
  const json::Value successor = claim("b");
  CHECK(at(complete("a", slow, "reject").body, "/code") == "lease_lost");
  CHECK(at(complete("a", successor, "reject").body, "/code") == "lease_lost");
  CHECK(complete("b", successor, "pass").ok());
  CHECK(attempts(id) == "expired valid");
  CHECK(at(view(id), "/flags") == R"(["discarded_negative"])");
  CHECK(is_sound());
}

TEST_CASE_METHOD(
    Outside, "a repeated answer gets its first reply, after a crash too, and another answer is a conflict") {
  const auto id = submit();
  const json::Value lease = claim("a");
  const std::string word = GENERATE("reject", "neither");
  const api::Response first = complete("a", lease, word);
  CHECK(first.status == (word == "reject" ? 200 : 422));
  crash_and_restart();
  CHECK(complete("a", lease, word).body == first.body);
  CHECK(at(complete("a", lease, "pass").body, "/code") == "result_hash_conflict");
  CHECK(attempts(id) == (word == "reject" ? "valid" : "invalid"));
}

TEST_CASE_METHOD(Outside,
                 "a reject that was first misaddressed, or was too large, still flags a later pass") {
  const auto id = submit();
  const json::Value lease = claim("a");
  SECTION("misaddressed") {
    CHECK(
        act("a", "complete", lease, R"({"fingerprint": "other", "output": {"verdict": "reject"}})").status ==
        422);
    CHECK(complete("a", lease, "reject").status == 422);
  }
  SECTION("too large") {
    CHECK(act("a", "complete", lease,
              R"({"output": {"verdict": "reject", "reason": ")" + std::string(1 << 20, 'x') + "\"}}")
              .status == 413);
    CHECK(act("a", "release", lease).ok());
  }
  advance(1s);
  CHECK(complete("b", claim("b"), "pass").ok());
  CHECK(at(view(id), "/flags") == R"(["discarded_negative"])");
  CHECK(is_sound());
}

TEST_CASE_METHOD(Outside, "an abandoned repeat of a claim does not release the lease that was delivered") {
  submit();
  const json::Value lease = claim("a", R"({"request_key": "k"})");
  begin("claim", claiming("a", R"({"request_key": "k"})"), worker("a"),
        std::make_shared<std::atomic<bool>>(true));
  settle();
  CHECK(complete("a", lease, "pass").ok());
}

TEST_CASE_METHOD(Outside,
                 "an outside lease outlives a restart by one grace, which only a sign of life earns again") {
  const auto id = submit();
  const json::Value lease = claim("a", R"({"lease_ms": 10000})");
  crash_and_restart(1h);
  advance(9s);
  CHECK(attempts(id) == "active");

  SECTION("silent") {
    crash_and_restart(500ms);
    advance(500ms);
    CHECK(attempts(id) == "released");
  }
  SECTION("heard from") {
    const auto commits = batches().size();
    CHECK(act("a", "heartbeat", lease).ok());
    CHECK(act("a", "heartbeat", lease).ok());
    CHECK(batches().size() == commits + 1);
    crash_and_restart(1h);
    advance(9s);
    CHECK(complete("a", lease, "pass").ok());
  }
  CHECK(is_sound());
}

TEST_CASE_METHOD(Outside,
                 "a restart with an earlier clock makes no lease endless, and a stop releases none") {
  const auto id = submit();
  claim("a", R"({"lease_ms": 120000})");
  set_wall_clock_by(-1h);
  stop_and_restart();
  advance(119s);
  CHECK(attempts(id) == "active");
  advance(1s);
  CHECK(attempts(id) == "expired");
}

TEST_CASE_METHOD(Outside,
                 "a claim's request key gets the same lease while that is active, across a restart") {
  submit();
  submit(review(R"({"resource_id": "ch2"})"));
  const json::Value lease = claim("a", R"({"request_key": "k"})");
  crash_and_restart();
  CHECK(claim("a", R"({"request_key": "k"})").at("lease_token") == lease.at("lease_token"));
  CHECK(call("claim", claiming("a", R"({"request_key": "k", "max": 2})"), worker("a")).status == 409);
  complete("a", lease, "pass");
  CHECK(at(claim("a", R"({"request_key": "k"})"), "/resource_id") == "ch2");
}

TEST_CASE_METHOD(Outside,
                 "a claim whose client leaves while it commits is released, and goes to the next in line") {
  const auto hang_up = std::make_shared<std::atomic<bool>>(false);
  const auto id = submit(review(R"({"policy": {"max_attempts": 1}})"));
  hold_store(true);
  begin("claim", claiming("a"), worker("a"), hang_up);
  const auto next = begin("claim", claiming("b", R"({"wait_ms": 60000})"), worker("b"));
  settle();
  *hang_up = true;
  hold_store(false);
  settle();
  CHECK(at(next->value().body, "/attempts/0/attempt_number") == "2");
  CHECK(at(view(id), "/attempts/0/code") == "undelivered");
}

TEST_CASE_METHOD(Outside, "an independent job goes to none of its askers, and says so for a minute") {
  const auto handoff = review(R"({"job": {"independent_gate": true}})");
  const auto id = submit(handoff);
  call("submit", review(R"({"job": {"independent_gate": true}, "source_session_id": "second"})"),
       {.name = "author", .scopes = {Scope::manage}});
  CHECK(claim("author").is_null());
  CHECK(claim("draft").is_null());
  CHECK(contains(at(view(id), "/waiting/reason"), "independent"));
  advance(61s);
  CHECK(contains(at(view(id), "/waiting/reason"), "There is no judge"));
  CHECK_FALSE(claim("stranger").is_null());
}

TEST_CASE_METHOD(Outside, "while the disk is full no lease expires, and an answer in hand is kept") {
  const auto answered = submit();
  const auto running = submit(review(R"({"resource_id": "ch2"})"));
  const json::Value lease = claim("a");
  const json::Value other = claim("b");
  set_disk(DiskFault::full);
  CHECK(complete("a", lease, "reject").status == 503);
  CHECK(complete("a", lease, "reject").status == 503);
  advance(10min);
  CHECK(attempts(running) == "active");

  set_disk(DiskFault::none);
  advance(1s);
  CHECK(attempts(answered) == "valid");
  CHECK(complete("b", other, "pass").ok());
}

TEST_CASE_METHOD(Outside, "the death of its lease actor does not cost an outside worker its lease") {
  submit();
  const json::Value lease = claim("a");
  kill_actor("lease");
  advance(1s);
  CHECK(complete("a", lease, "pass").ok());
}

TEST_CASE_METHOD(Outside,
                 "a lease beyond those that stay awake is renewed, repeated, answered and expired alike") {
  for (std::size_t i = 0; i < 1024 + 2; ++i)
    submit(review(R"({"resource_id": "ch)" + std::to_string(i) + "\"}"));
  for (int i = 0; i < 1024; ++i) claim("crowd", R"({"lease_ms": 600000})");
  const std::string_view terms = R"({"lease_ms": 30000, "request_key": "k"})";
  const json::Value kept = claim("a", terms);
  const json::Value dropped = claim("b", R"({"lease_ms": 30000})");

  advance(20s);
  hold_store(true);
  const api::Response renewal = act("a", "heartbeat", kept);
  hold_store(false);
  CHECK(at(renewal.body, "/expires_at") > at(kept, "/expires_at"));
  CHECK(at(claim("a", terms), "/expires_at") == at(renewal.body, "/expires_at"));
  CHECK(at(act("b", "heartbeat", kept).body, "/code") == "lease_lost");

  advance(20s);
  CHECK(complete("a", kept, "pass").ok());
  CHECK(attempts(at(kept, "/handoff_id")) == "valid");
  CHECK(attempts(at(dropped, "/handoff_id")) == "expired");
}

}  // namespace bailiff::test
