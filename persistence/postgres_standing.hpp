#pragma once

#include "messages/handoff.hpp"

// The document in `states.standing`: what can change in a handoff and has no column or table of its own.
// It holds no user's text, so it lacks each attempt's detail and reasons.
namespace bailiff::postgres {

[[nodiscard]] std::string standing_of(const Handoff& handoff);

/// Fills in those members of `handoff`.
void read_standing(const json::Value& standing, Handoff& handoff);

/// What `states.transport` holds.
[[nodiscard]] std::optional<std::string_view> active_transport(const Handoff& handoff);

}  // namespace bailiff::postgres
