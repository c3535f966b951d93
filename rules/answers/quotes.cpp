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

class Search {
 public:
  explicit Search(const json::Value& input) : input_(input) {}

  void follow(const json::Value& value, std::span<const std::string> steps, const std::string& place) {
    if (missing.size() == most_listed) return;
    if (steps.empty() && !value.is_array()) {
      if (!value.is_null() && !is_quoted(value)) missing.push_back(place);
      return;
    }
    const auto rest = steps.subspan(steps.empty() ? 0 : 1);
    const auto leads_to = [&](std::string_view name) {
      return steps.empty() || steps.front() == "*" || steps.front() == name;
    };
    for (std::size_t i = 0; i < json::elements(value).size(); ++i) {
      if (leads_to(std::to_string(i))) follow(value.get_array()[i], rest, json::pointer_to(place, i));
    }
    for (const auto& member : json::members(value)) {
      if (leads_to(member.key()))
        follow(member.value(), rest, json::pointer_to(place, text::head(member.key(), longest_key)));
    }
  }

  std::vector<std::string> missing;

 private:
  bool is_quoted(const json::Value& value) {
    if (!value.is_string() || ++checked_ > most_quotes_checked) return false;
    if (texts_.empty()) texts_ = texts_in(input_);
    // A quote often takes the punctuation of the sentence that it is set in.
    const std::vector<std::string> pieces = pieces_of(value.get_string(), ".,;:");
    return pieces.empty() || std::ranges::any_of(texts_, [&](std::optional<std::string_view> rest) {
             return std::ranges::all_of(pieces, [&](const std::string& piece) {
               rest = after_first(piece, rest.value());
               return rest.has_value();
             });
           });
  }

  const json::Value& input_;
  /// No quote runs from one string of the input into the next.
  std::vector<std::string> texts_;
  std::size_t checked_ = 0;
};

}  // namespace

std::vector<std::string> unverified_quotes(const json::Value& input, const json::Value& output,
                                           const std::vector<std::string>& pointers) {
  if (pointers.empty()) return {};
  Search search(input);
  for (const std::string& pointer : pointers) {
    if (const auto steps = json::pointer_steps(pointer)) search.follow(output, *steps, "");
  }
  return std::move(search.missing);
}

}  // namespace bailiff::rules
