#include <catch2/catch.hpp>

#include "tests/support/stage.hpp"

namespace bailiff::test {
namespace {

std::string ruled(Stage& stage, std::string_view word) {
  std::string id = stage.submit();
  stage.answer(stage.children().size() - 1, verdict(word));
  stage.settle();
  return id;
}

Caller manager(const std::string& name) {
  return {.name = name, .scopes = {Scope::manage}};
}

}  // namespace

TEST_CASE("every operation is refused without its scope") {
  Stage stage;
  for (const api::Operation& operation : api::operations()) {
    INFO(operation.name);
    const json::Value in_batch{{"operations", json::Array(1, json::Object{{"op", operation.name}})}};
    CHECK(at(stage.call("batch", in_batch, {.name = "nobody"}).body, "/results/0/status") ==
          (operation.scope             ? "403"
           : operation.name == "batch" ? "422"
                                       : "200"));
    if (!operation.scope) continue;
    CHECK(at(stage.call(std::string(operation.name), json::Object(), {.name = "nobody"}).body, "/code") ==
          "forbidden");
    CHECK(stage.call(std::string(operation.name), json::Object{{"no_such_field", 1}}).status == 422);
  }
  CHECK(stage.batches().empty());
}

TEST_CASE("a permission needs its grant, which admin does not imply") {
  Stage stage;
  const auto handoff = review(R"({"permissions": {"canon_write": true, "web_search": false}})");
  CHECK(at(stage.call("submit", handoff).body, "/code") == "authority_required");
  CHECK(at(stage.call("submit", handoff, local_caller({"web_search"})).body, "/pointer") ==
        "/permissions/canon_write");
  CHECK(stage.call("submit", handoff, local_caller({"canon_write"})).status == 201);
}

TEST_CASE("racing consumers get one receipt between them") {
  Stage stage;
  const auto id = ruled(stage, "reject");
  const json::Value request{{"handoff_id", id}, {"consumer", "repair"}};
  const auto first = stage.begin("consume", request);
  const auto second = stage.begin("consume", request);
  stage.settle();
  CHECK(at(first->value().body, "/status") == "consumed");
  CHECK(at(second->value().body, "/status") == "already_consumed");
  CHECK(at(second->value().body, "/receipt_id") == at(first->value().body, "/receipt_id"));
  CHECK(at(second->value().body, "/result/output/verdict") == "reject");

  CHECK(at(stage.call("consume", {{"handoff_id", id}, {"consumer", "archive"}}).body, "/status") ==
        "consumed");
  CHECK(stage.view(id).at("receipts").as_array().size() == 2);
}

TEST_CASE("consuming stops at a fingerprint or a hash that was not expected, and needs a result") {
  Stage stage;
  const auto id = stage.submit();
  CHECK(at(stage.call("consume", {{"handoff_id", id}, {"consumer", "c"}}).body, "/code") == "wrong_state");
  stage.answer(0, verdict("pass"));
  stage.settle();
  CHECK(at(stage.call("consume", {{"handoff_id", id}, {"consumer", "c"}, {"fingerprint", "x"}}).body,
           "/code") == "fingerprint_mismatch");
  CHECK(at(stage.call("consume", {{"handoff_id", id}, {"consumer", "c"}, {"result_hash", "x"}}).body,
           "/code") == "result_hash_conflict");
  CHECK(at(stage.view(id), "/receipts") == "[]");
}

TEST_CASE("a request key gets its first answer again, after a crash too, and belongs to its caller") {
  Stage stage;
  const auto id = ruled(stage, "pass");
  const json::Value request{{"handoff_id", id}, {"consumer", "c"}, {"request_key", "k"}};
  const json::Value first = stage.call("consume", request).body;
  stage.crash_and_restart();
  CHECK(at(first, "/status") == "consumed");
  CHECK(stage.call("consume", request).body == first);
  CHECK(at(stage.call("consume", request, manager("other")).body, "/status") == "already_consumed");
  CHECK(at(stage.call("consume", {{"handoff_id", id}, {"consumer", "d"}, {"request_key", "k"}}).body,
           "/code") == "idempotency_conflict");
}

TEST_CASE("a repeated cancel does not undo the retry that came between") {
  Stage stage;
  const auto id = stage.submit();
  const json::Value cancel{{"handoff_id", id}, {"request_key", "k"}};
  const json::Value first = stage.call("cancel", cancel).body;
  stage.call("retry", json::Object{{"handoff_id", id}});
  CHECK(stage.call("cancel", cancel).body == first);
  CHECK(at(stage.view(id), "/state") == "leased");
}

TEST_CASE("only its submitter reads private material, or can test a guess at it") {
  Stage stage(no_routes);
  const auto handoff =
      review(R"({"private": {"expected": "reject"}, "forbidden_text": ["the butler did it"]})");
  const json::Object request{
      {"handoff_id", at(stage.call("submit", handoff, manager("author")).body, "/handoff_id")}};
  CHECK(at(stage.call("get_handoff", request, manager("author")).body, "/private/expected") == "reject");
  CHECK_FALSE(contains(json::write(stage.call("get_handoff", request).body), "butler"));
  CHECK_FALSE(
      contains(json::write(stage.call("list_handoffs", json::Object(), manager("author")).body), "butler"));
  CHECK(at(stage.call("submit", handoff, manager("guesser")).body, "/ignored") ==
        R"(["private","forbidden_text"])");
}

TEST_CASE("a given id does not let another caller test a guess at private material either") {
  Stage stage(no_routes);
  stage.submit(review(R"({"handoff_id": "x", "private": "reject"})"));
  const auto guess = [&](const std::string& word) {
    return stage
        .call("submit", review(R"({"handoff_id": "x", "private": ")" + word + "\"}"), manager("guesser"))
        .body;
  };
  CHECK(guess("pass") == guess("reject"));
}

TEST_CASE("asking again from within its limits earns a token the verdict, but no say over the handoff") {
  Stage stage(no_routes);
  const json::Object request{{"handoff_id", stage.submit()}};
  stage.submit(review(R"({"task_or_gate": "appeal"})"));
  const Caller limited{.name = "tenant", .scopes = {Scope::manage}, .limits = {.session_prefix = "t/"}};
  CHECK(stage.call("get_handoff", request, limited).status == 403);
  CHECK(stage.call("submit", review(R"({"source_session_id": "t/1"})"), limited).ok());
  CHECK(at(stage.call("get_handoff", request, limited).body, "/related") == "[]");
  CHECK(stage.call("cancel", request, limited).status == 403);
}

TEST_CASE("a batch stops writing once its token is revoked") {
  Stage stage(no_routes);
  stage.call("create_token", {{"name", "w"}, {"scopes", json::Array(1, "manage")}});
  json::Array calls;
  for (int version = 0; version < 50; ++version) {
    calls.emplace_back(json::Object{
        {"op", "put_session"},
        {"body", json::Object{{"session_id", "s"}, {"expected_version", version}, {"state", 1}}}});
  }
  const auto batch = stage.begin("batch", json::Object{{"operations", calls}}, manager("w"));
  stage.call("revoke_token", json::Object{{"name", "w"}});
  CHECK(at(batch->value().body, "/results/0/status") == "200");
  CHECK(at(batch->value().body, "/results/49/status") == "401");
}

TEST_CASE("only the first asker or an admin reroutes by retry") {
  Stage stage;
  const auto id =
      at(stage.call("submit", review(R"({"target_worker_class": "revewer"})"), manager("author")).body,
         "/handoff_id");
  CHECK(contains(at(stage.view(id), "/waiting/reason"), "did you mean 'reviewer'?"));
  const json::Value request{{"handoff_id", id}, {"target_worker_class", "reviewer"}};
  CHECK(stage.call("retry", request, manager("other")).status == 403);
  CHECK(stage.call("retry", {{"handoff_id", id}, {"policy", literal(R"({"positive": ["yes"]})")}}).status ==
        422);
  CHECK(stage.call("retry", request, manager("author")).ok());
  CHECK(stage.attempts(id) == "active");
}

TEST_CASE("a run starts only what is waited on, and forgets a waiter that has hung up") {
  Stage stage({route("only", 1)}, Dispatch::awaited);
  const auto unasked = stage.submit();
  const auto first = stage.submit(review(R"({"resource_id": "ch2"})"));
  const auto abandoned = stage.submit(review(R"({"resource_id": "ch3"})"));
  const auto hang_up = std::make_shared<std::atomic<bool>>(false);
  const auto wait = stage.begin("get_handoff", {{"handoff_id", first}, {"wait_ms", 60000}});
  stage.begin("get_handoff", {{"handoff_id", abandoned}, {"wait_ms", 60000}}, local_caller(), hang_up);
  stage.settle();
  *hang_up = true;
  stage.answer(0, verdict("pass"));
  stage.settle();

  CHECK(at(wait->value().body, "/result/verdict") == "pass");
  CHECK(stage.children().size() == 1);
  CHECK(at(stage.view(unasked), "/waiting/cause") == "not_running");
}

TEST_CASE("a wait ends at its time, with the handoff as it stands") {
  Stage stage;
  const auto wait = stage.begin("get_handoff", {{"handoff_id", stage.submit()}, {"wait_ms", 5000}});
  stage.advance(4999ms);
  CHECK_FALSE(wait->has_value());
  stage.advance(1ms);
  CHECK(at(wait->value().body, "/state") == "leased");
}

TEST_CASE("a listing is paged by a cursor that only this store accepts") {
  Stage stage(no_routes);
  for (const std::string name : {"a", "b", "c"}) stage.submit(review(R"({"resource_id": ")" + name + "\"}"));
  const json::Value first = stage.call("list_handoffs", json::Object{{"limit", 2}}).body;
  const json::Value second =
      stage.call("list_handoffs", {{"limit", 2}, {"cursor", at(first, "/next_cursor")}}).body;
  CHECK(at(first, "/handoffs/1/resource_id") == "b");
  CHECK(at(first, "/handoffs/1/question") == "(absent)");
  CHECK(at(second, "/handoffs/0/resource_id") == "c");
  CHECK(at(second, "/next_cursor") == "null");
  CHECK(stage.call("list_handoffs", json::Object{{"cursor", "00000000-2"}}).status == 422);
}

}  // namespace bailiff::test
