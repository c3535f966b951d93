#pragma once

#include "json/value.hpp"

namespace bailiff::rules {

/// So that one answer cannot keep a thread searching. Any more count as not found.
inline constexpr std::size_t most_quotes_checked = 1000;

/// The places in `output` that `pointers` lead to, whose quote is in no string of `input`. White space, quote
/// marks, dashes, emphasis, letter case and normalisation make no difference, and an ellipsis stands for any
/// words. A list at such a place is a list of quotes, and null is none.
[[nodiscard]] std::vector<std::string> unverified_quotes(const json::Value& input, const json::Value& output,
                                                         const std::vector<std::string>& pointers);

struct Quote {
  /// Its pointer in the output.
  std::string place;
  const json::Value* words = nullptr;
  /// The object that it is a member of, if any.
  const json::Value* holder = nullptr;
};

/// What `pointers` lead to, up to one more than are checked.
[[nodiscard]] std::vector<Quote> quotes_in(const json::Value& output,
                                           const std::vector<std::string>& pointers);

/// Finds quotes in one text, by the same rules.
class QuoteFinder {
 public:
  explicit QuoteFinder(std::string_view text);

  /// The line on which it first starts, counted from 1.
  [[nodiscard]] std::optional<std::int64_t> line_of(std::string_view quote) const;

 private:
  std::string squeezed_;
  /// Where each line ends in that.
  std::vector<std::size_t> ends_;
};

}  // namespace bailiff::rules
