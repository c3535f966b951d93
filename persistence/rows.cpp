#include "persistence/rows.hpp"

#include <fmt/core.h>

#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {

std::string words_part(const Attempt& attempt) {
  return fmt::format("attempt {}", attempt.number);
}

std::string words_of(const Attempt& attempt) {
  return json::write(json::Object{{"detail", attempt.detail}, {"reasons", json::array_of(attempt.reasons)}});
}

std::string list_text(const std::vector<std::string>& names) {
  return json::write(json::array_of(names));
}

StoreIdentity new_identity(Random& random) {
  return {random.hex(32), random.hex(8), random.hex(64)};
}

std::shared_ptr<const Ties> stored_ties(const json::Value& stored) {
  return stored.is_null() ? nullptr : std::make_shared<const Ties>(ties_from(stored));
}

std::int64_t first_new_asker(const Change& change) {
  return change.after.revision == 1 ? 0 : std::ssize(change.after.askers) - (change.adds_asker ? 1 : 0);
}

bool holds_together(const Handoff& handoff) {
  for (std::size_t i = 0; i < handoff.attempts.size(); ++i) {
    if (handoff.attempts[i].number != static_cast<std::int64_t>(i) + 1) return false;
  }
  const bool answered = handoff.state == State::validated || handoff.state == State::consumed;
  if (handoff.result &&
      (handoff.result->attempt_number < 1 || handoff.result->attempt_number != std::ssize(handoff.attempts)))
    return false;
  return handoff.payer >= 0 && handoff.payer < std::ssize(handoff.askers) &&
         answered == handoff.result.has_value() &&
         (handoff.state == State::consumed) == !handoff.receipts.empty() &&
         (handoff.state == State::leased) == (handoff.active_attempt() != nullptr) && handoff.rest >= 0ms &&
         (!handoff.pruned || handoff.is_settled());
}

bool charge(Account& account, const Debit& debit) {
  const Cap& cap = account.budget.cap;
  if (debit.is_claim && (!cap.allows(account.charged, debit.charged) || (cap.micros && !debit.is_priced)))
    return false;
  account.charged = account.charged + debit.charged;
  account.held = account.held + debit.held;
  account.unpriced_calls += debit.is_priced ? 0 : 1;
  return true;
}

StoreError missing(std::string_view what, std::int64_t number) {
  return {StoreFault::damaged, fmt::format("{} number {} is missing", what, number)};
}

StoreError contradiction_in(const Handoff& handoff) {
  return {StoreFault::damaged,
          fmt::format("the rows of handoff '{}' contradict each other", text::repaired(handoff.id))};
}

StoreError newer_format(std::int64_t found, std::size_t known) {
  return {StoreFault::newer_format,
          fmt::format("it has format {}, and this bailiff reads up to format {}. It was left untouched; open "
                      "it with a newer bailiff",
                      found, known)};
}

std::string miscounted_spend(std::string_view session_id) {
  return fmt::format("the spend of session {} is not the sum of its attempts' costs",
                     text::repaired(session_id));
}

}  // namespace bailiff
