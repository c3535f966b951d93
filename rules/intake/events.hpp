#pragma once

#include <map>

#include "json/schema.hpp"
#include "messages/problem.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

/// The schema of each type's payload, by the type's name.
using EventTypes = std::map<std::string, json::Schema>;

/// Those that need no registering. They take any payload.
[[nodiscard]] EventTypes built_in_event_types();

[[nodiscard]] std::optional<Problem> check_event_type(const std::string& type, const EventTypes& types);

/// `request` fits the operation's schema. The time taken grows with its size, so no actor calls this.
[[nodiscard]] Expected<OutsideEvent> intake_event(const json::Value& request, const EventTypes& types,
                                                  const std::vector<Consumer>& consumers);

/// Stores it, unless its idempotency key has been seen: that is harmless with the same content, and a
/// conflict with any other.
[[nodiscard]] Expected<Decision> post_event(const Found& found, const OutsideEvent& posting,
                                            const Occasion& occasion);

/// The event that announces a semantic job's result.
[[nodiscard]] Event announce(const Handoff& handoff, WallTime now);

/// The configured consumers that a handoff's result is owed to.
[[nodiscard]] std::vector<std::string> consumers_of(const Handoff& handoff,
                                                    const std::vector<Consumer>& consumers);

/// What the journal records of an event.
[[nodiscard]] json::Object event_facts(const Event& event);

}  // namespace bailiff::rules
