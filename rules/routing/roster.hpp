#pragma once

#include <map>

#include "messages/handoff.hpp"
#include "messages/work.hpp"

namespace bailiff::rules {

[[nodiscard]] bool has_all(const std::vector<std::string>& declared, const std::vector<std::string>& needed);

/// An author is never handed its own job: not under its identity, and not under its session.
[[nodiscard]] bool is_among(const Claimant& worker, const std::vector<Asker>& askers);

/// The outside workers that have been seen lately. It only explains why a handoff waits.
class Roster {
 public:
  /// `time` may be ahead, for one that is waiting on a claim.
  void note(const std::shared_ptr<const Claimant>& worker, Instant time, Instant now);

  /// In order, from the worst to the best.
  enum class Match { nobody, lacks_capability, only_askers, only_voters, someone };
  [[nodiscard]] Match best_for(const Handoff& handoff, Instant now) const;

 private:
  struct Seen {
    std::shared_ptr<const Claimant> worker;
    Instant at;
  };

  /// By class, caller and session.
  std::map<std::tuple<std::string, std::string, std::string>, Seen> seen_;
  Instant next_sweep_;
};

}  // namespace bailiff::rules
