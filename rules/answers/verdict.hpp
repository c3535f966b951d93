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

}  // namespace bailiff::rules
