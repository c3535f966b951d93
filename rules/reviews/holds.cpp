#include "rules/reviews/holds.hpp"

#include <algorithm>

namespace bailiff::rules {
namespace {

constexpr Millis time_to_store_an_answer = 10s;

}  // namespace

const Holds::Hold* Holds::hold_on(const std::string& seat, Instant now) const {
  const auto found = holds_.find(seat);
  return found != holds_.end() && now < found->second.until ? &found->second : nullptr;
}

std::optional<std::string> Holds::choose(const Seats& seats, const std::string& caller, bool takes_over,
                                         Instant now) {
  if (now >= next_sweep_) {
    std::erase_if(holds_, [now](const auto& held) { return held.second.until <= now; });
    next_sweep_ = now + lasts;
  }
  enum Claim { own, free, held, being_answered };
  const auto claim_on = [&](const std::string& seat) {
    const Hold* hold = hold_on(seat, now);
    if (hold == nullptr) return free;
    if (hold->holder == caller) return own;
    return now < hold->answers_until ? being_answered : held;
  };
  const auto best = std::ranges::min_element(seats, {}, claim_on);
  if (best == seats.end() || (claim_on(*best) > free && !takes_over)) return std::nullopt;
  if (claim_on(*best) != own) holds_[*best] = {caller};
  holds_[*best].until = now + lasts;
  return *best;
}

bool Holds::take(const Seats& seats, const std::string& caller, bool takes_over, Instant now) {
  return choose(seats, caller, takes_over, now).has_value();
}

std::string Holds::take_to_answer(const Seats& seats, const std::string& caller, Instant now) {
  std::string seat = choose(seats, caller, true, now).value();
  holds_.at(seat).answers_until = now + time_to_store_an_answer;
  return seat;
}

void Holds::release(const Seats& seats, const std::string& caller, Instant now) {
  for (const std::string& seat : seats) {
    const auto found = holds_.find(seat);
    if (found != holds_.end() && found->second.holder == caller)
      found->second.until = std::max(now, found->second.answers_until);
  }
}

std::vector<std::string> Holds::holders(const Seats& seats, Instant now) const {
  std::vector<std::string> names;
  names.reserve(seats.size());
  for (const std::string& seat : seats) {
    const Hold* hold = hold_on(seat, now);
    names.push_back(hold != nullptr ? hold->holder : "");
  }
  return names;
}

}  // namespace bailiff::rules
