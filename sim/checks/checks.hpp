#pragma once

#include <fmt/core.h>

#include "messages/names.hpp"
#include "sim/checks/kinship.hpp"

// The checkers. They share no code with rules/, and know only what clients saw and what is stored, so they
// judge a real server's history as they do a simulated one.

namespace bailiff::sim {

BOOST_DEFINE_ENUM_CLASS(Promise, durability, one_owner, fencing, frozen_question, validity, finality,
                        flagging, once, authority, spending, routing, batches, panels, ladders, carrying,
                        ledger, asides, standing, reviews, erasure, succession, soundness, progress,
                        expectation)

/// The promise in a sentence.
[[nodiscard]] std::string_view wording_of(Promise promise);

struct Violation {
  Promise promise;
  std::string detail;
};

/// What one checker has found.
class Findings {
 public:
  Findings(Promise promise, std::vector<Violation>& all) : promise_(promise), all_(all) {}

  /// Returns `holds`.
  template <class... Args>
  bool require(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
    if (!holds) add(fmt::format(otherwise, std::forward<Args>(args)...));
    return holds;
  }

 private:
  void add(std::string detail);

  Promise promise_;
  std::vector<Violation>& all_;
};

/// Every promise that holds at any moment, whatever is unfinished. Each lists its first few violations.
[[nodiscard]] std::vector<Violation> judge(const Observations& observed);

void check_durability(const Observations& observed, Findings& findings);
void check_one_owner(const Observations& observed, Findings& findings);
void check_fencing(const Observations& observed, Findings& findings);
void check_frozen_question(const Observations& observed, Findings& findings);
void check_validity(const Observations& observed, Findings& findings);
void check_finality(const Observations& observed, Findings& findings);
void check_flagging(const Observations& observed, Findings& findings);
void check_once(const Observations& observed, Findings& findings);
/// Also that withheld text is not shown.
void check_authority(const Observations& observed, Findings& findings);
/// Also that no call costs more than it reserved, that a reply which was cut off gets more room, and that one
/// call fills a cache.
void check_spending(const Observations& observed, Findings& findings);
void check_routing(const Observations& observed, Findings& findings);
void check_batches(const Observations& observed, Findings& findings);
/// Also that a tie-break opens only when it is due.
void check_panels(const Observations& observed, Findings& findings);
/// A ladder keeps its rungs. The first that agrees on a verdict which it may give decides, and is named. A
/// rung opens in the commit of the last vote below it, and never after a failed seat. Every vote and its flag
/// count.
void check_ladders(const Observations& observed, Findings& findings);
void check_carrying(const Observations& observed, Findings& findings);
/// An aside revives no item's handoff, and a verdict that takes its answer is owed once. A class that has
/// answered a question is not asked it by a later submit, unless the answer may not be reused.
void check_asides(const Observations& observed, Findings& findings);
/// A measurement moves no item. A spot check's reject holds until an appeal overturns it, and its pass lifts
/// no reject.
void check_standing(const Observations& observed, Findings& findings);
/// For a simulated run, whose people keep to the holds.
void check_reviews(const Observations& observed, Findings& findings);
/// This one needs the survey as it was made. The rest need its erased texts put back.
void check_erasure(const Observations& observed, Findings& findings);

/// Holds the boards against the items' own standing. The server keeps the boards in memory, so this is done
/// while it runs. It says nothing if the items change meanwhile.
void check_boards(const Ask& ask, Findings& findings);

/// What the providers still hold of the server's batches.
[[nodiscard]] std::vector<std::string> left_with_providers(const History& history);

/// "attempt 2 at ch1".
[[nodiscard]] std::string title_of(const Trail& trail);

/// The handoff views, whole or in part, that a reply holds.
[[nodiscard]] std::vector<const json::Value*> views_in(const CallRecord& call);

}  // namespace bailiff::sim
