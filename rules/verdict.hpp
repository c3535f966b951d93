#pragma once

#include "messages/handoff.hpp"

namespace bailiff::rules {

struct Verdict {
  /// Null if the output has none.
  json::Value value;
  Polarity polarity = Polarity::neutral;
};

[[nodiscard]] bool is_positive(const json::Value& verdict, const VerdictRule& rule);

[[nodiscard]] Verdict verdict_of(const json::Value& output, const VerdictRule& rule);

/// Whether a reply that cannot be used still shows a negative verdict: outside any think block, the verdict's
/// key is followed by a whole value that is not positive.
[[nodiscard]] bool legibly_negative(std::string_view reply, const VerdictRule& rule);

}  // namespace bailiff::rules
