#pragma once

#include "messages/handoff.hpp"
#include "messages/problem.hpp"

// A panel as its submitter wrote it.
namespace bailiff::rules {

/// What the gate of an appeal has after its `#`. No seat's name starts with it.
inline constexpr std::string_view appeal_word = "appeal";

inline constexpr std::int64_t most_seats = 16;

/// `given` has passed the handoff's schema. `handoff` has its gate and its fingerprint, from which the seats
/// get their ids.
[[nodiscard]] Expected<Panel> panel_for(const Handoff& handoff, const json::Value& given);

/// Whether they differ only in the classes of their seats.
[[nodiscard]] bool count_alike(const Panel& a, const Panel& b);

/// For each seat of `existing`, the class that `repeat` gives it. They count alike.
[[nodiscard]] std::vector<std::string> classes_for(const Panel& existing, const Panel& repeat);

/// A new handoff on the same question, at the gate `GATE#NAME`. That of an appeal takes its place.
[[nodiscard]] Handoff offshoot_of(const Handoff& handoff, std::string_view name, std::string worker_class);

/// `appeal`, and for the appeal of an appeal `appeal-2`, and so on.
[[nodiscard]] std::string name_of_appeal(const Handoff& appealed);

/// Refuses a gate whose name is too long for an id.
[[nodiscard]] std::optional<Problem> check_gate_length(const Handoff& offshoot, const std::string& pointer);

}  // namespace bailiff::rules
