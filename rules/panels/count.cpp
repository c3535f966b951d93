#include "rules/panels/count.hpp"

#include <algorithm>

namespace bailiff::rules {
namespace {

Count count_of_ladder(const Panel& ladder, const Votes& votes) {
  for (std::size_t place = 0;; ++place) {
    const Rung& rung = ladder.rungs[place];
    const auto verdict = verdict_of(rung, votes);
    const bool has_all_votes =
        std::ranges::all_of(rung.seats, [&](std::int64_t seat) { return votes.at(seat).has_value(); });
    if (verdict || !has_all_votes || place + 1 == ladder.rungs.size()) return {verdict, place, rung.seats};
  }
}

}  // namespace

std::optional<bool> verdict_of(const Rung& rung, std::span<const std::optional<bool>> votes) {
  const auto all_say = [&](bool passes) {
    return !rung.seats.empty() &&
           std::ranges::all_of(rung.seats, [&](std::int64_t seat) { return votes[seat] == passes; });
  };
  if (rung.may_pass && all_say(true)) return true;
  if (rung.may_reject && all_say(false)) return false;
  return std::nullopt;
}

Count count_of(const Panel& panel, const Votes& votes) {
  if (!panel.rungs.empty()) return count_of_ladder(panel, votes);
  Count count;
  if (std::ranges::count(votes, std::optional(true)) >= panel.votes_needed) {
    count.passes = true;
  } else if (std::ssize(votes) - std::ranges::count(votes, std::optional(false)) < panel.votes_needed) {
    count.passes = false;
  }
  for (std::int64_t seat = 0; seat < std::ssize(votes) - (panel.has_tie_break ? 1 : 0); ++seat)
    count.sitting.push_back(seat);
  return count;
}

}  // namespace bailiff::rules
