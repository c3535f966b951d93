#pragma once

#include "messages/problem.hpp"
#include "messages/submission.hpp"

namespace bailiff::rules {

/// How the id of a verdict that is only in a ledger begins. Its entry's name follows.
inline constexpr std::string_view ledger_id_prefix = "ledger:";

/// Validates each `{name, entry, may_pass}` as any answer is, and adds those that may be carried. A problem
/// has the name of the one at fault as `entry`.
[[nodiscard]] std::optional<Problem> add_recorded(Submission& submission, const json::Array& given);

}  // namespace bailiff::rules
