#pragma once

#include "cli/output/terminal.hpp"
#include "rules/answers/upshot.hpp"

// What a handoff view comes to, in a person's terms.
namespace bailiff::cli {

using rules::has_flag;
using rules::Upshot;
using rules::upshot_of;

/// The verdict, or else the state.
[[nodiscard]] Table::Cell outcome_cell(const json::Value& view);

/// The output's own words for its verdict. For a panel, a line for each vote.
[[nodiscard]] std::string reason_given(const json::Value& view);

[[nodiscard]] bool is_pruned(const json::Value& view);
[[nodiscard]] bool is_carried(const json::Value& view);

/// How a seat of a panel, or either end of an appeal, stands: its verdict, or else its state.
[[nodiscard]] std::string outcome_of_tie(const json::Value& tie);

/// A string as it is, and any other value as JSON.
[[nodiscard]] std::string plain(const json::Value& value);

/// Who made an attempt: "on route NAME", or "by worker SESSION".
[[nodiscard]] std::string carrier_of(const json::Value& attempt);

/// A value laid out as YAML would have it, which reads better than JSON.
void print_outline(const json::Value& value, std::string indent);

}  // namespace bailiff::cli
