#pragma once

#include <memory>
#include <string>

#include "platform/fallible.hpp"

namespace re2 {
class RE2;
}

namespace bailiff::json {

struct PatternError {
  std::string reason;
};

/// An ECMAScript regular expression that matches in linear time, so lookaround and back-references are
/// refused.
class Pattern {
 public:
  [[nodiscard]] static Fallible<Pattern, PatternError> compile(std::string_view source);

  /// Whether it matches anywhere in `text`.
  [[nodiscard]] bool found_in(std::string_view text) const;
  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::shared_ptr<const re2::RE2> compiled_;
};

/// Equality under Unicode's simple case folding.
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

}  // namespace bailiff::json
