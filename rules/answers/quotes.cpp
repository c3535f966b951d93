#include "rules/answers/quotes.hpp"

#include <cstring>
#include <span>

#include "json/strings.hpp"
#include "platform/text.hpp"
#include "platform/unicode.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t most_listed = 20;
constexpr std::size_t longest_key = 100;

/// What a typesetter, an editor or Markdown may change is dropped. So are spaces, and not merged, because
/// Chinese is wrapped where there is no space to merge.
std::string squeezed(std::string_view words) {
  std::u32string points = text::code_points(text::folded(words));
  std::erase_if(points, [](char32_t point) {
    const text::Kind kind = text::kind_of(point);
    return kind == text::Kind::space || kind == text::Kind::dash || kind == text::Kind::quote_mark ||
           point == U'_' || point == U'*';
  });
  std::ranges::replace(points, U'。', U'.');
  return text::replaced(text::from_code_points(points), "⋯", "...");
}

/// The stretches between ellipses, each without `edges` at its ends.
std::vector<std::string> pieces_of(std::string_view words, std::string_view edges) {
  const std::string all = text::replaced(text::replaced(squeezed(words), "[...]", ".."), "(...)", "..");
  std::vector<std::string> pieces;
  for (auto from = all.find_first_not_of(edges); from != std::string::npos;) {
    const auto end = all.find("..", from);
    std::string& piece = pieces.emplace_back(all, from, end - from);
    piece.erase(piece.find_last_not_of(edges) + 1);
    from = all.find_first_not_of(edges, end);
  }
  return pieces;
}

/// Unlike string::find, this takes linear time whatever the text.
std::optional<std::string_view> after_first(std::string_view piece, std::string_view text) {
  const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), piece.data(), piece.size()));
  return found != nullptr ? std::optional(text.substr(found - text.data() + piece.size())) : std::nullopt;
}

std::vector<std::string> texts_in(const json::Value& input) {
  std::vector<std::string_view> strings;
  json::add_strings(input, strings);
  std::vector<std::string> texts;
  texts.reserve(strings.size());
  for (const std::string_view one : strings) texts.push_back(text::joined(pieces_of(one, "."), ""));
  return texts;
}

/// What is left of `text` after the first of `pieces`, if they are all there in order.
std::optional<std::string_view> after_first_of(const std::vector<std::string>& pieces,
                                               std::string_view text) {
  std::optional<std::string_view> first;
  for (const std::string& piece : pieces) {
    const auto rest = after_first(piece, text);
    if (!rest) return std::nullopt;
    text = *rest;
    if (!first) first = rest;
  }
  return first;
}

/// A quote often takes the punctuation of the sentence that it is set in.
constexpr std::string_view loose_ends = ".,;:";

void follow(Quote at, std::span<const std::string> steps, std::vector<Quote>& found) {
  const json::Value& value = *at.words;
  if (found.size() > most_quotes_checked) return;
  if (steps.empty() && !value.is_array()) {
    if (!value.is_null()) found.push_back(std::move(at));
    return;
  }
  const auto rest = steps.subspan(steps.empty() ? 0 : 1);
  const auto leads_to = [&](std::string_view name) {
    return steps.empty() || steps.front() == "*" || steps.front() == name;
  };
  for (std::size_t i = 0; i < json::elements(value).size(); ++i) {
    if (leads_to(std::to_string(i)))
      follow({json::pointer_to(at.place, i), &value.get_array()[i], at.holder}, rest, found);
  }
  for (const auto& member : json::members(value)) {
    if (leads_to(member.key()))
      follow({json::pointer_to(at.place, text::head(member.key(), longest_key)), &member.value(), &value},
             rest, found);
  }
}

}  // namespace

std::vector<Quote> quotes_in(const json::Value& output, const std::vector<std::string>& pointers) {
  std::vector<Quote> found;
  for (const std::string& pointer : pointers) {
    if (const auto steps = json::pointer_steps(pointer)) follow({"", &output}, *steps, found);
  }
  return found;
}

std::vector<std::string> unverified_quotes(const json::Value& input, const json::Value& output,
                                           const std::vector<std::string>& pointers) {
  const std::vector<Quote> quotes = quotes_in(output, pointers);
  // No quote runs from one string of the input into the next.
  const std::vector<std::string> texts = quotes.empty() ? std::vector<std::string>() : texts_in(input);
  const auto is_there = [&](std::string_view words) {
    const std::vector<std::string> pieces = pieces_of(words, loose_ends);
    return pieces.empty() || std::ranges::any_of(texts, [&](const std::string& one) {
             return after_first_of(pieces, one).has_value();
           });
  };
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < quotes.size() && missing.size() < most_listed; ++i) {
    if (i >= most_quotes_checked || !quotes[i].words->is_string() ||
        !is_there(json::string_of(*quotes[i].words)))
      missing.push_back(quotes[i].place);
  }
  return missing;
}

// Full stops are left out on both sides, since an ellipsis may be broken over two lines.
QuoteFinder::QuoteFinder(std::string_view text) {
  for (const std::string& line : text::split(text, '\n')) {
    for (const std::string& piece : pieces_of(line, ".")) squeezed_ += text::replaced(piece, ".", "");
    ends_.push_back(squeezed_.size());
  }
}

std::optional<std::int64_t> QuoteFinder::line_of(std::string_view quote) const {
  std::vector<std::string> pieces = pieces_of(quote, loose_ends);
  for (std::string& piece : pieces) std::erase(piece, '.');
  const auto rest = after_first_of(pieces, squeezed_);
  if (!rest) return std::nullopt;
  const std::size_t start = squeezed_.size() - rest->size() - pieces.front().size();
  return std::ranges::upper_bound(ends_, start) - ends_.begin() + 1;
}

}  // namespace bailiff::rules
