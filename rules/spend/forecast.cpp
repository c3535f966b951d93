#include "rules/spend/forecast.hpp"

#include <cmath>
#include <set>

#include "rules/spend/spend.hpp"

namespace bailiff::rules {
namespace {

/// Our own words around a question.
constexpr double framing_bytes = 600;

/// How a route uses tokens at one gate. The values here are the guess for one that has made no call.
struct Habit {
  /// Between English and Chinese.
  double per_byte = 0.3;
  double per_opening_byte = 0.3;
  double output = 300;
  double calls_per_answer = 1;
  /// The share of calls that find the opening in the cache.
  double hits = 0;
  bool pays_to_write = false;
  std::int64_t calls = 0;
};

struct Sums {
  void add(const Handoff& handoff, const Usage& usage) {
    const auto opening = static_cast<double>(handoff.outline.opening_bytes);
    ++calls;
    input += static_cast<double>(usage.input);
    output += static_cast<double>(usage.output);
    own_bytes += static_cast<double>(handoff.question_bytes) - opening + framing_bytes;
    opening_bytes += opening;
    if (opening == 0) return;
    openings.insert(handoff.outline.opening);
    ++calls_with_opening;
    reads += usage.cache_read > 0 ? 1 : 0;
    writes += usage.cache_write > 0 ? 1 : 0;
    if (usage.cache_read + usage.cache_write == 0) return;
    cached_tokens += static_cast<double>(usage.cache_read + usage.cache_write);
    cached_bytes += opening;
  }

  double calls = 0;
  double answers = 0;
  double input = 0;
  double output = 0;
  double own_bytes = 0;
  double opening_bytes = 0;
  std::set<std::int64_t> openings;
  double calls_with_opening = 0;
  double reads = 0;
  double writes = 0;
  double cached_tokens = 0;
  double cached_bytes = 0;
};

Habit habit_of(const Route& route, std::span<const Handoff> answered) {
  Sums sums;
  for (const Handoff& handoff : answered) {
    const double before = sums.calls;
    for (const Attempt& attempt : handoff.attempts) {
      if (attempt.provenance.route != route.name || attempt.provenance.requested_model != route.model ||
          attempt.provenance.carried_from)
        continue;
      if (const auto usage = usage_from(attempt.usage)) sums.add(handoff, *usage);
    }
    sums.answers += sums.calls > before ? 1 : 0;
  }
  const bool marks = route.cache_mark != CacheMark::none;
  Habit habit{.hits = marks ? 1.0 : 0.0, .pays_to_write = marks, .calls = std::llround(sums.calls)};
  habit.output = std::min(habit.output, static_cast<double>(route.max_output_tokens));
  if (habit.calls == 0) return habit;
  habit.output = sums.output / sums.calls;
  habit.calls_per_answer = sums.calls / sums.answers;
  habit.per_byte = habit.per_opening_byte = sums.input / (sums.own_bytes + sums.opening_bytes);
  // A bible and its chapters may differ in their tokens for a byte, and the cache's count tells them apart.
  if (sums.cached_bytes > 0) {
    habit.per_opening_byte = sums.cached_tokens / sums.cached_bytes;
    habit.per_byte = std::max(0.0, sums.input - habit.per_opening_byte * sums.opening_bytes) / sums.own_bytes;
  }
  if (sums.calls_with_opening == 0) return habit;
  // The first call with each opening had to miss.
  const double chances = sums.calls_with_opening - static_cast<double>(sums.openings.size());
  habit.pays_to_write = sums.writes > 0 || (marks && sums.reads > 0);
  habit.hits = chances > 0 ? std::min(1.0, sums.reads / chances) : sums.cached_bytes > 0 ? 1 : 0;
  return habit;
}

}  // namespace

Forecast forecast_for(const Route& route, const Size& size, std::span<const Handoff> answered) {
  const std::optional<Price> price = price_of_a_call(route);
  if (!route.asks_a_model()) return {amount_for(price, {})};
  const Habit habit = habit_of(route, answered);
  const double opening = habit.per_opening_byte * static_cast<double>(size.outline.opening_bytes);
  const double own =
      habit.per_byte * (static_cast<double>(size.bytes - size.outline.opening_bytes) + framing_bytes);
  const auto cost = [&](double hits, double calls) {
    const Amount one =
        amount_for(price, {std::llround(opening + own), std::llround(habit.output),
                           static_cast<std::int64_t>(opening * hits),
                           habit.pays_to_write ? static_cast<std::int64_t>(opening * (1 - hits)) : 0});
    return Amount{std::llround(static_cast<double>(one.micros) * calls),
                  std::llround(static_cast<double>(one.tokens) * calls)};
  };
  return {cost(habit.hits, habit.calls_per_answer), cost(0, 1) - cost(habit.hits, 1), habit.calls};
}

}  // namespace bailiff::rules
