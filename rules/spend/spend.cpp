#include "rules/spend/spend.hpp"

#include <fmt/core.h>

#include "rules/authority/authority.hpp"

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

std::optional<Problem> check_token_cap(const Found& found, const Caller& caller) {
  if (!caller.may(Scope::admin) || caller.limits.narrow_the_view())
    return Problem{Code::forbidden, "Only an admin with no limits sets a token's cap."};
  if (!found.token)
    return Problem{Code::not_found, "There is no token of that name. `bailiff token list` shows them."};
  if (!caller_with(*found.token).may(Scope::admin)) return std::nullopt;
  return Problem{
      Code::wrong_state,
      "That token is an admin's, and could make another with no cap. Cap one with the scope manage."};
}

/// A limited admin is bound by the other admins' caps, or it could lower one and then lift it as its own.
std::optional<Problem> check_loosening(const Found& found, const Cap& cap, const Caller& caller) {
  if (caller.may(Scope::admin) && !caller.limits.narrow_the_view()) return std::nullopt;
  const auto binding = std::find_if(found.caps_set.rbegin(), found.caps_set.rend(), [&](const CapSet& set) {
    return set.by_admin && set.caller != caller.name;
  });
  if (binding == found.caps_set.rend() || !cap.is_looser_than(binding->cap) ||
      !cap.is_looser_than(found.account.budget.cap))
    return std::nullopt;
  return Problem{
      Code::forbidden,
      fmt::format(
          "An admin has capped this session at {}, and '{}' may not loosen that. Ask an admin to raise it.",
          cap_text(binding->cap), caller.name)};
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
  return {handoff.paying_session(), route.price, worst_case(route, handoff.question_bytes), std::nullopt,
          handoff.paying_token_account()};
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

Expected<Decision> set_budget(const Found& found, const Cap& cap, const Caller& caller, WallTime now) {
  Account account = found.account;
  if (token_of_account(account.budget.id)) {
    if (auto problem = check_token_cap(found, caller)) return *problem;
  }
  if (auto problem = check_loosening(found, cap, caller)) return *problem;
  // An admin who confirms a cap makes it binding.
  const bool binds_anew =
      caller.may(Scope::admin) && !found.caps_set.empty() && found.caps_set.back().caller != caller.name;
  const bool is_same = std::exchange(account.budget.cap, cap) == cap && !binds_anew;
  const Occasion occasion{now, caller.name};
  Reply reply{200, view_of(account)};
  if (is_same) return Decision{std::move(reply)};
  return Decision{std::move(reply),
                  {.budget = step_to(account.budget, "budget_set", budget_facts(account.budget), occasion)}};
}

json::Object budget_facts(const Budget& budget) {
  json::Object facts;
  if (budget.cap.micros) facts["cap_micros"] = *budget.cap.micros;
  if (budget.cap.tokens) facts["cap_tokens"] = *budget.cap.tokens;
  return facts;
}

Cap cap_in_facts(const json::Value& facts) {
  const auto limit = [&](std::string_view name) {
    return json::find(facts, name) != nullptr ? std::optional(json::integer_at(facts, name)) : std::nullopt;
  };
  return {limit("cap_micros"), limit("cap_tokens")};
}

}  // namespace bailiff::rules
