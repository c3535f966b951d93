#pragma once

#include "json/value.hpp"

// What a handoff comes to. It is read from the view, which is all that a client of a server has.
namespace bailiff::rules {

enum class Upshot {
  passed,
  /// Valid, and owes no verdict.
  done,
  rejected,
  /// A pass beside a discarded negative.
  flagged,
  lacks_verdict,
  waiting,
  failed,
  cancelled
};

[[nodiscard]] Upshot upshot_of(const json::Value& view);

[[nodiscard]] bool has_flag(const json::Value& view, std::string_view flag);

}  // namespace bailiff::rules
