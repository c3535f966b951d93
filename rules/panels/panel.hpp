#pragma once

#include "rules/attempts/lifecycle.hpp"

// A panel moves in the same commit as the seat that moves it, so there is nothing to recover after a crash.
// That commit names the panel's other handoffs as premises, and so is refused if any has changed meanwhile.
namespace bailiff::rules {

/// The change that stores one seat of a panel. `texts` are the panel's, or another seat's.
[[nodiscard]] Change open_seat(const Handoff& panel, const PanelSeat& seat, const Texts& texts,
                               const Occasion& occasion);

/// What a panel needs of its process.
struct Setting {
  const StoreIdentity& store;
  const std::vector<Consumer>& consumers;
};

/// `change`, which was made to `before`, and all that follows if that is a panel or a seat: the tie-break
/// or the next rung opens, the votes are counted, seats that are no longer needed are cancelled, or the panel
/// fails.
///
/// `before` has its kin. It needs its texts unless its attempt goes on.
[[nodiscard]] Transaction with_consequences(const Dossier& before, Change change, const Setting& setting,
                                            const Occasion& occasion);

/// What follows for a panel that has just been given its seats, some of which may have votes already.
/// With an `origin`, the count repeats that panel's, and so is carried.
[[nodiscard]] std::vector<Change> convened(Handoff panel, std::vector<Handoff> seats, const Texts& texts,
                                           const Handoff* origin, const Setting& setting,
                                           const Occasion& occasion);

/// As `retry`, with its consequences. For a panel, it revives every seat that has no result.
[[nodiscard]] Expected<Transaction> retry_with_kin(const Dossier& dossier, const Rerouting& rerouting,
                                                   const Caller& caller, const Setting& setting,
                                                   WallTime now);

/// `before` and its kin, once `transaction` is committed.
[[nodiscard]] Handoff as_left_by(Transaction& transaction, const Handoff& before);

}  // namespace bailiff::rules
