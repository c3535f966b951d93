#include "rules/spend.hpp"

namespace bailiff::rules {
namespace {

/// For our own words around the question, and the provider's.
constexpr std::int64_t framing_tokens = 2048;
/// An agent asks again by itself, as after a refusal or a truncation, so many times in all.
constexpr std::int64_t requests_per_claude_run = 5;
constexpr std::int64_t requests_per_codex_run = 2;
/// More than any call uses, and few enough that no product overflows.
constexpr std::int64_t most_tokens = 1'000'000'000;

/// Rounded up.
std::int64_t micros_for(std::int64_t tokens, std::int64_t per_million) {
  constexpr std::int64_t million = 1'000'000;
  return tokens / million * per_million + (tokens % million * per_million + million - 1) / million;
}

Amount amount_for(const std::optional<Price>& given, std::int64_t input, std::int64_t output) {
  const Price price = given.value_or(Price());
  return {micros_for(input, price.input_per_million) + micros_for(output, price.output_per_million) +
              price.per_call,
          input + output};
}

}  // namespace

Amount worst_case(const Route& route, std::int64_t question_bytes) {
  if (!route.asks_a_model()) return amount_for(route.price, 0, 0);
  const std::int64_t requests = route.kind == RouteKind::claude  ? requests_per_claude_run
                                : route.kind == RouteKind::codex ? requests_per_codex_run
                                                                 : 1;
  // Each further request repeats the outputs before it.
  const std::int64_t repeated = requests * (requests - 1) / 2 * route.max_output_tokens;
  return amount_for(route.price, requests * (question_bytes + framing_tokens) + repeated,
                    requests * route.max_output_tokens);
}

Cost cost_over(const Route& route, const Handoff& handoff) {
  return {handoff.paying_session(), route.price, worst_case(route, handoff.question_bytes)};
}

Cost settled(Cost cost, const Outcome& outcome) {
  const auto* failure = std::get_if<Failure>(&outcome);
  const json::Value& usage = failure != nullptr ? failure->usage : std::get<Answer>(outcome).usage;
  const std::int64_t input = json::integer_at(usage, "input_tokens", -1);
  const std::int64_t output = json::integer_at(usage, "output_tokens", -1);
  if (failure != nullptr && failure->is_free) {
    cost.actual = Amount();
  } else if (cost.reserved.tokens == 0) {
    cost.actual = cost.reserved;
  } else if (input >= 0 && output >= 0) {
    cost.actual = amount_for(cost.price, std::min(input, most_tokens), std::min(output, most_tokens));
  }
  return cost;
}

Debit reservation_of(const Cost& cost) {
  return {cost.session_id, cost.reserved, cost.reserved, true, cost.price.has_value()};
}

Debit settlement_of(const Cost& cost) {
  return {cost.session_id, cost.charged() - cost.reserved, Amount() - cost.reserved};
}

Decision set_budget(Account account, const Cap& cap, const Occasion& occasion) {
  const bool is_same = std::exchange(account.budget.cap, cap) == cap;
  Reply reply{200, view_of(account)};
  if (is_same) return {std::move(reply)};
  return {std::move(reply),
          {.budget = step_to(account.budget, "budget_set", budget_facts(account.budget), occasion)}};
}

json::Object budget_facts(const Budget& budget) {
  json::Object facts;
  if (budget.cap.micros) facts["cap_micros"] = *budget.cap.micros;
  if (budget.cap.tokens) facts["cap_tokens"] = *budget.cap.tokens;
  return facts;
}

}  // namespace bailiff::rules
