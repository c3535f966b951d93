#pragma once

#include "rules/panels/panel.hpp"
#include "rules/standing/judges.hpp"

// A verdict follows its question. Of the handoffs that ask one question at one gate, the first is put to a
// judge. The others follow it, and are carried what it gets.
namespace bailiff::rules {

/// What such decisions need of their process.
struct Court {
  const StoreIdentity& store;
  const std::vector<Consumer>& consumers;
  const std::vector<Route>& routes;
};

/// Puts one transaction together. Each function returns the handoff as the transaction leaves it.
class Carrier {
 public:
  Carrier(const Docket& docket, const Court& court, Occasion occasion, Transaction begun = {});

  /// Stores a new handoff. It follows another if it can, and otherwise is to be asked.
  Handoff begin(Handoff fresh, const std::shared_ptr<const Texts>& texts);

  /// Brings one that follows up to date with its origin, gives one that waits the answers that its judges
  /// have given meanwhile, and one with a result the appeals that its verdict has had under other names.
  /// `texts` are its own, with its question.
  Handoff catch_up(Handoff own, const Texts& texts);

  Handoff add(Change change);

  /// The store refuses it if what it rests on has changed.
  [[nodiscard]] Transaction finish() &&;

 private:
  Handoff follow(Handoff own, const Texts& texts, const Dossier* origin);
  Handoff carry_vote(Handoff own, const Dossier& origin);
  Handoff refuse(Handoff own, const Dossier& origin, const Obstacle& obstacle);
  Handoff carry_panel(Handoff own, const Texts& texts, const Dossier& origin);
  Handoff convene(Handoff own, const Texts& texts, const std::vector<const Dossier*>& votes,
                  const Handoff* origin);
  void hold_back_asides(const Handoff& panel);
  Handoff take_answers(Handoff own, const Texts& texts);
  Handoff take_votes(Handoff panel, const Texts& texts);
  Handoff carry_appeal(Handoff own, const Texts& texts);
  [[nodiscard]] const Dossier* origin_for(const Handoff& own, const Texts& texts) const;
  /// By seat; null for one that has none.
  [[nodiscard]] std::vector<const Dossier*> known_votes(const Handoff& panel, const Texts& texts) const;
  [[nodiscard]] std::vector<const Dossier*> seat_with_votes(Handoff& panel, const Texts& texts) const;
  [[nodiscard]] Attempt carried_attempt(const Handoff& own, const Handoff& origin) const;
  void rest_on(const Handoff& origin);
  void rest_on_unanswered(const Handoff& own);

  const Docket& docket_;
  const StoreIdentity& store_;
  const std::vector<Consumer>& consumers_;
  const std::vector<Route>& routes_;
  Occasion occasion_;
  Transaction transaction_;
  /// By id, with the hash of its input: those whose origin has lost its text, and which must not keep theirs.
  std::map<std::string, Hash> to_erase_;
};

/// What is due to a queued handoff that follows another. `found` has it with its docket.
[[nodiscard]] Expected<Decision> follow_on(const Found& found, const Court& court, WallTime now);

/// As `retry_with_kin`. One that follows is never asked itself, so its origin at that gate is retried with
/// it.
[[nodiscard]] Expected<Transaction> retry_with_origin(const Found& found, const Rerouting& rerouting,
                                                      const Caller& caller, const Setting& setting,
                                                      WallTime now);

/// Makes the changes of `more` consequences of `transaction`.
void append(Transaction& transaction, Transaction more);

}  // namespace bailiff::rules
