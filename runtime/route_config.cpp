#include "runtime/route_config.hpp"

#include <fmt/core.h>

#include "adapters/secrets.hpp"
#include "json/parse.hpp"
#include "platform/http.hpp"
#include "platform/text.hpp"
#include "runtime/config.hpp"
#include "runtime/model_config.hpp"
#include "runtime/price_config.hpp"

namespace bailiff {
namespace {

using Words = std::vector<std::string_view>;

/// What a kind of route takes beside the settings that all do, and what it assumes.
struct Kind {
  Words required;
  Words optional;
  std::string provider;
  /// The variable is assumed only with the URL, so that a key never goes to a server that it is not for.
  std::string url;
  std::string key_variable;
};

const Kind& describe(RouteKind kind) {
  using enum RouteKind;
  static const Words for_api{
      "base_url",          "api_key_env", "ca_file", "headers",          "max_output_tokens",
      "structured_output", "options",     "batch",   "max_tokens_field", "api"};
  static const Words for_messages(for_api.begin(), for_api.end() - 2);
  static const Words for_agent{"base_url",          "api_key_env", "ca_file", "max_output_tokens",
                               "structured_output", "command",     "env"};
  static const std::map<RouteKind, Kind> all{
      {command, {{"command"}, {"env"}}},
      {openai, {{"model"}, for_api, "openai", "https://api.openai.com/v1", "OPENAI_API_KEY"}},
      {anthropic, {{"model"}, for_messages, "anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"}},
      {claude, {{"model"}, for_agent, "anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"}},
      {codex, {{"model"}, for_agent, "openai", "https://api.openai.com/v1", "OPENAI_API_KEY"}},
      {human, {{}, {"lease_ms", "reviewers", "notify"}}},
      {service, {{"url", "secret_env"}, {"ca_file", "headers", "lease_ms"}}},
      {github,
       {{"repository", "caller", "api_key_env"},
        {"base_url", "ca_file", "headers", "event_type", "lease_ms"},
        "github",
        "https://api.github.com"}}};
  return all.at(kind);
}

bool has_a_server(const Route& route) {
  return route.kind != RouteKind::command && route.kind != RouteKind::human;
}

std::optional<Problem> check_settings(const json::Value& given, RouteKind kind, const std::string& pointer) {
  static const Words common{"name",       "kind",     "classes", "capabilities",        "concurrency",
                            "timeout_ms", "provider", "model",   "requests_per_minute", "max_input_bytes",
                            "price",      "replaces"};
  const Kind& takes = describe(kind);
  for (const auto& setting : json::members(given)) {
    const auto lists = [&](const Words& words) {
      return std::ranges::count(words, std::string_view(setting.key())) > 0;
    };
    if (lists(common) || lists(takes.required) || lists(takes.optional)) continue;
    std::vector<std::string> own(takes.required.begin(), takes.required.end());
    own.insert(own.end(), takes.optional.begin(), takes.optional.end());
    return mistake(json::pointer_to(pointer, setting.key()),
                   fmt::format("means nothing to a route of the kind {}, whose own settings are {}",
                               name_of(kind), text::joined(own, ", ")));
  }
  for (const std::string_view name : takes.required) {
    if (json::find(given, name) == nullptr) return mistake(json::pointer_to(pointer, name), "is required");
  }
  return std::nullopt;
}

std::optional<Problem> check_server(const Route& route, const std::string& pointer) {
  const bool is_service = route.kind == RouteKind::service;
  if (auto problem = check_url(route.url, pointer + (is_service ? "/url" : "/base_url"))) return problem;
  for (const std::string_view tail : {"/chat/completions", "/messages", "/responses"}) {
    if (route.asks_a_model() && route.url.ends_with(tail))
      return mistake(pointer + "/base_url", fmt::format("must not end with {}, which bailiff adds", tail));
  }
  if (auto problem =
          check_variable_name(route.secret_env, pointer + (is_service ? "/secret_env" : "/api_key_env")))
    return problem;
  if (route.kind != RouteKind::github) return std::nullopt;
  const auto parts = text::split(route.repository, '/');
  const auto is_name = [](const std::string& part) {
    return !part.empty() && part != ".." && text::percent_encoded(part) == part;
  };
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_name))
    return mistake(pointer + "/repository", "must be written OWNER/NAME");
  if (route.caller == runtime_name || is_attempt_caller(route.caller))
    return mistake(pointer + "/caller", "must be the name of the token that the workflow uses");
  return std::nullopt;
}

std::optional<Problem> read_headers(Route& route, const json::Value& given, const std::string& pointer) {
  for (const auto& entry : json::members(json::member(given, "headers"))) {
    const std::string place = json::pointer_to(pointer + "/headers", entry.key());
    const Header header{entry.key(), std::string(text::trimmed(json::string_of(entry.value()))),
                        json::string_at(entry.value(), "env")};
    const std::string name = text::ascii_lower(header.name);
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos)
      return mistake(place, "is not the name of a header");
    if (name.starts_with("content-") || name.starts_with("webhook-") || name == "host" ||
        name == "transfer-encoding" || name == "accept-encoding")
      return mistake(place, "is for bailiff to set; remove it");
    if (header.variable.empty() && (header.value.empty() || !is_header_value(header.value)))
      return mistake(place, "must be one line of ASCII in quotes, or {env: NAME} for a secret");
    const auto ends_with = [&](std::string_view ending) { return name.ends_with(ending); };
    if (header.variable.empty() &&
        (std::ranges::any_of(
             std::array{"auth", "authorization", "api-key", "apikey", "subscription-key", "secret", "-token"},
             ends_with) ||
         header.value.starts_with("Bearer ") || header.value.starts_with("Basic ")))
      return mistake(
          place,
          "holds a secret, which does not belong in this file. Put it in a variable, and write {env: NAME}");
    if (auto problem = check_variable_name(header.variable, place + "/env")) return problem;
    route.headers.push_back(header);
  }
  return std::nullopt;
}

void read_server(Route& route, const json::Value& given, const std::filesystem::path& folder) {
  const Kind& kind = describe(route.kind);
  const bool is_service = route.kind == RouteKind::service;
  route.url = json::optional_string_at(given, is_service ? "url" : "base_url").value_or(kind.url);
  const std::string host = host_of_url(route.url).value_or("");
  const bool is_usual = route.url.starts_with("https://") && host == host_of_url(kind.url);
  route.secret_env = json::optional_string_at(given, is_service ? "secret_env" : "api_key_env")
                         .value_or(is_usual ? kind.key_variable : "");
  if (!route.provider) route.provider = is_usual ? kind.provider : host;
  if (const auto file = json::optional_string_at(given, "ca_file")) route.ca_file = folder / *file;
}

Route read_route(const json::Value& given, const std::filesystem::path& folder) {
  Route route{.name = json::string_at(given, "name"),
              .kind = named<RouteKind>(json::string_at(given, "kind")).value(),
              .classes = json::strings_of(json::member(given, "classes")),
              .capabilities = json::strings_of(json::member(given, "capabilities")),
              .provider = json::optional_string_at(given, "provider"),
              .model = json::optional_string_at(given, "model"),
              .replaces = json::strings_of(json::member(given, "replaces")),
              .requests_per_minute = json::optional_integer_at(given, "requests_per_minute"),
              .max_input_bytes = json::optional_integer_at(given, "max_input_bytes"),
              .command = anchored(json::strings_of(json::member(given, "command")), folder),
              .env = json::strings_of(json::member(given, "env")),
              .repository = json::string_at(given, "repository"),
              .caller = json::string_at(given, "caller"),
              .reviewers = json::strings_of(json::member(given, "reviewers"))};
  if (route.kind == RouteKind::human) {
    // An inbox shows all that waits.
    route.concurrency = 10000;
    route.lease = std::chrono::days(7);
    route.price = Price();
  }
  if (json::member(given, "batch") == true) route.concurrency = 10000;
  // A model may think for minutes.
  if (route.asks_a_model()) route.timeout = 15min;
  route.concurrency = json::integer_at(given, "concurrency", route.concurrency);
  route.timeout = Millis(json::integer_at(given, "timeout_ms", route.timeout.count()));
  // A workflow may wait long for a runner.
  if (route.kind == RouteKind::github) route.lease = 30min;
  route.lease = Millis(json::integer_at(given, "lease_ms", route.lease.count()));
  route.event_type = json::optional_string_at(given, "event_type").value_or(route.event_type);
  if (route.is_agent() && route.command.empty()) route.command.emplace_back(name_of(route.kind));
  if (has_a_server(route)) read_server(route, given, folder);
  return route;
}

}  // namespace

Expected<Route> route_from(const json::Value& given, const std::string& pointer,
                           const std::filesystem::path& folder) {
  Route route = read_route(given, folder);
  auto problem = check_settings(given, route.kind, pointer);
  if (!problem) problem = read_headers(route, given, pointer);
  if (!problem) problem = read_price(route, given, pointer, folder);
  if (!problem && route.asks_a_model()) problem = read_model(route, given, pointer);
  if (!problem && has_a_server(route)) problem = check_server(route, pointer);
  if (problem) return *problem;
  return route;
}

std::optional<Problem> check_variable_name(const std::string& name, const std::string& pointer) {
  constexpr std::size_t longest_name = 64;
  constexpr std::size_t longest_word = 23;
  const bool is_name = std::ranges::all_of(
      name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
  const auto starts_as_a_secret = [&](std::string_view prefix) { return name.starts_with(prefix); };
  const std::size_t longest = name.find('_') != std::string::npos ? longest_name : longest_word;
  if (is_name && name.size() <= longest &&
      std::ranges::none_of(std::array{"whsec_", "ghp_", "ghs_", "github_pat_", "gsk_", "hf_", "AIza"},
                           starts_as_a_secret))
    return std::nullopt;
  return mistake(pointer,
                 "must be the name of an environment variable, such as MY_KEY, and not the secret itself");
}

std::optional<Problem> check_url(const std::string& url, const std::string& pointer) {
  if (host_of_url(url)) return std::nullopt;
  return mistake(pointer, "must be a URL that starts with https:// or http://");
}

}  // namespace bailiff
