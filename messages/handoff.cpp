#include "messages/handoff.hpp"

#include <algorithm>

namespace bailiff {

const Attempt* Handoff::active_attempt() const {
  return !attempts.empty() && attempts.back().status == AttemptStatus::active ? &attempts.back() : nullptr;
}

const Receipt* Handoff::receipt_of(std::string_view consumer) const {
  const auto found = std::ranges::find(receipts, consumer, &Receipt::consumer);
  return found == receipts.end() ? nullptr : &*found;
}

bool Handoff::discarded_negative() const {
  return result && result->polarity == Polarity::positive &&
         std::ranges::any_of(attempts, [](const Attempt& tried) {
           return tried.answer && tried.answer->polarity == Polarity::negative;
         });
}

}  // namespace bailiff
