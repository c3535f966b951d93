#pragma once

#include "messages/handoff.hpp"

// A panel's verdict is a count by its submitter's rule. A seat without a result is no vote either way.
namespace bailiff::rules {

/// Whether no vote that is yet to come could change the outcome of these.
[[nodiscard]] inline bool decides(const Panel& panel, std::int64_t positive, std::int64_t against) {
  return positive >= panel.votes_needed || std::ssize(panel.seats) - against < panel.votes_needed;
}

class Tally {
 public:
  /// The panel and the seats must outlive it. A result whose seal is broken is not counted.
  Tally(const Panel& panel, const std::vector<const Handoff*>& seats);

  /// Whether no vote that is yet to come could change the outcome.
  [[nodiscard]] bool is_decided() const { return is_decided_with(0, 0); }
  [[nodiscard]] bool one_more_could_decide() const { return is_decided_with(1, 0) || is_decided_with(0, 1); }

  /// The output of the panel's result. It is decided.
  [[nodiscard]] json::Object output() const;

  /// A negative reply that was thrown away, if the panel passes and would not have, had that been a vote.
  [[nodiscard]] std::optional<AnswerNote> decisive_discard() const;

  /// Those that voted, in the panel's order.
  [[nodiscard]] const std::vector<const Handoff*>& voters() const { return voters_; }

 private:
  [[nodiscard]] bool is_decided_with(std::int64_t more_for, std::int64_t more_against) const;

  const Panel& panel_;
  std::vector<const Handoff*> voters_;
  std::vector<std::string> names_;
  std::int64_t positive_ = 0;
  std::int64_t flagged_ = 0;
  std::optional<AnswerNote> discarded_;
};

}  // namespace bailiff::rules
