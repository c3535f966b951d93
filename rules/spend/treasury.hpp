#pragma once

#include <map>

#include "messages/handoff.hpp"

namespace bailiff::rules {

/// The accounts of the sessions and tokens that have a cap. The store is what enforces one; this spares it
/// the claims that it would refuse, and says why they wait.
class Treasury {
 public:
  /// An account as the store holds it. Returns whether its cap has changed.
  bool update(const Account& account);

  [[nodiscard]] bool is_empty() const { return purses_.empty(); }

  /// Null if it has no cap.
  [[nodiscard]] const Account* find(const std::string& id) const;

  /// The ids of those that pay for its calls, and have a cap.
  using Payers = std::vector<std::string>;
  [[nodiscard]] Payers payers_of(const Handoff& handoff) const;

  /// One of them whose cap is in money, so that a route needs a price. Null if there is none.
  [[nodiscard]] const Account* capped_in_money(const Handoff& handoff) const;

  /// From the best to the worst. `later`: once running calls have settled, if they cost less than they might.
  enum class Room { now, later, never };
  [[nodiscard]] Room room_for(const Payers& payers, const Amount& amount) const;

  /// Counts a reservation that is on its way to the store, until `forget`.
  void promise(HandoffKey key, const Payers& payers, const Amount& amount);
  void forget(HandoffKey key);

  /// Whether it has a cap, and nothing reserved or promised under it.
  [[nodiscard]] bool is_at_rest(const std::string& id) const;

 private:
  struct Purse {
    Account account;
    Amount promised;
  };

  std::map<std::string, Purse> purses_;
  std::map<HandoffKey, std::pair<Payers, Amount>> promises_;
};

}  // namespace bailiff::rules
