#include "rules/quotes.hpp"

#include <cstring>
#include <span>

#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t most_listed = 20;
constexpr std::size_t longest_key = 100;

/// Unicode's white space, and the two invisible ones that editors leave between words.
bool is_space(char32_t point) {
  constexpr std::u32string_view others = U" \u0085\u00A0\u1680\u2028\u2029\u202F\u205F\u3000\uFEFF";
  return (point >= U'\t' && point <= U'\r') || (point >= U'\u2000' && point <= U'\u200B') ||
         others.find(point) != std::u32string_view::npos;
}

// Spaces are dropped, and not merged, because Chinese is wrapped where there is no space to merge.
std::string squeezed(std::string_view words) {
  std::u32string points = text::code_points(words);
  std::erase_if(points, is_space);
  return text::from_code_points(points);
}

/// A space parts the strings, so that no quote runs from one into the next.
void add_strings(const json::Value& value, std::string& all) {
  if (value.is_string()) all.append(squeezed(value.get_string())).push_back(' ');
  for (const json::Value& element : json::elements(value)) add_strings(element, all);
  for (const auto& member : json::members(value)) add_strings(member.value(), all);
}

class Search {
 public:
  explicit Search(const json::Value& input) { add_strings(input, text_); }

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
    const std::string quote = squeezed(value.get_string());
    // Unlike string::find, this takes linear time whatever the text.
    return memmem(text_.data(), text_.size(), quote.data(), quote.size()) != nullptr;
  }

  std::string text_;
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
