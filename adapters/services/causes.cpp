#include "adapters/services/causes.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff {
namespace {

using Words = std::vector<std::string_view>;

/// It fits a complaint that has one of each list that is not empty.
struct Sign {
  Cause cause;
  std::vector<int> statuses;
  Words codes;
  Words phrases;
  bool needs_retry_after = false;
};

/// The first that fits decides.
const std::vector<Sign>& signs() {
  using enum Cause;
  // clang-format off
  static const std::vector<Sign> all{
      // By code.
      {filter, {}, {"content_filter", "content_policy_violation", "responsibleaipolicyviolation", "invalid_prompt",
                    "bio_policy", "flagged_input", "moderation_blocked", "guardrail_intervened", "guardrail_blocked",
                    "guardrail_violation", "data_inspection_failed"}},
      {bad_request, {}, {"context_length_exceeded", "request_too_large", "string_above_max_length"}},
      {no_credit, {}, {"insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached",
                       "usage_limit_exceeded", "enforced_spend_limit_reached", "contract_spend_limit_reached",
                       "linked_organization_spend_limit_reached", "blocked_api_access", "quota_per_day"}},
      {rate_limit, {}, {"quota_per_minute"}},
      {bad_key, {}, {"invalid_api_key", "api_key_invalid", "api_key_expired", "authentication_error",
                     "unauthenticated", "api_key_scope_missing", "api_key_service_blocked"}},
      {held_account, {}, {"organization_on_hold", "inference_geo_required", "cmek_key_disabled", "cmek_not_approved",
                          "cmek_key_network_blocked", "linked_billing_required", "user_profile_required",
                          "account_deactivated", "billing_not_active", "unsupported_country_region_territory",
                          "failed_precondition", "service_disabled", "organization_restricted"}},
      {not_found, {400, 403, 404}, {"model_not_found", "deploymentnotfound", "invalid_model", "model_decommissioned",
                                    "operationnotsupported"}},
      {not_ready, {}, {"overloaded_error", "server_is_overloaded", "capacity_exceeded"}},
      // By header.
      {.cause = rate_limit, .statuses = {402, 403, 429}, .needs_retry_after = true},
      // By wording, where neither tells.
      {bad_request, {429}, {}, {"request too large"}},
      {bad_request, {400}, {}, {"context length", "context size", "context window", "context limit"}},
      {bad_limit, {400}, {}, {"max_tokens is too large", "max_completion_tokens is too large",
                              "maximum allowed number of output tokens", "must be greater than `thinking"}},
      {filter, {400, 403}, {}, {"moderation", "content policy", "content_policy", "content filter", "guardrail",
                                "prompt injection"}},
      {rate_limit, {403, 429}, {}, {"rate limit", "per minute"}},
      {no_credit, {400, 403, 429}, {}, {"credit balance is too low", "api usage limits", "exceeded your current quota",
                                        "insufficient_quota", "spend_limit_"}},
      {held_account, {400, 403}, {}, {"organization has been disabled", "account is suspended",
                                      "anthropic-workspace-id", "public access is disabled"}},
      {bad_key, {400, 403}, {}, {"api key", "api-key"}},
      {not_found, {400}, {}, {"is not a valid model", "invalid model", "model identifier is invalid"}},
      // By status.
      {rate_limit, {429}},
      {no_credit, {402}},
      {bad_key, {401, 407}},
      {forbidden, {403}},
      {not_found, {404, 405, 410}},
      {not_ready, {503, 529}},
      {server_error, {408, 409}}};
  // clang-format on
  return all;
}

bool has_any(std::string_view words, const Words& phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return words.find(phrase) != std::string_view::npos; });
}

/// Whether it is about a member that the route's options put in every request.
bool names_an_option(const Complaint& complaint, std::string_view words, const Route& route) {
  return std::ranges::any_of(route.options, [&](const auto& option) {
    const std::string name = text::ascii_lower(option.key());
    const auto starts_with_it = [&](std::string_view path) {
      return path.substr(0, path.find_first_of(".:[")) == name;
    };
    return !option.value().is_null() &&
           (std::ranges::any_of(complaint.members, starts_with_it) || starts_with_it(words) ||
            has_any(words, {fmt::format("'{}'", name), fmt::format("`{}`", name), fmt::format("\"{}\"", name),
                            fmt::format("supplied: {}", name)}));
  });
}

}  // namespace

Cause cause_of(const Complaint& complaint, const Route& route) {
  if (complaint.status < 400) return Cause::redirect;
  const std::string words = text::ascii_lower(complaint.words);
  for (const Sign& sign : signs()) {
    if ((sign.statuses.empty() || std::ranges::count(sign.statuses, complaint.status) > 0) &&
        (sign.codes.empty() ||
         std::ranges::any_of(sign.codes,
                             [&](std::string_view code) { return complaint.codes.contains(code); })) &&
        (sign.phrases.empty() || has_any(words, sign.phrases)) &&
        (!sign.needs_retry_after || complaint.retry_after > 0ms))
      return sign.cause;
  }
  if (complaint.status >= 500) return Cause::server_error;
  return names_an_option(complaint, words, route) ? Cause::bad_setting : Cause::bad_request;
}

std::vector<Feature> suspects_in(const Complaint& complaint, const Route& route) {
  if (!route.is_api() || complaint.codes.contains("context_length_exceeded")) return {};
  std::string said = text::ascii_lower(complaint.words);
  // A text that is too long may be told so in words that name any part of the request.
  if (has_any(said,
              {"too long", "too large", "context length", "context size", "context window", "at most"}) &&
      !has_any(said, {"grammar", "schema is too"}))
    return {};
  for (const auto* names : {&complaint.members, &complaint.codes}) {
    for (const std::string& name : *names) said += " " + name;
  }
  const bool is_unknown =
      has_any(said, {"unsupported", "not supported", "unknown", "unrecognized", "unexpected", "not permitted",
                     "extra_forbidden", "not allowed", "instead"});
  std::vector<Feature> suspects;
  if (route.cache_mark != CacheMark::none &&
      has_any(said, {"prompt_cache", "cache_control", "prompt caching", "valid string", "be a string"}))
    suspects.push_back(Feature::cache_mark);
  if (route.kind == RouteKind::openai && route.api == OpenAiApi::chat && is_unknown &&
      has_any(said, {name_of(route.max_tokens_field)}))
    suspects.push_back(route.max_tokens_field);
  if (route.structured_output != StructuredOutput::off &&
      has_any(said, {"response_format", "response format", "schema", "output_config", "output format",
                     "text.format", "structured output", "json mode", "grammar", "guided"}))
    suspects.push_back(Feature::schema);
  if (has_any(said, {"system role", "system message", "system prompt", "system instruction",
                     "developer instruction", "roles must alternate", "user and assistant roles", "'system'",
                     "\"system\"", "messages[0].role", "input[0].role"}))
    suspects.push_back(Feature::system_role);
  return suspects;
}

}  // namespace bailiff
