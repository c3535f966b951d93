#pragma once

#include <map>

#include "messages/handoff.hpp"

namespace bailiff::rules {

/// The accounts of the sessions that have a cap. The store is what enforces one; this spares it the claims
/// that it would refuse, and says why they wait.
class Treasury {
 public:
  /// An account as the store holds it. Returns whether its cap has changed.
  bool update(const Account& account);

  /// Null if the session has no cap.
  [[nodiscard]] const Account* find(const std::string& session_id) const;

  /// `later`: once running calls have settled, if they cost less than they might.
  enum class Room { now, later, never };
  [[nodiscard]] Room room_for(const std::string& session_id, const Amount& amount) const;

  /// Counts a reservation that is on its way to the store, until `forget`.
  void promise(HandoffKey key, const std::string& session_id, const Amount& amount);
  void forget(HandoffKey key);

  /// Whether the session has a cap, and nothing reserved or promised under it.
  [[nodiscard]] bool is_at_rest(const std::string& session_id) const;

 private:
  struct Purse {
    Account account;
    Amount promised;
  };

  std::map<std::string, Purse> purses_;
  std::map<HandoffKey, std::pair<std::string, Amount>> promises_;
};

}  // namespace bailiff::rules
