#include "rules/routing/health.hpp"

namespace bailiff::rules {
namespace {

constexpr Millis rate_window = 1min;
constexpr Millis first_pause = 1s;
constexpr Millis first_pause_for_mending = 30s;
constexpr Millis longest_own_pause = 10min;
constexpr Millis longest_asked_pause = 24h;
constexpr std::size_t enough_witnesses = 3;

Millis doubled(Millis first, std::int64_t times) {
  return std::min(longest_own_pause, first * (std::int64_t{1} << std::min<std::int64_t>(times, 20)));
}

Pause pause_for(const Trouble& trouble, std::int64_t strikes, Instant now) {
  const bool needs_mending = strikes > trouble.patience;
  const Millis own = doubled(trouble.patience == 0 ? first_pause_for_mending : first_pause, strikes - 1);
  return {now + std::max(own, std::min(trouble.retry_after, longest_asked_pause)), trouble.reason, strikes,
          needs_mending};
}

}  // namespace

void RouteStatus::begin_call(HandoffKey key, Instant now) {
  ++running;
  if (pause) probe = key;
  if (route.requests_per_minute) starts.push_back(now);
}

void RouteStatus::end_call(HandoffKey key) {
  --running;
  if (probe == key) probe.reset();
  experience.end_call(key, std::nullopt);
}

// A call that began before the pause is old news: it neither ends the pause nor counts as another strike.
bool RouteStatus::learn(HandoffKey key, const std::optional<Trouble>& trouble, Instant now) {
  const bool was_probe = probe == key;
  if (was_probe) probe.reset();
  if (!trouble) {
    witnesses.clear();
    if (was_probe && pause && pause->is_over) pause.reset();
    return was_probe;
  }
  if (trouble->needs_witnesses && !pause) {
    witnesses.insert(key);
    if (witnesses.size() < enough_witnesses) return false;
  }
  if (!pause || was_probe) {
    const Instant earliest = pause ? pause->until : now;
    pause = pause_for(*trouble, pause ? pause->strikes + 1 : 1, now);
    pause->until = std::max(pause->until, earliest);
    return true;
  }
  if (const Instant asked = now + std::min(trouble->retry_after, longest_asked_pause);
      trouble->retry_after > 0ms && asked > pause->until) {
    pause->until = asked;
    pause->is_over = false;
  }
  return false;
}

void RouteStatus::catch_up(Instant now) {
  if (pause && pause->until <= now) pause->is_over = true;
  while (!starts.empty() && starts.front() + rate_window <= now) starts.pop_front();
}

std::optional<Instant> RouteStatus::next_deadline() const {
  return earlier(pause && !pause->is_over ? std::optional(pause->until) : std::nullopt,
                 is_at_rate_limit() ? std::optional(starts.front() + rate_window) : std::nullopt);
}

Routes at_rest(const std::vector<Route>& routes) {
  Routes statuses;
  for (const Route& route : routes)
    statuses.push_back({.route = route, .rank = statuses.size(), .profile = statuses.size()});
  return statuses;
}

}  // namespace bailiff::rules
