#include "rules/spend/spend.hpp"

#include <fmt/core.h>

#include "rules/authority/authority.hpp"

namespace bailiff::rules {
namespace {

constexpr std::int64_t million = 1'000'000;

/// Rounded up.
std::int64_t scaled(std::int64_t micros, std::int64_t percent) {
  return (micros * percent + 99) / 100;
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

Amount amount_for(const std::optional<Price>& price, const Usage& usage) {
  const Price given = price.value_or(Price());
  const bool is_long = given.long_prompt && usage.input > given.long_prompt->above_tokens;
  const LongPrompt tier = is_long ? *given.long_prompt : LongPrompt{0, 100, 100};
  const std::int64_t tier_percent = usage.is_at_usual_tier ? 100 : given.tier_percent.value_or(100);
  std::int64_t micros = given.per_call;
  std::int64_t millionths = 0;
  const auto add = [&](std::int64_t tokens, std::int64_t per_million, std::int64_t percent) {
    const std::int64_t rate =
        std::min(scaled(scaled(per_million, percent), tier_percent), 10 * highest_price);
    micros += tokens / million * rate;
    millionths += tokens % million * rate;
  };
  add(usage.input - usage.cache_read - usage.cache_write, given.input_per_million, tier.input_percent);
  add(usage.cache_read, given.cache_read(), tier.input_percent);
  add(usage.cache_write, given.cache_write(), tier.input_percent);
  add(usage.output, given.output_per_million, tier.output_percent);
  return {micros + (millionths + million - 1) / million, usage.input + usage.output};
}

std::optional<Price> price_of_a_call(const Route& route) {
  if (!route.price || !route.batch) return route.price;
  const Price& stated = *route.price;
  // There Anthropic is asked to keep its cache for an hour, for which it charges 2 times, and not 1.25.
  const std::int64_t write_percent = route.cache_mark == CacheMark::control ? 80 : 50;
  return Price{
      scaled(stated.input_per_million, 50), scaled(stated.output_per_million, 50),       stated.per_call,
      scaled(stated.cache_read(), 50),      scaled(stated.cache_write(), write_percent), stated.long_prompt};
}

Cost cost_over(const Route& route, const Handoff& handoff, const Amount& reserved) {
  return {handoff.paying_session(), price_of_a_call(route), reserved, std::nullopt,
          handoff.paying_token_account()};
}

Cost settled(Cost cost, const Outcome& outcome) {
  const auto* failure = std::get_if<Failure>(&outcome);
  const auto usage = usage_from(failure != nullptr ? failure->usage : std::get<Answer>(outcome).usage);
  if (failure != nullptr && failure->is_free) {
    cost.actual = Amount();
  } else if (cost.reserved.tokens == 0) {
    cost.actual = cost.reserved;
  } else if (usage) {
    cost.actual = amount_for(cost.price, *usage);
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
