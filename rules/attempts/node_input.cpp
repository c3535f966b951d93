#include "rules/attempts/node_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/request_schema.hpp"
#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t most_items = 100;
constexpr std::size_t longest_code = 40;
constexpr std::size_t longest_sentence = 2000;
constexpr std::int64_t million = 1'000'000;
constexpr Millis longest_pause = std::chrono::days(30);

bool is_name(const std::string& name) {
  return !name.empty() && !text::first_invalid(name) && text::length(name) <= max_id_length &&
         !text::has_control_character(name);
}

bool are_names(const std::vector<std::string>& names) {
  return names.size() <= most_items && std::ranges::all_of(names, is_name);
}

bool is_sound(const Route& route) {
  const auto is_count = [](std::int64_t count) { return count >= 1 && count <= million; };
  const auto is_price = [](std::int64_t micros) { return micros >= 0 && micros <= highest_price; };
  const Price price = route.price.value_or(Price());
  const auto is_percent = [](std::int64_t percent) { return percent >= 0 && percent <= highest_percent; };
  const LongPrompt tier = price.long_prompt.value_or(LongPrompt());
  const bool needs_server = route.kind == RouteKind::human || route.kind == RouteKind::github;
  return are_names({route.name, route.provider.value_or("-"), route.model.value_or("-")}) &&
         are_names(route.classes) && are_names(route.capabilities) && are_names(route.replaces) &&
         is_count(route.concurrency) && is_count(route.requests_per_minute.value_or(1)) &&
         is_count(route.max_output_tokens) && is_price(price.input_per_million) &&
         is_price(price.output_per_million) && is_price(price.per_call) && is_price(price.cache_read()) &&
         is_price(price.cache_write_per_million.value_or(0)) && is_percent(tier.input_percent) &&
         is_percent(tier.output_percent) && is_percent(price.tier_percent.value_or(0)) &&
         route.thinking_tokens >= 0 && route.thinking_tokens <= million &&
         !text::first_invalid(route.obstacle.value_or("")) && (!needs_server || route.obstacle);
}

void keep_if_name(std::optional<std::string>& label) {
  if (label && !is_name(*label)) label.reset();
}

void keep_if_usage(json::Value& usage) {
  if (!usage.is_object() || json::written_size(usage) > max_usage_bytes) usage = nullptr;
}

}  // namespace

std::optional<std::string> flaw_in_offer(const std::vector<Route>& routes) {
  if (routes.size() > most_items) return fmt::format("A node may offer at most {} routes.", most_items);
  const auto flawed = std::ranges::find_if_not(routes, is_sound);
  if (flawed == routes.end()) return std::nullopt;
  return fmt::format(
      "Its route number {} has a name or a setting that no config allows. Run `bailiff doctor` there.",
      flawed - routes.begin() + 1);
}

Outcome made_storable(Outcome outcome) {
  if (auto* answer = std::get_if<Answer>(&outcome)) {
    for (auto* label : {&answer->provider, &answer->model, &answer->response_id}) keep_if_name(*label);
    keep_if_usage(answer->usage);
    if (answer->flaw) answer->flaw = text::head(text::repaired(*answer->flaw), longest_sentence);
    answer->is_oversized = false;
    return outcome;
  }
  auto& failure = std::get<Failure>(outcome);
  keep_if_name(failure.model);
  keep_if_usage(failure.usage);
  if (failure.code.empty() || failure.code.size() > longest_code ||
      failure.code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") != std::string::npos)
    failure.code = "node_error";
  failure.detail = text::head(text::repaired(failure.detail), longest_sentence);
  // Only the server knows the terms of a call.
  if (failure.blame == Blame::terms || feature_refused(failure.code)) failure = {.code = "node_error"};
  failure.retry_after = std::clamp(failure.retry_after, 0ms, longest_pause);
  return outcome;
}

}  // namespace bailiff::rules
