#include "rules/spend/treasury.hpp"

namespace bailiff::rules {

bool Treasury::update(const Account& account) {
  Account& known = purses_[account.budget.id].account;
  return std::exchange(known, account).budget.cap != account.budget.cap;
}

const Account* Treasury::find(const std::string& id) const {
  const auto purse = purses_.find(id);
  return purse != purses_.end() && purse->second.account.budget.cap.is_set() ? &purse->second.account
                                                                             : nullptr;
}

Treasury::Payers Treasury::payers_of(const Handoff& handoff) const {
  Payers payers;
  if (purses_.empty()) return payers;
  for (const std::string& id : {handoff.paying_session(), handoff.paying_token_account().value_or("")}) {
    if (find(id) != nullptr) payers.push_back(id);
  }
  return payers;
}

const Account* Treasury::capped_in_money(const Handoff& handoff) const {
  for (const std::string& id : payers_of(handoff)) {
    if (find(id)->budget.cap.micros) return find(id);
  }
  return nullptr;
}

Treasury::Room Treasury::room_for(const Payers& payers, const Amount& amount) const {
  Room room = Room::now;
  for (const std::string& id : payers) {
    const auto& [account, promised] = purses_.at(id);
    if (!account.budget.cap.allows(account.charged - account.held, amount)) return Room::never;
    if (!account.budget.cap.allows(account.charged + promised, amount)) room = Room::later;
  }
  return room;
}

void Treasury::promise(HandoffKey key, const Payers& payers, const Amount& amount) {
  for (const std::string& id : payers) purses_.at(id).promised = purses_.at(id).promised + amount;
  promises_.emplace(key, std::pair(payers, amount));
}

void Treasury::forget(HandoffKey key) {
  const auto made = promises_.extract(key);
  if (!made) return;
  const auto& [payers, amount] = made.mapped();
  for (const std::string& id : payers) purses_.at(id).promised = purses_.at(id).promised - amount;
}

bool Treasury::is_at_rest(const std::string& id) const {
  const Account* account = find(id);
  return account != nullptr && account->held + purses_.at(id).promised == Amount();
}

}  // namespace bailiff::rules
