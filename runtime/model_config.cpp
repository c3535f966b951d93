#include "runtime/model_config.hpp"

#include <algorithm>
#include <charconv>

#include "platform/http.hpp"
#include "platform/text.hpp"
#include "runtime/route_config.hpp"

namespace bailiff {
namespace {

bool is_openai_or_azure(std::string_view host) {
  return std::ranges::any_of(std::array{".openai.com", ".openai.azure.com", ".services.ai.azure.com",
                                        ".cognitiveservices.azure.com"},
                             [&](std::string_view ending) { return host.ends_with(ending); });
}

/// GPT-5.6 and later do, under any prefix that a gateway gives them. Azure writes 3.5 as 35.
bool charges_for_cache_writes(std::string_view model) {
  const std::size_t at = model.find("gpt-");
  if (at == std::string_view::npos) return false;
  int major = 0;
  int minor = 0;
  const char* const dot = std::from_chars(model.begin() + at + 4, model.end(), major).ptr;
  if (dot != model.end() && *dot == '.') std::from_chars(dot + 1, model.end(), minor);
  return std::pair(major, minor) >= std::pair(5, 6) && major != 35;
}

CacheMark cache_mark_of(const Route& route) {
  if (!route.is_api()) return CacheMark::none;
  const std::string model = text::ascii_lower(route.model.value());
  if (route.kind == RouteKind::anthropic) return CacheMark::control;
  if (model.find("claude") != std::string::npos)
    return route.api == OpenAiApi::chat ? CacheMark::control : CacheMark::none;
  // A deployment may have any name, and then its price tells.
  const bool writes_cost_more =
      route.price && route.price->cache_write_per_million > route.price->input_per_million;
  return charges_for_cache_writes(model) || writes_cost_more ? CacheMark::breakpoint : CacheMark::none;
}

std::optional<Problem> check_options(const Route& route, const std::string& pointer) {
  for (const auto* name : {"model",
                           "messages",
                           "system",
                           "stream",
                           "n",
                           "tools",
                           "tool_choice",
                           "functions",
                           "mcp_servers",
                           "web_search_options",
                           "models",
                           "fallbacks",
                           "best_of",
                           "n_predict",
                           "max_tokens",
                           "max_completion_tokens",
                           "max_output_tokens",
                           "input",
                           "instructions",
                           "prompt",
                           "previous_response_id",
                           "conversation",
                           "background",
                           "truncation"}) {
    if (!route.options.contains(name)) continue;
    return mistake(json::pointer_to(pointer + "/options", name),
                   std::string_view(name).starts_with("max_")
                       ? "is set by the route's max_output_tokens; use that"
                       : "would change the question or how it is answered; remove it");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> read_model(Route& route, const json::Value& given, const std::string& pointer) {
  const json::Value& options = json::member(given, "options");
  route.options = json::members(options);
  route.max_output_tokens = json::integer_at(given, "max_output_tokens", route.max_output_tokens);
  route.thinking_tokens = std::clamp<std::int64_t>(
      json::integer_at(json::member(options, "thinking"), "budget_tokens"), 0, route.max_output_tokens);
  route.structured_output =
      named<StructuredOutput>(json::string_at(given, "structured_output")).value_or(route.structured_output);
  route.api = named<OpenAiApi>(json::string_at(given, "api")).value_or(route.api);
  route.batch = json::member(given, "batch") == true;
  route.may_store = is_openai_or_azure(host_of_url(route.url).value_or(""));
  // OpenAI's newer models reject the old name, and Ollama ignores the new one.
  route.max_tokens_field =
      named<Feature>(json::string_at(given, "max_tokens_field"))
          .value_or(route.may_store ? Feature::max_completion_tokens : Feature::max_tokens);
  route.cache_mark = cache_mark_of(route);
  return check_options(route, pointer);
}

}  // namespace bailiff
