#include "rules/reviews/digest.hpp"

#include <ranges>

#include <fmt/core.h>

namespace bailiff::rules {
namespace {

constexpr Millis time_between_looks = 3s;
constexpr Millis longest_gathering = 1min;
constexpr Millis pause_after_failure = 30s;

json::Object notice_of(const Notice& notice, std::size_t fresh, std::size_t waiting) {
  const std::string where = notice.public_url.empty() ? "" : notice.public_url + "/#/reviews";
  const std::string summary = fmt::format(
      "{} {} waiting{}.{}", waiting, waiting == 1 ? "review is" : "reviews are",
      fresh < waiting ? fmt::format(", {} of them new", fresh) : "", where.empty() ? "" : " " + where);
  return {{"type", "reviews_waiting"},
          {"route", notice.route},
          {"new", fresh},
          {"waiting", waiting},
          {"url", where.empty() ? json::Value() : json::Value(where)},
          {"summary", summary}};
}

}  // namespace

void Digest::stir(Instant now) {
  if (!next_look_) next_look_ = now + std::min(notice_.every, time_between_looks);
  if (quiet_until_) next_look_ = std::max(*next_look_, *quiet_until_);
}

std::optional<json::Object> Digest::end_look(const Waiting& waiting, Instant now) {
  std::set<std::string_view> all;
  std::set<std::string_view> fresh;
  for (const auto& [attempt, review] : waiting) {
    all.insert(review);
    if (!told_.contains(attempt)) fresh.insert(review);
  }
  const std::size_t before = std::exchange(gathered_, fresh.size());
  if (fresh.empty()) return std::nullopt;
  if (before == 0) gathering_since_ = now;
  if (fresh.size() > before && now < gathering_since_ + longest_gathering) {
    stir(now);
    return std::nullopt;
  }
  const auto attempts = std::views::keys(waiting);
  telling_.emplace(attempts.begin(), attempts.end());
  return notice_of(notice_, fresh.size(), all.size());
}

void Digest::note_sent(bool has_arrived, Instant now) {
  auto told = std::exchange(telling_, std::nullopt);
  if (has_arrived) {
    told_ = std::move(told.value());
    gathered_ = 0;
  }
  quiet_until_ = now + (has_arrived ? notice_.every : std::min(notice_.every, pause_after_failure));
  stir(now);
}

}  // namespace bailiff::rules
