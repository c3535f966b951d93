#include "rules/treasury.hpp"

namespace bailiff::rules {

bool Treasury::update(const Account& account) {
  Account& known = purses_[account.budget.id].account;
  return std::exchange(known, account).budget.cap != account.budget.cap;
}

const Account* Treasury::find(const std::string& session_id) const {
  const auto purse = purses_.find(session_id);
  return purse != purses_.end() && purse->second.account.budget.cap.is_set() ? &purse->second.account
                                                                             : nullptr;
}

Treasury::Room Treasury::room_for(const std::string& session_id, const Amount& amount) const {
  const auto purse = purses_.find(session_id);
  if (purse == purses_.end()) return Room::now;
  const auto& [account, promised] = purse->second;
  if (account.budget.cap.allows(account.charged + promised, amount)) return Room::now;
  return account.budget.cap.allows(account.charged - account.held, amount) ? Room::later : Room::never;
}

void Treasury::promise(HandoffKey key, const std::string& session_id, const Amount& amount) {
  Amount& promised = purses_.at(session_id).promised;
  promised = promised + amount;
  promises_.emplace(key, std::pair(session_id, amount));
}

void Treasury::forget(HandoffKey key) {
  const auto made = promises_.extract(key);
  if (!made) return;
  Amount& promised = purses_.at(made.mapped().first).promised;
  promised = promised - made.mapped().second;
}

bool Treasury::is_at_rest(const std::string& session_id) const {
  const Account* account = find(session_id);
  return account != nullptr && account->held + purses_.at(session_id).promised == Amount();
}

}  // namespace bailiff::rules
