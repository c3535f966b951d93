#include "rules/answers/reading.hpp"

#include <bit>
#include <unordered_set>

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/strings.hpp"
#include "messages/route.hpp"
#include "platform/text.hpp"
#include "rules/answers/validation.hpp"

namespace bailiff::rules {
namespace {

// In fortieths of a token.
constexpr std::int64_t per_token = 40;
constexpr std::int64_t per_word = 24;
constexpr std::int64_t per_ideograph = 15;

bool is_within(char32_t point, char32_t first, char32_t last) {
  return point >= first && point <= last;
}

/// Kana and hangul count by the word, as one token can hold eleven kana.
bool is_letter(char32_t point) {
  return is_within(point, U'0', U'9') || is_within(point | 0x20U, U'a', U'z') ||
         is_within(point, U'\u00C0', U'\u1FFF') ||
         (is_within(point, U'\u3040', U'\u30FF') && point != U'・') || is_within(point, U'\uAC00', U'\uD7AF');
}

/// "don't" can be one token.
bool continues_word(char32_t point) {
  return is_letter(point) || point == U'\'' || point == U'’';
}

bool is_ideograph(char32_t point) {
  return is_within(point, U'\u3400', U'\u4DBF') || is_within(point, U'\u4E00', U'\u9FFF');
}

bool is_valid_negative(const Dossier& dossier, const Attempt& attempt, const Answer& answer) {
  const Assessment assessment = assess(dossier, attempt, answer);
  return assessment.reasons.empty() && assessment.verdict.polarity == Polarity::negative;
}

}  // namespace

std::int64_t token_floor(std::string_view text) {
  const std::u32string points = text::code_points(text);
  std::unordered_set<std::u32string_view> clauses;
  std::int64_t floor = 0;
  for (auto at = points.begin(); at != points.end();) {
    if (is_letter(*at)) {
      floor += per_word;
      at = std::find_if_not(at, points.end(), continues_word);
    } else if (is_ideograph(*at)) {
      // Laughter and slogans pack tightly, so a repeated ideograph counts once, and a repeated clause as one.
      const auto end = std::find_if_not(at, points.end(), is_ideograph);
      const bool is_new = clauses.emplace(at, end).second;
      floor += per_ideograph;
      while (++at != end) floor += is_new && *at != *std::prev(at) ? per_ideograph : 0;
    } else {
      ++at;
    }
  }
  return floor / per_token;
}

std::int64_t floor_of_question(const Texts& texts) {
  const json::Glance question(texts.question);
  std::vector<std::string_view> strings;
  for (const auto* part : {"instructions", "rubric", "input"})
    json::add_strings(json::member(*question, part), strings);
  std::string all;
  for (const std::string_view text : strings) all.append(text).push_back('\n');
  return token_floor(all);
}

std::optional<Failure> dropped_prompt(const Dossier& dossier, const Attempt& attempt,
                                      const Outcome& outcome) {
  const auto kind = named<RouteKind>(attempt.provenance.transport);
  if (!kind || !Route{.kind = *kind}.asks_a_model()) return std::nullopt;
  const json::Value& usage =
      std::visit([](const auto& some) -> const json::Value& { return some.usage; }, outcome);
  // A server that does not count says 0.
  const std::int64_t read = json::integer_at(usage, "input_tokens");
  if (read <= 0) return std::nullopt;
  const std::int64_t floor = floor_of_question(*dossier.texts);
  const auto* answer = std::get_if<Answer>(&outcome);
  if (read >= floor || (answer != nullptr && is_valid_negative(dossier, attempt, *answer)))
    return std::nullopt;

  const auto ample = std::bit_ceil(static_cast<std::uint64_t>(dossier.handoff.question_bytes / 2 + 2048));
  return Failure{
      .code = "prompt_dropped",
      .detail = fmt::format(
          "The server read {} tokens of a question that has at least {}, so it dropped a part. Give "
          "the model a longer context (for Ollama, start it with OLLAMA_CONTEXT_LENGTH={}), or split the "
          "text. Then run `bailiff retry`.",
          read, floor, ample),
      .partial_reply =
          answer != nullptr ? answer->superseded + answer->text : std::get<Failure>(outcome).partial_reply,
      .model = std::visit([](const auto& some) { return some.model; }, outcome),
      .usage = usage};
}

}  // namespace bailiff::rules
