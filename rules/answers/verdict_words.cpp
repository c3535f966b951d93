#include "rules/answers/verdict_words.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/unicode.hpp"
#include "rules/answers/verdict.hpp"

namespace bailiff::rules {
namespace {

using Text = std::u32string_view;
/// Bounds the work at each place in a text. No verdict is this long, nor the way from its key to it.
constexpr std::size_t reach = 64;

std::u32string spelling_of(std::string_view words) {
  return text::code_points(text::folded(words));
}

/// Each word, and whether it is positive.
using Words = std::map<std::u32string, bool, std::less<>>;

Words words_of(const Vocabulary& vocabulary) {
  json::Array verdicts = vocabulary.listed;
  if (verdicts.empty()) {
    verdicts = vocabulary.rule.positive;
    verdicts.insert(verdicts.end(), {"reject", "fail"});
  }
  Words words;
  for (const json::Value& verdict : verdicts) {
    // A number is in too many sentences, and so is `true`, unless the contract has nothing else to say.
    if (!verdict.is_string() && (!verdict.is_bool() || vocabulary.listed.empty())) continue;
    const auto word =
        spelling_of(verdict.is_string() ? std::string(json::string_of(verdict)) : json::write(verdict));
    if (!word.empty()) words.emplace(word, is_positive(verdict, vocabulary.rule));
  }
  return words;
}

/// The longest, as one verdict may hold another: 不通过 and 通过, or "pass with changes" and "pass".
Words::const_iterator word_starting(Text rest, const Words& words) {
  auto longest = words.end();
  for (std::size_t size = 1; size <= std::min(rest.size(), reach); ++size) {
    const auto word = words.lower_bound(rest.substr(0, size));
    if (word == words.end() || !word->first.starts_with(rest.substr(0, size))) break;
    if (word->first.size() == size) longest = word;
  }
  return longest;
}

bool is_inside_a_word(Text text, std::size_t at) {
  const auto joins = [](char32_t point) {
    return point == U'_' || text::kind_of(point) == text::Kind::letter;
  };
  return at > 0 && at < text.size() && joins(text[at - 1]) && joins(text[at]);
}

Text without_trailing(Text text, Text points) {
  return text.substr(0, text.find_last_not_of(points) + 1);
}

bool ends_at_a_line_start(Text before) {
  before = without_trailing(before, U" \t*#>`\"“[");
  return before.empty() || before.ends_with(U'\n');
}

bool ends_with_key(Text before, Text key) {
  constexpr Text between = U" \t\r\n*`\"'“”‘’:=-–—>→[";
  before = without_trailing(before, between);
  if (before.ends_with(U" is")) before = without_trailing(before.substr(0, before.size() - 3), between);
  return !key.empty() && before.ends_with(key) && !is_inside_a_word(before, before.size() - key.size());
}

/// Words that a model may use in place of the key.
bool ends_with_label(Text before) {
  constexpr std::array labels{U"answer",   U"assessment", U"conclusion",     U"decision", U"judgement",
                              U"judgment", U"outcome",    U"recommendation", U"result"};
  return std::ranges::any_of(labels, [&](Text label) { return ends_with_key(before, label); });
}

bool starts_with_a_stop(Text after) {
  if (after.starts_with(U" - ")) return true;
  const auto next = after.substr(0, reach).find_first_not_of(U" \t*`\"”]");
  return next == Text::npos || Text(U"\r\n.!:。–—").find(after[next]) != Text::npos;
}

}  // namespace

VerdictWords verdict_words_in(std::string_view text, std::string_view key, const Vocabulary& vocabulary) {
  const Words words = words_of(vocabulary);
  const std::u32string folded_key = spelling_of(key);
  const std::u32string folded = spelling_of(text);
  const Text all = folded;
  VerdictWords found;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const auto word = is_inside_a_word(all, at) ? words.end() : word_starting(all.substr(at), words);
    if (word == words.end()) continue;
    const std::size_t end = at + word->first.size();
    const Text before = all.substr(0, at).substr(at - std::min(at, reach + folded_key.size()));
    const bool is_negative = !word->second;
    const bool is_whole = !is_inside_a_word(all, end);
    if (is_whole) (is_negative ? found.has_negative : found.has_positive) = true;
    if (is_negative) {
      // "Rejected." is as plain as "Reject.", but within a sentence it may be about anything.
      const Text after = all.substr(end + (all.substr(end).starts_with(U"ed") ? 2 : 0));
      const bool has_stop = starts_with_a_stop(after);
      const bool opens_line = ends_at_a_line_start(before);
      found.follows_the_key |= ends_with_key(before, folded_key) || (has_stop && ends_with_label(before));
      found.is_a_sentence |= has_stop && (opens_line || (!is_whole && before.ends_with(U" is ")));
      // "No problems found." is no no.
      found.starts_a_line |= opens_line && (has_stop || (is_whole && !all.substr(at).starts_with(U"no ")));
    }
    if (!is_whole) continue;
    at = end - 1;
  }
  return found;
}

}  // namespace bailiff::rules
