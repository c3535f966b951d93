#pragma once

#include "messages/calls.hpp"
#include "rules/reviews/holds.hpp"

// A review is a question that waits on a human route. A panel's is one review, whichever seat names it.
namespace bailiff::rules {

/// One page of the handoffs that are with people.
[[nodiscard]] HandoffFilter with_people(const Limits& limits, HandoffKey after);

/// The same for all the seats of a panel, and for all the attempts of a handoff.
[[nodiscard]] const std::string& review_id_of(const Handoff& handoff);

/// Whether the route's reviewers, the gate's independence and its own limits let the caller answer.
[[nodiscard]] bool may_answer_on(const Route& route, const Caller& caller, const Handoff& handoff,
                                 std::string_view worker_class);

/// Whether the caller may see and answer this attempt, which is on a human route.
[[nodiscard]] bool may_review(const Caller& caller, const Handoff& handoff, const Attempt& attempt,
                              const std::vector<Route>& routes);

/// What a caller that `may_review` an attempt can do about it. All that it is given must outlive it.
class Review {
 public:
  /// `handoff` has its kin.
  Review(const Caller& caller, const Handoff& handoff, const Attempt& named,
         const std::vector<Route>& routes);

  [[nodiscard]] bool is_open() const { return !open_.empty(); }
  /// Whether the inbox lists it under this attempt, and not under another seat's.
  [[nodiscard]] bool is_listed() const {
    return is_open() && open_.front().attempt->id == named_.attempt->id;
  }
  /// The attempts that would take the caller's answer, with the one that it named first.
  [[nodiscard]] Holds::Seats seats() const;

  /// Tells a person why it is not open.
  [[nodiscard]] Problem ended() const;

  struct Seat {
    const Handoff* handoff = nullptr;
    const Attempt* attempt = nullptr;
  };

  /// Where an answer with this hash goes. If that is an open seat, it is held until the answer is stored.
  [[nodiscard]] Expected<Seat> seat_for(const Hash& answer, Holds& holds, Instant now) const;

 private:
  const Caller& caller_;
  Seat named_;
  /// These two are in the panel's order.
  std::vector<Seat> open_;
  std::vector<Seat> cancelled_;
  std::optional<Seat> own_vote_;
};

}  // namespace bailiff::rules
