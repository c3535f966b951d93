#pragma once

#include "messages/problem.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

/// Asks the same question at a new gate. The first verdict stands.
///
/// A verdict has one appeal, so a repeat buys no new judge. That appeal's verdict can be appealed in turn.
[[nodiscard]] Expected<Decision> appeal(const Found& found, const AppealTerms& terms, const Caller& caller,
                                        const StoreIdentity& store, WallTime now);

}  // namespace bailiff::rules
