#pragma once

#include "rules/standing/carrier.hpp"

// All that comes of a submit: its handoff, a verdict that is carried to it, its item and its checkpoint.
namespace bailiff::rules {

[[nodiscard]] Expected<Decision> submit(const Found& found, const Submission& submission,
                                        const std::optional<Checkpoint>& checkpoint, const Court& court,
                                        WallTime now);

/// How things would be after a submit. What that would store has the key 0.
/// `status` finds that from hashes alone, and so does `run` before it sends any text.
struct Foreseen {
  std::string handoff_id;
  Docket docket;
  Item item;
  bool changes_nothing = false;
  json::Value ignored;

  /// One of the docket's, with its seats and appeals.
  [[nodiscard]] Handoff with_kin(Handoff handoff) const;
};

[[nodiscard]] Expected<Foreseen> foresee(Found found, const Submission& submission,
                                         const std::vector<Route>& routes);

}  // namespace bailiff::rules
