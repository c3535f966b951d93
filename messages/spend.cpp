#include "messages/spend.hpp"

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

std::string account_title(std::string_view account) {
  const auto token = token_of_account(account);
  return fmt::format("{} '{}'", token ? "Token" : "Session", token.value_or(std::string(account)));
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
  return {to_micros(json::member(given, "input_per_million")),
          to_micros(json::member(given, "output_per_million")), to_micros(json::member(given, "per_call"))};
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
  if (const auto& price = cost.price) {
    stored["price"] = {{"input", price->input_per_million},
                       {"output", price->output_per_million},
                       {"call", price->per_call}};
  }
  if (cost.actual) stored["actual"] = to_json(*cost.actual);
  if (cost.token_account) stored["token_account"] = *cost.token_account;
  return stored;
}

Cost cost_from(const json::Value& stored) {
  Cost cost{.session_id = json::string_at(stored, "session"),
            .reserved = amount_from(json::member(stored, "reserved")),
            .token_account = json::optional_string_at(stored, "token_account")};
  if (const json::Value* price = json::find(stored, "price")) {
    cost.price = {json::integer_at(*price, "input"), json::integer_at(*price, "output"),
                  json::integer_at(*price, "call")};
  }
  if (const json::Value* actual = json::find(stored, "actual")) cost.actual = amount_from(*actual);
  return cost;
}

}  // namespace bailiff
