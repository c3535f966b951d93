#pragma once

#include <set>

#include "sim/checks/observations.hpp"

// How the handoffs on one question are related, from their views and the journal.

namespace bailiff::sim {

[[nodiscard]] bool is_ladder(const json::Value& handoff);

/// A measurement or a spot check, and not the appeal of one.
[[nodiscard]] bool is_aside(const json::Value& handoff);
[[nodiscard]] bool is_measurement(const json::Value& handoff);

/// The panel of a seat, and else the handoff itself.
[[nodiscard]] const json::Value& ruling_of(const Observations& observed, const json::Value& handoff);

/// The one from which its verdict was carried.
[[nodiscard]] const json::Value& origin_of(const Observations& observed, const json::Value& handoff);

/// The one to which its verdict was first given, which may be itself.
[[nodiscard]] const json::Value& first_hand_of(const Observations& observed, const json::Value& handoff);

/// Whether it is a gate's own verdict, and was carried an answer that only asides had had.
[[nodiscard]] bool takes_an_asides_answer(const Observations& observed, const json::Value& handoff);

/// The number of its first journal entry with this action, or else the highest number.
[[nodiscard]] std::int64_t sequence_of(const Observations& observed, const json::Value& handoff,
                                       std::string_view action);

/// Whether something that it asks for could forbid it another's pass.
[[nodiscard]] bool may_refuse_pass(const Observations& observed, const json::Value& handoff);

/// Who gave its result: the route, its model, the session and the reviewer.
[[nodiscard]] std::set<std::string> judge_of(const json::Value& handoff);

}  // namespace bailiff::sim
