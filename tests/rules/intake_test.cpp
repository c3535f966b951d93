#include "rules/intake/intake.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "rules/intake/asking.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

/// The code and the pointer, or "accepted".
std::string refusal_of(std::string_view changes) {
  const auto submission = rules::intake(review(changes), "local");
  return submission ? "accepted"
                    : fmt::format("{} {}", name_of(submission.error().code),
                                  submission.error().pointer.value_or(""));
}

std::string contract_refusal(std::string_view contract, std::string_view policy = "{}") {
  return refusal_of(fmt::format(R"({{"return_contract": {}, "policy": {}}})", contract, policy));
}

Dossier stored(std::string_view changes = "{}") {
  const Submission submission = submission_of(review(changes));
  return {rules::ask(submission, {}).transaction.change.value().after, submission.texts};
}

Expected<Decision> repeat(const Dossier& existing, std::string_view changes) {
  return rules::ask_again(existing, submission_of(review(changes)), {});
}

}  // namespace

TEST_CASE("questions, fingerprints and derived ids match the reference vectors") {
  const auto file = reference_data("fingerprints.json");
  if (!file) return;
  const json::Value vectors = literal(read_file(*file));
  REQUIRE(vectors.as_array().size() >= 12);
  for (const json::Value& vector : vectors.as_array()) {
    INFO(at(vector, "/name"));
    const Submission submission = submission_of(vector.at("handoff"));
    CHECK(json::canonical(read_part(submission.texts->question)) == at(vector, "/canonical_question"));
    CHECK(submission.handoff.fingerprint == at(vector, "/fingerprint"));
    CHECK(submission.derived_id == at(vector, "/derived_id"));
  }
}

TEST_CASE("the question is flat, leaves out what is blank, and keeps the author's order") {
  const Submission submission = submission_of(review(R"({
    "instructions": "", "context_policy": {}, "permissions": {"b": true, "no": false, "a": true, "unset": null},
    "private": "x", "return_contract": {}, "job": {"input": {"a": null}, "rubric": "", "contract_id": null}})"));
  CHECK(
      submission.texts->question ==
      R"({"v":1,"permissions":["a","b"],"subject_id":"ch1","rubric":"","input":{"text":"Mira opened the letter.","a":null},"return_contract":{}})");
}

TEST_CASE("a mistake in a handoff is refused with its field") {
  CHECK(refusal_of(R"({"job": {"rubrik": 1}})") == "invalid_request /job/rubrik");
  CHECK(refusal_of(R"({"job": {"input": null}})") == "invalid_request /job/input");
  CHECK(refusal_of(R"({"return_contract": null})") == "invalid_request /return_contract");
  CHECK(refusal_of(R"({"task_or_gate": "a#b"})") == "invalid_request /task_or_gate");
  CHECK(refusal_of(R"({"resource_id": "a\nb"})") == "invalid_request /resource_id");
  CHECK(refusal_of(R"({"handoff_id": "h_00000000000000000000000000000000"})") ==
        "invalid_request /handoff_id");
  CHECK(refusal_of(R"({"forbidden_text": ["short"]})") == "invalid_request /forbidden_text/0");
  CHECK(refusal_of(R"({"policy": {"lease_ms": 1}})") == "invalid_request /policy/lease_ms");
  CHECK(refusal_of(R"({"policy": {"verdict_pointer": "verdict"}})") ==
        "invalid_request /policy/verdict_pointer");
  CHECK(refusal_of(R"({"policy": {"max_question_bytes": 100}})") == "too_large /policy/max_question_bytes");
  CHECK(refusal_of(R"({"job": {"fingerprint": "sha256:0"}})") == "fingerprint_mismatch /job/fingerprint");
  CHECK(contract_refusal(R"({"$anchor": "a"})") == "unsupported_schema /return_contract/$anchor");
  CHECK(refusal_of(R"({"job": null, "return_contract": null})") == "accepted");
}

TEST_CASE("forbidden text may be nowhere in the packet, and is cited by its index") {
  const std::string carrier =
      GENERATE(R"("instructions": "say the butler did it")", R"("context_policy": {"the butler did it": 1})",
               R"("relay_or_native_refs": {"a": ["the butler did it"]})",
               R"("source_session_id": "the butler did it")", R"("the butler did it": "an unknown field")");
  const auto submission = rules::intake(
      review(R"({"forbidden_text": ["something else", "the butler did it"], )" + carrier + "}"), "local");
  REQUIRE_FALSE(submission);
  CHECK(contains(submission.error().detail, "forbidden_text[1]"));
  CHECK_FALSE(contains(json::write(to_json(submission.error())), "butler"));
}

TEST_CASE("a gate that could not pass, could give no verdict, or asks for private reasoning is refused") {
  const std::string contract = GENERATE(
      R"({"properties": {"decision": {}}})",
      R"({"properties": {"verdit": {}}, "required": ["verdict"], "additionalProperties": false})",
      R"({"properties": {"verdict": {"enum": ["yes", "no"]}}})",
      R"({"properties": {"verdict": {"const": "reject"}}})",
      R"({"properties": {"verdict": {"type": "integer"}}})",
      R"({"properties": {"verdict": {"$ref": "#/$defs/v"}}, "$defs": {"v": {"enum": ["ok"]}}})",
      R"({"properties": {"verdict": {"anyOf": [{"enum": ["ok"]}, {"type": "null"}]}}})",
      R"({"$ref": "#/$defs/top", "$defs": {"top": {"properties": {"score": {}}}}})",
      R"({"properties": {"verdict": {}, "thinking": {}}})", R"({"allOf": [{"required": ["scratchpad"]}]})");
  CHECK(contract_refusal(contract) == "invalid_request /return_contract");
}

TEST_CASE("a gate that can give a positive verdict, or owes none, is accepted") {
  CHECK(contract_refusal(R"({"type": "object"})") == "accepted");
  CHECK(contract_refusal(R"({"properties": {"verdict": {"enum": ["PASS", "FAIL"]}, "reasoning": {}}})") ==
        "accepted");
  CHECK(contract_refusal(R"({"properties": {"verdict": {"type": "boolean"}}})") == "accepted");
  CHECK(contract_refusal(R"({"properties": {"a": {}}, "oneOf": [{"properties": {"verdict": {}}}]})") ==
        "accepted");
  CHECK(contract_refusal(R"({"properties": {"diagnosis": {}}})", R"({"positive": []})") == "accepted");
  CHECK(contract_refusal(R"({"properties": {"a": {"properties": {"b": {"enum": ["通过"]}}}}})",
                         R"({"verdict_pointer": "/a/b", "positive": ["通过"]})") == "accepted");
}

TEST_CASE("under a given id, a repeat is harmless and a difference is a conflict that names the field") {
  Dossier existing = stored(R"({"handoff_id": "x"})");
  existing.handoff.policy.max_attempts = 9;  // As after a retry.
  const auto same =
      repeat(existing, R"({"handoff_id": "x", "policy": {"priority": 0}, "trace": {"a": "b"}})");
  CHECK(same->reply.status == 200);
  CHECK_FALSE(same->transaction.change);
  CHECK(repeat(existing, R"({"handoff_id": "x", "job": {"rubric": "other"}})").error().pointer ==
        "/job/rubric");
  CHECK(repeat(existing, R"({"handoff_id": "x", "policy": {"priority": 1}})").error().pointer == "/policy");
  CHECK(repeat(existing, R"({"handoff_id": "x", "private": 1})").error().pointer == "/private");
  CHECK(repeat(existing, R"({"handoff_id": "x", "source_session_id": "other"})").error().code ==
        Code::idempotency_conflict);
}

TEST_CASE("a new id does not buy a new judge") {
  const Dossier existing = stored(R"({"handoff_id": "x"})");
  const Problem problem = repeat(existing, R"({"handoff_id": "y"})").error();
  CHECK(problem.code == Code::already_asked);
  CHECK(problem.extra.at("handoff_id") == "x");
  CHECK(repeat(existing, "{}")->reply.body.at("handoff_id") == "x");
}

TEST_CASE("routing is corrected by the first asker until an attempt runs, and is ignored otherwise") {
  Dossier existing = stored();
  const auto corrected = repeat(existing, R"({"target_worker_class": "human", "private": 1})");
  CHECK(corrected->transaction.change.value().after.worker_class == "human");
  CHECK(at(corrected->transaction.change.value().entry.facts, "/replaced") ==
        R"(["target_worker_class","private"])");
  CHECK(at(corrected->reply.body, "/ignored") == "[]");

  const auto from_another =
      repeat(existing, R"({"target_worker_class": "human", "source_session_id": "other"})");
  CHECK(from_another->transaction.change.value().after.worker_class == "reviewer");
  CHECK(from_another->transaction.change.value().after.askers.size() == 2);
  CHECK(at(from_another->reply.body, "/ignored") == R"(["target_worker_class"])");

  existing.handoff = rules::claim(existing.handoff, {}, {}).after;
  const auto too_late = repeat(existing, R"({"policy": {"priority": 1}})");
  CHECK_FALSE(too_late->transaction.change);
  CHECK(at(too_late->reply.body, "/ignored") == R"(["policy"])");
}

}  // namespace bailiff::test
