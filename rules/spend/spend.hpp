#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"
#include "messages/route.hpp"
#include "messages/work.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

// What a call may cost, and what it did.

[[nodiscard]] Amount amount_for(const std::optional<Price>& price, const Usage& usage);

/// What a call over the route is charged at, which in a batch is not its stated price.
[[nodiscard]] std::optional<Price> price_of_a_call(const Route& route);

/// `reserved` is for the next attempt at a handoff.
[[nodiscard]] Cost cost_over(const Route& route, const Handoff& handoff, const Amount& reserved);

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
