#pragma once

#include <map>
#include <set>

#include "messages/handoff.hpp"
#include "messages/work.hpp"

namespace bailiff::rules {

/// Sorts in the order of service.
using Rank = std::pair<std::int64_t, HandoffKey>;

[[nodiscard]] inline Rank rank_of(const Handoff& handoff) {
  return {-handoff.policy.priority, handoff.key};
}

/// A rank as one number, by which the store lists the queue. Priorities beyond a million either way share one
/// band of them, in which only their keys are in order.
inline constexpr std::int64_t places_in_a_band = 1'000'000'000'000;
[[nodiscard]] std::int64_t place_in_line(Rank rank);
/// How far the queue must have been read, for all that rank before this one to be known.
[[nodiscard]] std::int64_t horizon_for(Rank rank);

struct Parties {
  std::vector<Asker> askers;
  /// Its askers may not take it.
  bool independent = false;
  /// Nor may these, who have another seat of its panel.
  std::vector<Asker> voters;

  bool operator==(const Parties&) const = default;
};

/// What may put a handoff out of one worker's reach.
struct Origin {
  std::string resource_id;
  /// Neighbours in a long queue mostly have the same, and share them.
  std::shared_ptr<const Parties> parties;
};

/// The handoffs of one lane that could start now.
///
/// A worker may be barred from any number at the front, by its token's limits or because they are its own. It
/// then gets a bookmark, so that its next claim need not pass them all again.
class ReadyLine {
 public:
  /// `origin` must stay where it is until `erase`.
  void insert(Rank rank, const Origin& origin);
  void erase(Rank rank);

  [[nodiscard]] bool empty() const { return ready_.empty(); }
  [[nodiscard]] Rank first() const { return ready_.begin()->first; }
  /// The first that this worker may take. Only if the line `bars_some` does it matter who it is.
  [[nodiscard]] std::optional<Rank> first_for(const Claimant& worker, bool bars_some);

 private:
  /// As much of a worker as decides what it is barred from.
  struct Taker {
    Limits limits;
    std::optional<std::string> caller;
    std::optional<std::string> session_id;

    auto operator<=>(const Taker&) const = default;
    [[nodiscard]] bool may_take(const Origin& origin) const;
  };

  /// Of all that come before `next`, its taker may take only those in `behind`.
  struct Bookmark {
    Rank next;
    std::set<Rank> behind;
  };

  [[nodiscard]] std::optional<Rank> first_for(const Taker& taker);

  std::map<Rank, const Origin*> ready_;
  std::map<Taker, Bookmark> bookmarks_;
};

}  // namespace bailiff::rules
