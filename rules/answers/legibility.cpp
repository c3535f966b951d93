#include "rules/answers/legibility.hpp"

#include <algorithm>
#include <array>

#include "json/parse.hpp"
#include "json/pattern.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/answers/thinking.hpp"
#include "rules/answers/unwrap.hpp"
#include "rules/answers/verdict.hpp"
#include "rules/answers/verdict_words.hpp"

namespace bailiff::rules {
namespace {

/// Bounds the work for each mention of the key. No verdict is this long.
constexpr std::size_t max_value_bytes = 2048;

bool is_word_byte(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_';
}

std::string_view skipping(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

std::optional<json::Value> quoted_value(std::string_view text, std::string_view quote) {
  const auto close = text.find(quote, quote.size());
  if (close == std::string_view::npos) return std::nullopt;
  return json::Value(text::repaired(text.substr(quote.size(), close - quote.size())));
}

/// Typographic quotes, a full-width colon and JSON's escapes, as the plain characters that they stand for.
/// A fence loses its language, which is no verdict.
std::string plainly_spelt(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> spellings{{{"“", "\""},
                                                                                    {"”", "\""},
                                                                                    {"‘", "'"},
                                                                                    {"’", "'"},
                                                                                    {"：", ":"},
                                                                                    {"。", "."},
                                                                                    {"\\n", "\n"},
                                                                                    {"```json", "```"},
                                                                                    {"```JSON", "```"}}};
  for (const auto& [from, to] : spellings) text = text::replaced(text, from, to);
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const auto escaped =
        rest.starts_with("\\u") ? json::parse('"' + std::string(rest.substr(0, 6)) + '"') : json::Value();
    const bool is_escape = escaped && escaped->is_string();
    plain += is_escape ? json::string_of(*escaped) : rest.substr(0, 1);
    rest.remove_prefix(is_escape ? 6 : 1);
  }
  return plain;
}

/// A word with no quotes, as in `verdict: reject`. The first word of a sentence is not a whole value.
std::optional<json::Value> bare_value(std::string_view text, const VerdictRule& rule) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n,;:!}]()*`\"\\"));
  const std::string_view after = skipping(text.substr(word.size()), " \t");
  const bool ends_sentence = word.ends_with('.');
  if (word.empty() || (!ends_sentence && !after.empty() && is_word_byte(after.front()))) return std::nullopt;
  const std::string spelled =
      text::ascii_lower(text::repaired(word.substr(0, word.size() - (ends_sentence ? 1 : 0))));
  const auto cut_from = [&](const json::Value& positive) {
    return text::ascii_lower(positive.is_string() ? std::string(json::string_of(positive))
                                                  : json::write(positive))
        .starts_with(spelled);
  };
  if (word.size() == text.size() && std::ranges::any_of(rule.positive, cut_from)) return std::nullopt;
  auto literal = json::parse(spelled);
  return literal ? std::move(*literal) : json::Value(spelled);
}

/// The value that `text` gives its key, if it is all there. `text` starts just after the key.
std::optional<json::Value> whole_value(std::string_view text, const VerdictRule& rule) {
  text = skipping(skipping(text, "\"'\\*`"), " \t\r\n");
  if (!text.starts_with(':')) return std::nullopt;
  text = skipping(text.substr(1), " \t\r\n*`").substr(0, max_value_bytes);
  if (text.starts_with('"') || text.starts_with('{') || text.starts_with('[')) {
    if (auto value = json::parse_prefix(text)) return std::move(value->value);
    if (!text.starts_with('"')) return std::nullopt;
  }
  for (const std::string_view quote : {"\"", "'", "\\\""}) {
    if (text.starts_with(quote)) return quoted_value(text, quote);
  }
  return bare_value(text, rule);
}

/// As `whole_value`, for a string, list or object in well-formed JSON only.
std::optional<json::Value> json_value(std::string_view text, const VerdictRule& /*rule*/) {
  if (!text.starts_with('"')) return std::nullopt;
  text = skipping(text.substr(1), " \t\r\n");
  if (!text.starts_with(':')) return std::nullopt;
  text = skipping(text.substr(1), " \t\r\n").substr(0, max_value_bytes);
  if (!text.starts_with('"') && !text.starts_with('{') && !text.starts_with('[')) return std::nullopt;
  auto value = json::parse_prefix(text);
  return value ? std::optional(std::move(value->value)) : std::nullopt;
}

/// `rule`, with its positive values also as `plainly_spelt` leaves them.
VerdictRule with_plain_spellings(const VerdictRule& rule) {
  VerdictRule plain = rule;
  for (const json::Value& positive : rule.positive) {
    if (positive.is_string())
      plain.positive.emplace_back(plainly_spelt(std::string(json::string_of(positive))));
  }
  return plain;
}

/// Whether `value_after_key` finds a negative value after any mention of `key`, which is in lower case.
bool shows_negative(std::string_view visible, std::string_view key, const VerdictRule& rule,
                    const auto& value_after_key) {
  const std::string lower = text::ascii_lower(visible);
  for (auto at = lower.find(key); at != std::string_view::npos; at = lower.find(key, at + key.size())) {
    if (at > 0 && is_word_byte(lower[at - 1])) continue;
    const auto value = value_after_key(visible.substr(at + key.size()), rule);
    if (value && !is_positive(*value, rule)) return true;
  }
  return false;
}

/// In lower case. Empty if the verdict is the whole output.
std::string key_of(const VerdictRule& rule) {
  const auto steps = json::pointer_steps(rule.pointer);
  return !steps || steps->empty() ? "" : text::ascii_lower(steps->back());
}

bool gives_key_a_negative(const std::string& visible, std::string_view key, const VerdictRule& rule) {
  if (key.empty()) return false;
  // Plain spelling mends broken JSON, but breaks a sound value that has an escape or a typographic quote.
  return shows_negative(visible, key, rule, json_value) ||
         shows_negative(plainly_spelt(visible), key, with_plain_spellings(rule), whole_value);
}

bool breaks_off_in_evidence(std::string_view visible) {
  static const auto begun = json::Pattern::compile(R"("evidence"\s*:\s*\[\s*\{)");
  static const auto passed = json::Pattern::compile(R"("verdict"\s*:\s*"pass")");
  return begun->found_in(visible) && !passed->found_in(visible);
}

}  // namespace

bool contradicts_a_pass(std::string_view prose, const Vocabulary& vocabulary) {
  if (prose.empty()) return false;
  const std::string key = key_of(vocabulary.rule);
  const VerdictWords words = verdict_words_in(prose, key, vocabulary);
  if (words.starts_a_line || words.follows_the_key) return true;
  // A tag that closes after the output may be a mark of thinking that we do not know.
  const std::string_view after = prose.substr(std::min(prose.rfind(place_of_output), prose.size()));
  const auto tag = std::min(after.find("</"), after.find("[/"));
  if (tag != std::string_view::npos && legibly_negative(after.substr(tag), vocabulary)) return true;
  // Where the contract lists no verdicts, any that is not positive is negative. "Passed" only rewords one.
  VerdictRule rule = vocabulary.rule;
  rule.positive.insert(rule.positive.end(), {"passed", "passes", "accepted", "approved"});
  return vocabulary.listed.empty() && gives_key_a_negative(std::string(prose), key, rule);
}

bool legibly_negative(std::string_view reply, const Vocabulary& vocabulary) {
  if (vocabulary.rule.positive.empty()) return false;
  const std::string key = key_of(vocabulary.rule);
  const std::string visible = without_thinking(reply);
  if (gives_key_a_negative(visible, key, vocabulary.rule)) return true;
  if (vocabulary.is_standard && breaks_off_in_evidence(visible)) return true;
  const VerdictWords words = verdict_words_in(plainly_spelt(visible), key, vocabulary);
  return words.follows_the_key || words.is_a_sentence || (words.has_negative && !words.has_positive);
}

}  // namespace bailiff::rules
