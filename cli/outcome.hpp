#pragma once

#include "cli/terminal.hpp"
#include "json/value.hpp"

// What a handoff view comes to, in a person's terms.
namespace bailiff::cli {

enum class Standing {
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

[[nodiscard]] Standing standing_of(const json::Value& view);

/// The verdict, or else the state.
[[nodiscard]] Table::Cell outcome_cell(const json::Value& view);

/// A string as it is, and any other value as JSON.
[[nodiscard]] std::string plain(const json::Value& value);

/// Who made an attempt: "on route NAME", or "by worker SESSION".
[[nodiscard]] std::string carrier_of(const json::Value& attempt);

/// A value laid out as YAML would have it, which reads better than JSON.
void print_outline(const json::Value& value, std::string indent);

}  // namespace bailiff::cli
