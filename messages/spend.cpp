#include "messages/spend.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "json/number.hpp"

namespace bailiff {
namespace {

constexpr std::int64_t micros_per_dollar = 1'000'000;

json::Object to_json(const Amount& amount) {
  return {{"micros", amount.micros}, {"tokens", amount.tokens}};
}

Amount amount_from(const json::Value& stored) {
  return {json::integer_at(stored, "micros"), json::integer_at(stored, "tokens")};
}

json::Object to_json(const Price& price) {
  json::Object stored{
      {"input", price.input_per_million}, {"output", price.output_per_million}, {"call", price.per_call}};
  if (price.cache_read_per_million) stored["cache_read"] = *price.cache_read_per_million;
  if (price.cache_write_per_million) stored["cache_write"] = *price.cache_write_per_million;
  if (price.tier_percent) stored["tier"] = *price.tier_percent;
  if (const auto& tier = price.long_prompt)
    stored["long"] = {
        {"above", tier->above_tokens}, {"input", tier->input_percent}, {"output", tier->output_percent}};
  return stored;
}

Price stored_price(const json::Value& stored) {
  Price price{json::integer_at(stored, "input"), json::integer_at(stored, "output"),
              json::integer_at(stored, "call"), json::optional_integer_at(stored, "cache_read"),
              json::optional_integer_at(stored, "cache_write")};
  if (const json::Value* tier = json::find(stored, "long"))
    price.long_prompt = {json::integer_at(*tier, "above"), json::integer_at(*tier, "input"),
                         json::integer_at(*tier, "output")};
  price.tier_percent = json::optional_integer_at(stored, "tier");
  return price;
}

}  // namespace

bool Cap::allows(const Amount& spent, const Amount& more) const {
  return (!micros || more.micros == 0 || spent.micros + more.micros <= *micros) &&
         (!tokens || more.tokens == 0 || spent.tokens + more.tokens <= *tokens);
}

bool Cap::is_looser_than(const Cap& other) const {
  return micros.value_or(INT64_MAX) > other.micros.value_or(INT64_MAX) ||
         tokens.value_or(INT64_MAX) > other.tokens.value_or(INT64_MAX);
}

std::vector<std::string> Cost::accounts() const {
  std::vector all{session_id};
  if (token_account) all.push_back(*token_account);
  return all;
}

std::optional<std::string> token_of_account(std::string_view account) {
  if (!account.starts_with(token_account_prefix)) return std::nullopt;
  return std::string(account.substr(token_account_prefix.size()));
}

std::int64_t to_micros(const json::Value& dollars) {
  return dollars.is_number() ? std::llround(json::magnitude(dollars) * micros_per_dollar) : 0;
}

json::Value to_dollars(std::int64_t micros) {
  if (micros % micros_per_dollar == 0) return micros / micros_per_dollar;
  return static_cast<double>(micros) / micros_per_dollar;
}

std::string money_text(std::int64_t micros) {
  std::string text = fmt::format("${}.{:06}", micros / micros_per_dollar, micros % micros_per_dollar);
  for (int digit = 0; digit < 4 && text.ends_with('0'); ++digit) text.pop_back();
  return text;
}

std::string cap_text(const Cap& cap) {
  return fmt::format("{}{}{}", cap.micros ? money_text(*cap.micros) : "",
                     cap.micros && cap.tokens ? " and " : "",
                     cap.tokens ? fmt::format("{} tokens", *cap.tokens) : "");
}

json::Object view_of(const Amount& amount) {
  return {{"usd", to_dollars(amount.micros)}, {"tokens", amount.tokens}};
}

json::Object view_of(const Cap& cap) {
  return {{"usd", cap.micros ? to_dollars(*cap.micros) : json::Value()},
          {"tokens", cap.tokens ? json::Value(*cap.tokens) : json::Value()}};
}

Cap cap_from(const json::Value& view) {
  Cap cap;
  if (json::member(view, "usd").is_number()) cap.micros = to_micros(json::member(view, "usd"));
  if (json::member(view, "tokens").is_number()) cap.tokens = json::integer_at(view, "tokens");
  return cap;
}

void Total::add(const Amount& more, bool has_price) {
  amount = amount + more;
  is_priced = is_priced && has_price;
}

json::Object Total::view() const {
  json::Object all = view_of(amount);
  if (!is_priced) all["usd"] = nullptr;
  return all;
}

Price price_from(const json::Value& given) {
  const auto micros = [&](std::string_view name) {
    return json::find(given, name) != nullptr ? std::optional(to_micros(json::member(given, name)))
                                              : std::nullopt;
  };
  return {micros("input_per_million").value_or(0), micros("output_per_million").value_or(0),
          micros("per_call").value_or(0), micros("cache_read_per_million"),
          micros("cache_write_per_million")};
}

json::Value to_json(const Usage& usage) {
  // Every prompt has tokens, so a server that says 0 has not counted.
  if (usage.input <= 0 || usage.output < 0) return nullptr;
  json::Object counts{{"input_tokens", usage.input}, {"output_tokens", usage.output}};
  if (usage.cache_read > 0) counts["cache_read_tokens"] = usage.cache_read;
  if (usage.cache_write > 0) counts["cache_write_tokens"] = usage.cache_write;
  return counts;
}

std::optional<Usage> usage_from(const json::Value& reported) {
  // More than any call uses, and few enough that no product overflows.
  constexpr std::int64_t most_tokens = 1'000'000'000;
  Usage usage{std::min(json::integer_at(reported, "input_tokens", -1), most_tokens),
              std::min(json::integer_at(reported, "output_tokens", -1), most_tokens)};
  if (usage.input < 0 || usage.output < 0) return std::nullopt;
  usage.cache_write =
      std::clamp<std::int64_t>(json::integer_at(reported, "cache_write_tokens"), 0, usage.input);
  usage.cache_read = std::clamp<std::int64_t>(json::integer_at(reported, "cache_read_tokens"), 0,
                                              usage.input - usage.cache_write);
  usage.is_at_usual_tier = json::member(reported, "service_tier") == "default";
  return usage;
}

json::Object view_of(const Cost& cost) {
  json::Object view = view_of(cost.charged());
  if (!cost.price) view["usd"] = nullptr;
  view["is_worst_case"] = !cost.actual;
  view["session_id"] = cost.session_id;
  return view;
}

json::Object view_of(const Account& account) {
  return {{"session_id", account.budget.id},
          {"cap", view_of(account.budget.cap)},
          {"spent", view_of(account.charged - account.held)},
          {"reserved", view_of(account.held)},
          {"unpriced_calls", account.unpriced_calls}};
}

json::Object to_json(const Cost& cost) {
  json::Object stored{{"session", cost.session_id}, {"reserved", to_json(cost.reserved)}};
  if (cost.price) stored["price"] = to_json(*cost.price);
  if (cost.actual) stored["actual"] = to_json(*cost.actual);
  if (cost.token_account) stored["token_account"] = *cost.token_account;
  return stored;
}

Cost cost_from(const json::Value& stored) {
  Cost cost{.session_id = json::string_at(stored, "session"),
            .reserved = amount_from(json::member(stored, "reserved")),
            .token_account = json::optional_string_at(stored, "token_account")};
  if (const json::Value* price = json::find(stored, "price")) cost.price = stored_price(*price);
  if (const json::Value* actual = json::find(stored, "actual")) cost.actual = amount_from(*actual);
  return cost;
}

}  // namespace bailiff
