#pragma once

#include "rules/panels/count.hpp"

// A panel's verdict is a count of its seats' results, by its submitter's rule.
namespace bailiff::rules {

class Tally {
 public:
  /// The panel and the seats must outlive it. A result whose seal is broken is not counted.
  Tally(const Panel& panel, const std::vector<const Handoff*>& seats);

  /// Whether no vote that is yet to come could change the outcome.
  [[nodiscard]] bool is_decided() const { return count_.passes.has_value(); }

  /// The places of the seats to open once no other is sitting: the rung that a ladder has got to, or a
  /// tie-break whose vote could decide.
  [[nodiscard]] std::vector<std::int64_t> next_to_open() const;

  /// The output of the panel's result. It is decided.
  [[nodiscard]] json::Object output() const;

  /// A negative reply that was thrown away, if the panel passes and would not have, had that been a vote.
  [[nodiscard]] std::optional<AnswerNote> decisive_discard() const;

  /// Those that voted, in the panel's order.
  [[nodiscard]] std::vector<const Handoff*> voters() const;
  /// Those of them that the verdict rests on: for a ladder, its deciding rung's.
  [[nodiscard]] std::vector<const Handoff*> deciders() const;

 private:
  const Panel& panel_;
  /// These two are by seat.
  std::vector<const Handoff*> voters_;
  Votes votes_;
  Count count_;
};

}  // namespace bailiff::rules
