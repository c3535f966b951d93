#pragma once

#include "sim/simulation.hpp"

namespace bailiff::sim {

/// What happened, in order and in words: the notes, the journal's entries and the refusals that clients got.
/// Each is about a handoff's or an event's name, or about nothing.
[[nodiscard]] std::vector<Note> story_of(const Run& run);

/// Seconds since the start, to the millisecond.
[[nodiscard]] std::string moment_text(Millis time);

}  // namespace bailiff::sim
