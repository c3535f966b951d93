#include <catch2/catch.hpp>

#include "messages/views.hpp"
#include "platform/text.hpp"
#include "rules/answers/legibility.hpp"
#include "rules/answers/unwrap.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/outcome.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

struct Claimed {
  explicit Claimed(std::string_view changes = "{}") {
    const Submission submission = submission_of(review(changes));
    dossier = {
        rules::claim(submission.handoff, rules::attempt_over(route("r"), submission.handoff, {}), {}).after,
        submission.texts};
  }

  [[nodiscard]] Answer answer(std::string text) const {
    return {.text = std::move(text), .fingerprint = dossier.handoff.fingerprint};
  }
  [[nodiscard]] rules::Assessment assess(const Answer& given) const {
    return rules::assess(dossier, dossier.handoff.attempt(1), given);
  }
  [[nodiscard]] rules::Assessment assess(std::string text) const { return assess(answer(std::move(text))); }

  Dossier dossier;
};

}  // namespace

TEST_CASE("a pass that is sent again is a harmless repeat, unless the words around it now reject") {
  Claimed claimed;
  const std::string pass = R"({"reason": "Fine.", "verdict": "pass"})";
  const auto send = [&](const std::string& text) {
    const auto change = rules::conclude(claimed.dossier, 1, claimed.answer(text), {}, {});
    if (change) claimed.dossier.handoff = change->after;
    return change.has_value();
  };
  REQUIRE(send(pass));
  REQUIRE(claimed.dossier.handoff.result);
  CHECK_FALSE(send(pass));
  CHECK_FALSE(send("Here it is: " + pass));
  CHECK(flags_of(claimed.dossier.handoff).empty());
  CHECK(send("Verdict: reject\n" + pass));
  CHECK(flags_of(claimed.dossier.handoff) == json::Array{"discarded_negative"});
  CHECK_FALSE(send("Verdict: reject\n" + pass));
}

TEST_CASE("text replies unwrap as the reference cases say") {
  const auto file = reference_data("replies.json");
  if (!file) return;
  const json::Value cases = literal(read_file(*file));
  REQUIRE(cases.as_array().size() >= 26);
  for (const json::Value& one : cases.as_array()) {
    INFO(at(one, "/name"));
    const auto output = rules::unwrap(at(one, "/text"));
    CHECK((output ? output->output : json::Value()) == one.at("output"));
    if (!output) CHECK(rules::legibly_negative(at(one, "/text"), {}) == one.at("legibly_negative").as_bool());
  }
}

TEST_CASE("a reply is unwrapped only where one reading is possible") {
  CHECK(rules::unwrap("<think>{\"a\": 0}</think>So:\n```json\n{\"a\": 1}\n```")->output ==
        literal(R"({"a": 1})"));
  CHECK(rules::unwrap(" [1, 2] ")->output == literal("[1, 2]"));
  CHECK_FALSE(rules::unwrap(R"({"a": 1} {"a": 2})"));
  CHECK_FALSE(rules::unwrap(R"({"a": 1} but {“a”: 2})"));
  CHECK_FALSE(rules::unwrap(R"(Well. <think>x</think> {"a": 1})"));
}

TEST_CASE("a negative verdict is legible in a broken reply, but half a word or a draft is not") {
  for (const auto* reply :
       {"Verdict: reject", "**verdict**: reject. Because", R"({"verdict": false)",
        R"("{\"verdict\": \"reject\"}")", R"({"reason": "it prints <think>", "verdict": "reject",)",
        R"({"result": {"verdict": "fail"}})", "{“verdict”: “reject”}", R"({"verdict"："reject"})",
        "It has a stray <think> tag.\n{'verdict': 'reject'}", R"({"result": "Bad.\nverdict: reject"})",
        "Verdict: REJECT - the dead man speaks", "Verdict: reject (see line 3)"}) {
    INFO(reply);
    CHECK(rules::legibly_negative(reply, {}));
  }
  for (const auto* reply :
       {R"({"verdict": "PASS",)", R"({"verdict": tru)", "verdict: the chapter is fine",
        R"({"my_verdict": "revise"})", R"(<think>"verdict": "reject"</think>)", "verdict: pass.",
        "Verdict: pass!", "<think>verdict: reject", "<think>a</think><think>verdict: reject",
        "<think>a</think>\n<think>verdict: reject",
        " <think>a</think>\n\n<think>b</think> <think>verdict: reject"}) {
    INFO(reply);
    CHECK_FALSE(rules::legibly_negative(reply, {}));
  }
}

TEST_CASE("a verdict's key is legible in JSON's escapes too") {
  CHECK(rules::legibly_negative(R"({"\u7ed3\u8bba": "revise", )", {{.pointer = "/结论"}}));
}

TEST_CASE("a verdict in sound JSON keeps its meaning, whatever escapes and typographic marks it has") {
  for (const auto* reply : {R"({"verdict": ["“no”"],)", R"({"verdict": {"why": "a\nb"},)",
                            R"({"verdict": "pass” or not",)", R"({"verdict": "pass\u0022",)"}) {
    INFO(reply);
    CHECK(rules::legibly_negative(reply, {}));
  }
  const rules::Vocabulary rule{{.positive = {"通过。", "it’s fine"}}};
  CHECK_FALSE(rules::legibly_negative(R"({"verdict": "通过。",)", rule));
  CHECK_FALSE(rules::legibly_negative(R"({"verdict": "it’s fine",)", rule));
  CHECK(rules::legibly_negative(R"({"verdict": "不通过。",)", rule));
}

TEST_CASE("polarity ignores letter case, and there is no default verdict") {
  CHECK(rules::verdict_of(literal(verdict("Approve")), {}).polarity == Polarity::positive);
  CHECK(rules::verdict_of(literal(verdict("ДА")), {.positive = json::Array(1, "да")}).polarity ==
        Polarity::positive);
  CHECK(rules::verdict_of(literal(verdict("true")), {}).polarity == Polarity::negative);
  CHECK(rules::verdict_of(literal(R"({"verdict": null})"), {}).polarity == Polarity::negative);
  CHECK(rules::verdict_of(literal("{}"), {}).polarity == Polarity::neutral);
  CHECK(rules::verdict_of(literal(verdict("reject")), {.positive = {}}).polarity == Polarity::neutral);
}

TEST_CASE("an output that breaks the contract is invalid, for reasons that do not quote it") {
  const Claimed claimed;
  CHECK(claimed.assess(verdict("reject")).reasons.empty());
  for (const auto* reply : {"{}", R"({"verdict": "MARKER"})", R"({"verdict": "pass", "MARKER": 1})", "MARKER",
                            R"({"MARKER": MARKER})"}) {
    const auto assessment = claimed.assess(reply);
    CHECK_FALSE(assessment.reasons.empty());
    CHECK_FALSE(contains(text::joined(assessment.reasons, ""), "MARKER"));
    CHECK(assessment.output.empty());
  }
}

TEST_CASE("private reasoning, forbidden text and sheer size make an output invalid") {
  const Claimed claimed(R"({"return_contract": {}, "forbidden_text": ["the butler did it"]})");
  CHECK(claimed.assess(R"({"verdict": "pass", "thinking": "x"})").code == "private_reasoning");
  CHECK(claimed.assess(R"({"a": ["so the \u0062utler did it"]})").reasons.at(0) ==
        "the output contains forbidden_text[0]");
  CHECK(claimed.assess(R"({"the butler did it": 1})").code == "forbidden_text");
  CHECK(claimed.assess('"' + std::string(rules::max_output_bytes, 'a') + '"').code == "too_large");
  CHECK(
      claimed.assess(R"({"verdict": "pass", "a": {"thinking": "a nested member is data"}})").reasons.empty());
}

TEST_CASE("a fine answer to another question is invalid, and says nothing about this one") {
  const Claimed claimed;
  const auto assessed = [&](const std::function<void(Answer&)>& misdirect) {
    Answer answer = claimed.answer(verdict("reject"));
    misdirect(answer);
    const auto assessment = claimed.assess(answer);
    return assessment.code + " " + std::string(name_of(assessment.note.polarity));
  };
  CHECK(assessed([](Answer& answer) { answer.fingerprint = hash_of("other"); }) ==
        "wrong_fingerprint neutral");
  CHECK(assessed([](Answer& answer) { answer.job_id = "other"; }) == "wrong_job neutral");
  CHECK(assessed([](Answer& answer) { answer.subject_id = "ch8"; }) == "wrong_subject neutral");
  CHECK(assessed([](Answer& answer) { answer.permissions_used = {"canon_write"}; }) ==
        "permission_exceeded negative");
}

TEST_CASE("an independent gate takes a fresh call, or a worker that differs from every asker") {
  Claimed claimed(R"({"job": {"independent_gate": true}})");
  CHECK(claimed.assess(verdict("pass")).code.empty());
  Attempt& attempt = claimed.dossier.handoff.attempt(1);
  attempt.provenance.attested_by = Attestation::token;
  attempt.owner = "stranger";
  CHECK(claimed.assess(verdict("pass")).code.empty());
  GENERATE(true, false) ? attempt.owner = "local" : attempt.provenance.worker_session_id = "draft";
  CHECK(claimed.assess(verdict("pass")).code == "not_independent");
}

TEST_CASE("a failure is recorded whatever its bytes, without thinking or forbidden text") {
  const Claimed claimed(R"({"forbidden_text": ["the butler did it"]})");
  const Failure failure{
      .code = "exit_status",
      .detail = "It died.",
      .diagnostics = std::string("THOUGHT</think>a\0\xFF the butler did it <think>THOUGHT", 51),
      .partial_reply = verdict("reject")};
  const Attempt attempt = rules::conclude(claimed.dossier, 1, failure, {}, {}).value().after.attempt(1);
  CHECK(attempt.detail == std::string("It died.\na\0", 11) + "\uFFFD […]");
  CHECK(attempt.answer.value().polarity == Polarity::negative);
}

TEST_CASE("an answer needs a verdict, unless its job gives none") {
  CHECK(Claimed(R"({"return_contract": {}})").assess("{}").code == "no_verdict");
  CHECK(Claimed(R"({"return_contract": {}, "policy": {"positive": []}})").assess("{}").reasons.empty());
}

TEST_CASE(
    "a pass that its own prose contradicts is invalid and negative, and a reject stands whatever is said") {
  const Claimed claimed;
  const auto assessment = claimed.assess("Verdict: reject\n" + verdict("pass"));
  CHECK(assessment.code == "two_verdicts");
  CHECK(assessment.note.polarity == Polarity::negative);
  CHECK(claimed.assess("Verdict: pass\n" + verdict("reject")).reasons.empty());
}

}  // namespace bailiff::test
