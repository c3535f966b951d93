#pragma once

#include "rules/routing/experience.hpp"
#include "rules/spend/treasury.hpp"

// The terms of a handoff's next call, and the most that it can cost on them.
// The terms and the reservation commit with the claim. So a call without a schema, or with a higher limit, is
// a new attempt with a reservation of its own, on a node and in a batch alike.
namespace bailiff::rules {

struct Size {
  std::int64_t bytes = 0;
  Outline outline;
};

[[nodiscard]] inline Size size_of(const Handoff& handoff) {
  return {handoff.question_bytes, handoff.outline};
}

/// The limits at which a handoff's replies have been cut off.
struct Cuts {
  std::map<std::string, std::int64_t> by_route;
  /// The highest that a cap had lowered.
  std::int64_t at_cap = 0;
  /// The routes that have refused it with a raised limit.
  std::set<std::string> too_high_on;

  /// On that route, or by a cap; 0 if none was.
  [[nodiscard]] std::int64_t longest_on(const std::string& route) const;
  auto operator<=>(const Cuts&) const = default;
};

[[nodiscard]] Cuts cuts_of(const Handoff& handoff);

struct Booking {
  Terms terms;
  /// A token for each byte of the prompt that has not been counted yet, and the longest output.
  Amount worst;
  Treasury::Room room = Treasury::Room::now;
};

/// With the whole of the limit that is due.
[[nodiscard]] Booking booking_for(const Route& route, const Size& size, const Cuts& cuts = {},
                                  const Experience& experience = {});

/// As that, but if the payers' caps could never allow it, with the highest limit that they do. If no limit
/// that is worth trying fits, it has the lowest such, and no room.
[[nodiscard]] Booking booking_within(const Treasury& treasury, const Treasury::Payers& payers,
                                     const Route& route, const Size& size, const Cuts& cuts,
                                     const Experience& experience);

/// What a call reserves with the lowest limit that is worth trying. No lower cap lets it start.
[[nodiscard]] Amount cheapest_call(const Route& route, const Size& size, const Cuts& cuts);

/// The most that a call can cost, however far its limit has been raised.
[[nodiscard]] Amount dearest_call(const Route& route, const Size& size);

/// For our own words around a question, and the provider's.
[[nodiscard]] std::int64_t framing_tokens(const Outline& outline);

}  // namespace bailiff::rules
