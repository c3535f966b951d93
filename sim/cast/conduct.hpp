#pragma once

#include "sim/world/world.hpp"

// What a simulated pipeline asks, and what a simulated reviewer makes of it.

namespace bailiff::sim {

/// The pipeline's session.
inline constexpr const char* session_name = "book";
/// The one that the pipeline has a grant for.
inline constexpr const char* permission_name = "canon_write";

inline constexpr std::size_t bible_bytes = 3000;

/// The body of a `submit`.
[[nodiscard]] json::Object question_for(const HandoffPlan& plan);
[[nodiscard]] json::Object question_for(const HandoffPlan& plan, const AsidePlan& aside);

/// What a worker or a route is going to do with one packet.
struct Conduct {
  enum class End { answers, fails, hangs };

  End end = End::answers;
  Millis takes{};
  std::string verdict;
  /// Its reply, or as much of it as comes before a failure.
  std::string text;
};

/// Picks the verdict, and offers the faults of a reviewer their chance.
[[nodiscard]] Conduct conduct_of(World& world, const std::string& reviewer, const Habit& habit,
                                 const json::Value& packet);

/// An output that meets the contract, and that no other attempt gives.
[[nodiscard]] json::Object output_for(const json::Value& packet, std::string_view verdict);

}  // namespace bailiff::sim
