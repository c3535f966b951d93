#include "messages/handoff.hpp"

#include <algorithm>

namespace bailiff {

const Attempt* Handoff::active_attempt() const {
  return !attempts.empty() && attempts.back().status == AttemptStatus::active ? &attempts.back() : nullptr;
}

bool Handoff::discarded_negative() const {
  const auto is_negative = [](const auto& note) { return note && note->polarity == Polarity::negative; };
  return result && result->polarity == Polarity::positive &&
         std::ranges::any_of(attempts, [&](const Attempt& tried) {
           return is_negative(tried.answer) || is_negative(tried.late_answer);
         });
}

}  // namespace bailiff
