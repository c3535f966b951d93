#include "rules/spend/booking.hpp"

#include "rules/attempts/lifecycle.hpp"
#include "rules/spend/spend.hpp"

namespace bailiff::rules {
namespace {

/// An agent adds words of its own. It also asks again by itself, as after a refusal or a truncation, so many
/// times in all.
constexpr std::int64_t agent_framing_tokens = 1536;
constexpr std::int64_t requests_per_claude_run = 5;
constexpr std::int64_t requests_per_codex_run = 2;
/// Hardly an answer is shorter.
constexpr std::int64_t shortest_answer = 200;
/// No model is known to give more.
constexpr std::int64_t highest_raise = 128'000;

std::int64_t highest_limit(const Route& route) {
  return std::max(route.max_output_tokens,
                  route.is_api() ? std::min(8 * route.max_output_tokens, highest_raise) : 0);
}

// A reply that has been cut off would be again, unless it had far more room.
std::int64_t lowest_limit(const Route& route, const Cuts& cuts) {
  return std::max(route.thinking_tokens + shortest_answer, 2 * cuts.longest_on(route.name));
}

std::int64_t wanted_limit(const Route& route, const Cuts& cuts, const Experience& experience) {
  const std::int64_t cut = cuts.longest_on(route.name);
  if (cuts.too_high_on.contains(route.name)) return std::max(route.max_output_tokens, 2 * cut);
  return std::max(
      {route.max_output_tokens, experience.output_limit(), cut >= route.max_output_tokens ? 4 * cut : 0});
}

Amount worst_of_an_agent(const Route& route, const Size& size) {
  const std::int64_t requests =
      route.kind == RouteKind::claude ? requests_per_claude_run : requests_per_codex_run;
  // Each further request repeats the outputs before it.
  const std::int64_t repeated = requests * (requests - 1) / 2 * route.max_output_tokens;
  return amount_for(route.price,
                    {requests * (size.bytes + framing_tokens(size.outline) + agent_framing_tokens) + repeated,
                     requests * route.max_output_tokens});
}

Amount worst_case(const Route& route, const Size& size, const Terms& terms, const Experience& experience) {
  if (route.is_agent()) return worst_of_an_agent(route, size);
  if (!route.is_api()) return amount_for(route.price, {});
  const std::int64_t opening = experience.most_tokens_in(size.outline);
  Usage usage{opening + size.bytes - size.outline.opening_bytes + framing_tokens(size.outline),
              terms.output_limit};
  const std::optional<Price> price = price_of_a_call(route);
  // A hit is never certain. And a server that has refused our mark may write all of the prompt.
  if (price && price->cache_write() > price->input_per_million && route.cache_mark != CacheMark::none)
    usage.cache_write = terms.lacks(Feature::cache_mark) ? usage.input : opening;
  usage.is_at_usual_tier = price && price->tier_percent.value_or(100) < 100;
  return amount_for(price, usage);
}

}  // namespace

std::int64_t framing_tokens(const Outline& outline) {
  return 512 + std::int64_t{64} * outline.parts;
}

std::int64_t Cuts::longest_on(const std::string& route) const {
  const auto cut = by_route.find(route);
  return std::max(at_cap, cut != by_route.end() ? cut->second : 0);
}

Cuts cuts_of(const Handoff& handoff) {
  Cuts cuts;
  for (const Attempt& attempt : handoff.attempts) {
    if (!attempt.terms) continue;
    if (attempt.code == "cut_at_cap") cuts.at_cap = std::max(cuts.at_cap, attempt.terms->output_limit);
    if (attempt.code == "limit_too_high" && attempt.number > handoff.forgiven_attempts)
      cuts.too_high_on.insert(attempt.provenance.route.value_or(""));
    if (attempt.code == "truncated" && counts(handoff, attempt))
      cuts.by_route[attempt.provenance.route.value_or("")] = attempt.terms->output_limit;
  }
  return cuts;
}

Booking booking_for(const Route& route, const Size& size, const Cuts& cuts, const Experience& experience) {
  const std::int64_t wanted = wanted_limit(route, cuts, experience);
  Terms terms{.output_limit = std::min(wanted, highest_limit(route)),
              .limit_kind = wanted >= highest_limit(route) ? LimitKind::highest : LimitKind::usual,
              .is_raised = std::min(wanted, highest_limit(route)) > route.max_output_tokens,
              .refused = experience.refused(),
              .is_batch = route.batch};
  if (size.outline.opening != 0) terms.shared_parts = size.outline.shared_parts;
  const Amount worst = worst_case(route, size, terms, experience);
  return {std::move(terms), worst};
}

Booking booking_within(const Treasury& treasury, const Treasury::Payers& payers, const Route& route,
                       const Size& size, const Cuts& cuts, const Experience& experience) {
  Booking booking = booking_for(route, size, cuts, experience);
  booking.room = treasury.room_for(payers, booking.worst);
  const std::int64_t lowest = lowest_limit(route, cuts);
  if (booking.room != Treasury::Room::never || !route.is_api() || lowest >= booking.terms.output_limit)
    return booking;

  const auto fits = [&](std::int64_t limit) {
    booking.terms.output_limit = limit;
    booking.terms.is_raised = limit > route.max_output_tokens;
    booking.worst = worst_case(route, size, booking.terms, experience);
    booking.room = treasury.room_for(payers, booking.worst);
    return booking.room != Treasury::Room::never;
  };
  std::int64_t too_high = booking.terms.output_limit;
  std::int64_t limit = lowest;
  booking.terms.limit_kind = LimitKind::lowered;
  if (!fits(limit)) return booking;
  while (too_high - limit > 1) {
    const std::int64_t middle = (limit + too_high) / 2;
    (fits(middle) ? limit : too_high) = middle;
  }
  fits(limit);
  return booking;
}

Amount cheapest_call(const Route& route, const Size& size, const Cuts& cuts) {
  Terms terms = booking_for(route, size, cuts).terms;
  terms.output_limit = std::min(terms.output_limit, lowest_limit(route, cuts));
  return worst_case(route, size, terms, {});
}

Amount dearest_call(const Route& route, const Size& size) {
  return worst_case(route, size, {.output_limit = highest_limit(route), .refused = {Feature::cache_mark}},
                    {});
}

}  // namespace bailiff::rules
