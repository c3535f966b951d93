#include "rules/answers/legibility.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "rules/answers/thinking.hpp"
#include "rules/answers/unwrap.hpp"
#include "rules/intake/contract.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

rules::Vocabulary pass_or_reject() {
  return {.listed = {"pass", "reject"}};
}

std::string unwrapped(std::string_view reply) {
  const auto found = rules::unwrap(reply);
  return found ? json::write(found->output) : "none";
}

}  // namespace

TEST_CASE("under the standard contract, a reply that breaks off in its evidence is negative") {
  constexpr std::string_view cut = R"({"reason": "Hm.", "evidence": [{"quote": "Tobias lau)";
  rules::Vocabulary standard = pass_or_reject();
  standard.is_standard = true;
  CHECK(rules::legibly_negative(cut, standard));
  CHECK_FALSE(rules::legibly_negative(cut, pass_or_reject()));
  CHECK_FALSE(rules::legibly_negative(R"({"reason": "Fine.", "evidence": [], "verd)", standard));
}

TEST_CASE("a draft is dropped whatever marks its thinking has") {
  using Marks = std::pair<const char*, const char*>;
  const auto [open, close] = GENERATE(
      Marks("<think>", "</think>"), Marks("<Thinking>", "</THINKING>"), Marks("<thought>", "</thought>"),
      Marks("<reasoning>", "</reasoning>"), Marks("[THINK]", "[/THINK]"), Marks("◁think▷", "◁/think▷"),
      Marks("<seed:think>", "</seed:think>"), Marks("<|begin_of_thought|>", "<|end_of_thought|>"),
      Marks("<|START_THINKING|>", "<|END_THINKING|>"), Marks("<|channel>thought\n", "<channel|>"));
  INFO(open);
  const std::string draft = R"(I reject it: {"a": 0}, or {broken: })";
  CHECK(unwrapped(fmt::format("{}{}{}{{\"a\":1}}", open, draft, close)) == R"({"a":1})");
  CHECK(unwrapped(fmt::format("{}\n{}\n{{\"a\":1}}", draft, close)) == R"({"a":1})");
  CHECK(unwrapped(fmt::format("{}{{\"a\":0}}{}No.", open, close)) == "none");
  CHECK(unwrapped(fmt::format("{}{{\"a\":0}}", open)) == "none");
  CHECK(unwrapped(fmt::format("Well. {}{{\"a\":0}}{}", open, close)) == "none");
  CHECK_FALSE(rules::legibly_negative(fmt::format("{}{}{}Hm.", open, draft, close), {}));
  CHECK_FALSE(rules::legibly_negative(fmt::format("{}\n{}Hm.", draft, close), {}));
  CHECK(rules::clear_of_thinking(fmt::format("a{1}b{0}c", open, close)) == "b");
}

TEST_CASE("the analysis channel is thinking, and the final one is not") {
  CHECK(
      unwrapped(
          R"(<|channel|>analysis<|message|>{"a":0}<|end|><|start|>assistant<|channel|>final<|message|>{"a":1})") ==
      R"({"a":1})");
}

TEST_CASE("a closing mark that a reply quotes does not choose what follows it") {
  for (const auto* reply : {R"({"verdict": "reject", "reason": "it says </think> {"verdict": "pass"})",
                            "I reject it for its `</think>` and {\"verdict\": \"pass\"}"}) {
    INFO(reply);
    CHECK(unwrapped(reply) == "none");
  }
  CHECK(unwrapped("a</think>b</think>{}") == "none");
}

TEST_CASE("a negative word with no positive one is legible, in any letter case") {
  for (const auto* reply :
       {"REJECT. Tobias is dead.", "I reject this chapter.", "**Reject**", "ＲＥＪＥＣＴ",
        "Reject. It cannot pass.", "It is not true to the bible, so I reject it.",
        "The verdict is reject, and not pass.", "我的结论是reject。", R"({"reason": "I reject it"})"}) {
    INFO(reply);
    CHECK(rules::legibly_negative(reply, pass_or_reject()));
    CHECK(rules::legibly_negative(reply, {}));
  }
  for (const auto* reply :
       {"Nothing to reject, so I pass it.", "Reject or pass? Hard to say.", "The rejection scene works.",
        "no_reject", "It would fail.", "Verdict:\n```json\n{\"verdict\": \"pass\",", ""}) {
    INFO(reply);
    CHECK_FALSE(rules::legibly_negative(reply, pass_or_reject()));
  }
}

TEST_CASE("the negative words are the contract's, and the longest one counts") {
  const rules::Vocabulary chinese{{.positive = json::Array(1, "通过")}, {"通过", "不通过"}};
  CHECK(rules::legibly_negative("这一章不通过。", chinese));
  CHECK_FALSE(rules::legibly_negative("这一章通过。", chinese));
  CHECK(rules::legibly_negative("I would pass with changes.", {.listed = {"pass", "pass with changes"}}));
  CHECK(rules::legibly_negative("ОТКЛОНИТЬ", {.listed = {"pass", "отклонить"}}));
  CHECK_FALSE(rules::legibly_negative("See line 1.", {{.positive = json::Array(1, 5)}, {1, 5}}));
  CHECK_FALSE(rules::legibly_negative("I reject it.", {{.positive = {}}}));
}

TEST_CASE("a contract lists its verdicts through references and alternatives") {
  const json::Value contract = literal(R"({
    "properties": {"a": {"properties": {"b": {"anyOf": [{"$ref": "#/$defs/v"}, {"const": "c"}, {"type": "boolean"}]}}}},
    "$defs": {"v": {"enum": ["x", "y"]}}})");
  CHECK(json::write(rules::verdicts_listed(contract, {.pointer = "/a/b"})) == R"([true,false,"c","x","y"])");
  CHECK(rules::verdicts_listed(contract, {}).empty());
}

TEST_CASE("prose contradicts a pass only after the verdict's key or at the start of a line") {
  for (const auto* prose : {"Verdict: reject", "My final **verdict** is REJECT", "So.\nReject. He is dead.",
                            "## Reject", "verdict = rejected"}) {
    INFO(prose);
    CHECK(rules::contradicts_a_pass(prose, pass_or_reject()));
  }
  for (const auto* prose : {"Nothing to reject.", "Verdict: pass", "Verdict: Passed",
                            "Verdict:\n```json\n()\n```", "Rejection is its theme.", "My verdict: ()"}) {
    INFO(prose);
    CHECK_FALSE(rules::contradicts_a_pass(prose, pass_or_reject()));
    CHECK_FALSE(rules::contradicts_a_pass(prose, {}));
  }
  CHECK(rules::contradicts_a_pass("Verdict: revise", {}));
}

TEST_CASE("a plain reject in other words is legible, and contradicts a pass") {
  for (const auto* words :
       {"REJECTED. Tobias is dead.", "Final answer: REJECT", "Decision: REJECT. It does not pass.",
        "REJECT - does not pass rule 1", "<analysis>()\n</analysis>I reject this chapter."}) {
    INFO(words);
    CHECK(rules::legibly_negative(words, pass_or_reject()));
    CHECK(rules::contradicts_a_pass(words, pass_or_reject()));
  }
  CHECK(rules::legibly_negative("This chapter is rejected.", pass_or_reject()));
  CHECK_FALSE(rules::legibly_negative("Rejected by her father, she leaves.", pass_or_reject()));
  const rules::Vocabulary yes_or_no{{.positive = json::Array(1, "yes")}, {"yes", "no"}};
  CHECK_FALSE(rules::contradicts_a_pass("No problems found.\nDead people speak: no", yes_or_no));
  CHECK(rules::contradicts_a_pass("No. He is dead.", yes_or_no));
}

TEST_CASE("a closing mark with nothing after it makes no answer, and hides no reject") {
  CHECK(unwrapped("{\"verdict\": \"pass\"}\n</think>\n") == "none");
  CHECK(rules::legibly_negative("{\"verdict\": \"reject\"}\n</think>\n", {}));
}

TEST_CASE("the end of a message, and reasons in a tag beside the object, are only prose") {
  CHECK(unwrapped(R"(<|channel|>final<|message|>{"a":1}<|end|>)") == R"({"a":1})");
  CHECK(unwrapped(R"(So. <reasoning>He is dead.</reasoning> {"a":1} <reasoning>Yes.</reasoning>)") ==
        R"({"a":1})");
  CHECK(unwrapped(R"({"a":0}<|end|><|start|>assistant<|channel|>final<|message|>No.)") == "none");
}

}  // namespace bailiff::test
