#include "rules/routing/ready_line.hpp"

#include <algorithm>

#include "rules/authority/authority.hpp"

namespace bailiff::rules {

constexpr std::int64_t outermost_band = 1'000'000;

std::int64_t place_in_line(Rank rank) {
  return (outermost_band + std::clamp(rank.first, -outermost_band, outermost_band)) * places_in_a_band +
         rank.second;
}

std::int64_t horizon_for(Rank rank) {
  return place_in_line({rank.first, std::abs(rank.first) < outermost_band ? rank.second : places_in_a_band});
}
namespace {

constexpr std::size_t worth_a_bookmark = 4;
// Past either of these a bookmark is dropped, which costs only time.
constexpr std::size_t most_bookmarks = 256;
constexpr std::size_t most_behind = 1024;

}  // namespace

bool ReadyLine::Taker::may_take(const Origin& origin) const {
  const auto is_own = [this](const Asker& asker) {
    return asker.caller == caller || asker.session_id == session_id;
  };
  const auto& [askers, independent, voters] = *origin.parties;
  return (!independent || std::ranges::none_of(askers, is_own)) && std::ranges::none_of(voters, is_own) &&
         reaches(limits, origin.resource_id, askers);
}

void ReadyLine::insert(Rank rank, const Origin& origin) {
  ready_.emplace(rank, &origin);
  for (auto& [taker, bookmark] : bookmarks_) {
    if (rank < bookmark.next && taker.may_take(origin)) bookmark.behind.insert(rank);
  }
  std::erase_if(bookmarks_, [](const auto& entry) { return entry.second.behind.size() > most_behind; });
}

void ReadyLine::erase(Rank rank) {
  ready_.erase(rank);
  for (auto& [taker, bookmark] : bookmarks_) bookmark.behind.erase(rank);
}

// A worker may have a new session for each claim, so a session gets a bookmark of its own only if it has to.
std::optional<Rank> ReadyLine::first_for(const Claimant& worker, bool bars_some) {
  Taker taker{worker.caller.limits};
  if (!bars_some) return first_for(taker);
  taker.caller = worker.caller.name;
  const auto first = first_for(taker);
  taker.session_id = worker.session_id;
  return !first || taker.may_take(*ready_.at(*first)) ? first : first_for(taker);
}

std::optional<Rank> ReadyLine::first_for(const Taker& taker) {
  const auto known = bookmarks_.find(taker);
  const bool is_known = known != bookmarks_.end();
  if (is_known && !known->second.behind.empty()) return *known->second.behind.begin();

  auto place = is_known ? ready_.lower_bound(known->second.next) : ready_.begin();
  std::size_t passed = 0;
  for (; place != ready_.end() && !taker.may_take(*place->second); ++place) ++passed;
  if (passed >= worth_a_bookmark) {
    if (!is_known && bookmarks_.size() == most_bookmarks) bookmarks_.erase(bookmarks_.begin());
    const Rank barred = std::prev(place)->first;
    bookmarks_[taker].next = {barred.first, barred.second + 1};
  }
  return place != ready_.end() ? std::optional(place->first) : std::nullopt;
}

}  // namespace bailiff::rules
