// The input is a reviewer's reply: any bytes.

#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/answers/legibility.hpp"
#include "rules/answers/thinking.hpp"
#include "rules/answers/unwrap.hpp"
#include "rules/answers/verdict.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace bailiff::fuzz {
namespace {

bool unwraps_to(const std::string& reply, const json::Value& output) {
  const auto unwrapped = rules::unwrap(reply);
  return unwrapped && unwrapped->output == output;
}

void check_output(const json::Value& output) {
  const std::string written = json::write(output);
  expect(unwraps_to(written, output), "an output unwraps to itself");
  expect(unwraps_to("<think>{\"draft\": 1}</think>\n" + written, output), "a draft is dropped");
  if (!output.is_object()) return;
  expect(unwraps_to("So:\n```json\n" + written + "\n```\nAgain: " + json::canonical(output), output),
         "prose, a fence and a repeat change nothing");
  expect(!rules::unwrap(written + " or {\"other\": " + written + "}"), "of two objects, neither is chosen");

  const json::Value* verdict = json::find(output, "verdict");
  if (verdict == nullptr || json::write(*verdict).size() > 1000) return;
  if (rules::verdict_of(output, {}).polarity != Polarity::negative) return;
  expect(rules::legibly_negative(written.substr(0, written.size() - 1) + ",", {}),
         "a negative verdict stays legible when its object is cut short");
}

}  // namespace

void check(std::string_view input) {
  const std::string reply(input);
  const auto output = rules::unwrap(input);
  if (const auto value = json::parse(input))
    expect(output && output->output == *value, "JSON is taken as it is");
  if (output) {
    check_output(output->output);
  } else {
    expect(!has_telltale(output.error().reason), "a reason quotes nothing");
  }

  (void)rules::legibly_negative(input, {{.pointer = "/a/结论", .positive = {"通过", 1}}, {"通过", "不通过"}});
  const bool negative = rules::legibly_negative(input, {});
  (void)rules::contradicts_a_pass(input, {});
  // A closing mark with no opening one makes a draft of all that comes before it.
  if (rules::clear_of_thinking(input).data() != input.data()) return;
  if (!input.starts_with(text::byte_order_mark)) {
    expect(rules::legibly_negative("<think>verdict: reject</think>\n" + reply, {}) == negative,
           "a draft's verdict does not count");
  }
  expect(rules::legibly_negative("verdict: reject\n" + reply, {}), "nothing that follows hides a verdict");
  expect(!rules::legibly_negative("<think>" + reply, {}), "an unfinished draft has no verdict");
}

}  // namespace bailiff::fuzz
