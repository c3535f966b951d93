#pragma once

#include "messages/problem.hpp"
#include "messages/route.hpp"
#include "messages/submission.hpp"

// Which of the verdicts on a question a gate may use. A reject stands whoever gave it, and a pass belongs to
// its judge.
namespace bailiff::rules {

/// It gives a gate's own verdict: it is no vote, no appeal and no aside.
[[nodiscard]] inline bool is_ruling(const Handoff& handoff) {
  return handoff.semantic && !handoff.needs_a_new_judge() && !handoff.aside();
}

/// The gate itself for the first, and then `GATE#judge-2` and so on.
[[nodiscard]] std::string gate_of_judge(std::string_view gate, std::int64_t number);

/// Those whose answers make its verdict: the seats that voted, or else itself.
[[nodiscard]] std::vector<const Dossier*> voters_of(const Dossier& ruling, const Docket& docket);

/// Those of them that it rests on: for a ladder, the seats of the rung that decided.
[[nodiscard]] std::vector<const Dossier*> deciders_of(const Dossier& ruling, const Docket& docket);

/// The last of its appeals that has been heard, or else itself.
[[nodiscard]] const Dossier& last_heard(const Dossier& first, const Docket& docket);

/// Whether the routes of a class still have the judge that gave this result, or cannot tell.
[[nodiscard]] bool has_its_judge(const Handoff& answered, const std::string& worker_class,
                                 const std::vector<Route>& routes);

/// Why a verdict cannot be carried to a handoff, as the code and the words of an invalid answer.
struct Obstacle {
  std::string code;
  std::string reason;
};
[[nodiscard]] std::optional<Obstacle> obstacle_to_carrying(const Dossier& origin, const Handoff& to,
                                                           const std::vector<std::string>& forbidden_text,
                                                           const Docket& docket);

/// Refuses to go by the verdicts of other handoffs than `own`, if one of them has been altered.
[[nodiscard]] std::optional<Problem> check_verdicts_intact(const Docket& docket, const Handoff& own);

/// A handoff in search of a verdict.
struct Seeker {
  const Handoff& handoff;
  const std::vector<std::string>& forbidden_text;
  const Docket& docket;
  const std::vector<Route>& routes;

  /// The one at this gate that has its resource too.
  [[nodiscard]] const Dossier* own_at(std::string_view gate) const;

  /// The other one at this gate whose verdict it takes, or waits for. Of several, a reject wins.
  [[nodiscard]] const Dossier* origin_at(std::string_view gate) const;

  /// The verdicts, votes and asides that a class has given at its gate, or its route under another class, and
  /// that still count. Rejects come first, and of each kind those that were not carried.
  [[nodiscard]] std::vector<const Dossier*> votes_of(const std::string& worker_class) const;

  /// One that its class is about to answer, where either of the two is an aside.
  [[nodiscard]] const Dossier* open_for_its_class() const;

  /// The gate at which its verdict is, or is to be asked for: its own, or `GATE#judge-N` for a later judge.
  [[nodiscard]] std::string gate_to_ask() const;

 private:
  /// Whether a result is one that the present judge, or the present panel, need not give again.
  [[nodiscard]] bool still_counts(const Handoff& ruling) const;
};

}  // namespace bailiff::rules
