#pragma once

#include "messages/handoff.hpp"

// What callers see of panels and appeals.
namespace bailiff {

/// Adds `panel`, `seat_of`, `appeal_of` and `appealed_as`, each null if it does not apply. How the other
/// handoffs stand is shown only if they are among its kin.
void add_ties(json::Object& view, const Handoff& handoff);

/// Adds `votes` to a tally's result, which has its output already.
void add_votes(json::Object& result, const Texts& texts);

}  // namespace bailiff
