#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"
#include "messages/route.hpp"
#include "messages/work.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

// What a call may cost, and what it did.

/// The most that one call can cost: a token for each byte of its prompt, and the longest output.
[[nodiscard]] Amount worst_case(const Route& route, std::int64_t question_bytes);

/// What is reserved for the next attempt at a handoff.
[[nodiscard]] Cost cost_over(const Route& route, const Handoff& handoff);

/// `cost`, with what the call really cost if its outcome tells.
[[nodiscard]] Cost settled(Cost cost, const Outcome& outcome);

/// Replaces an account's cap. What it has spent stays counted. Only an admin loosens a cap that an admin set.
/// `found` has the caps that were set before, and for a token's account the token.
[[nodiscard]] Expected<Decision> set_budget(const Found& found, const Cap& cap, const Caller& caller,
                                            WallTime now);

/// What the journal records of a budget.
[[nodiscard]] json::Object budget_facts(const Budget& budget);
[[nodiscard]] Cap cap_in_facts(const json::Value& facts);

}  // namespace bailiff::rules
