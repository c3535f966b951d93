#include "adapters/services/http_failure.hpp"

#include <fmt/core.h>

#include "adapters/models/model_reply.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::size_t max_message_bytes = 500;
// With pauses that double from a second, these come to three seconds and four minutes.
constexpr std::int64_t patience_with_silence = 2;
constexpr std::int64_t patience_with_rate_limit = 8;
constexpr Millis longest_rest = 1h;

Failure of_route(std::string code, std::string detail, std::int64_t patience = 0) {
  return {.blame = Blame::route,
          .code = std::move(code),
          .detail = std::move(detail),
          .is_free = true,
          .patience = patience};
}

std::string url_setting(const Route& route) {
  return route.kind == RouteKind::service ? "url" : "base_url";
}

std::string why_unreachable(const HttpResult& result, const Route& route) {
  return fmt::format("{} cannot be reached: {}. Check the route's {}, and that its server is running{}.",
                     host_of_url(route.url).value_or("The server"), result.error, url_setting(route),
                     result.error.starts_with("SSL") ? " and speaks https" : "");
}

/// Cut between words, so that a secret in it stays whole, and can still be found and removed.
std::string shortened(std::string message) {
  if (message.size() <= max_message_bytes) return message;
  const auto gap = message.find_last_of(" \n\",", max_message_bytes);
  return gap != std::string::npos ? message.substr(0, gap) + " …" : text::head(message, max_message_bytes);
}

/// The words of an error, which providers put in one of a few places.
std::string message_in(const std::string& body) {
  const auto parsed = json::parse(body);
  for (const auto* pointer : {"/error/message", "/0/error/message", "/message", "/error", "/detail"}) {
    const json::Value* message = parsed ? json::resolve(*parsed, pointer) : nullptr;
    if (message != nullptr && message->is_string()) return std::string(json::string_of(*message));
  }
  return text::repaired(body.substr(0, 2 * max_message_bytes));
}

/// What the model said, if its provider found that malformed and returned it inside an error. A gateway may
/// wrap that error in its own, as text.
std::optional<std::string> generation_in(const json::Value& error, int wrappings = 2) {
  if (const json::Value* said = json::find(error, "failed_generation"))
    return said->is_string() ? std::string(json::string_of(*said)) : json::write(*said);
  if (const auto open = json::string_of(error).find('{'); open != std::string_view::npos && wrappings > 0) {
    const auto wrapped = json::parse_prefix(json::string_of(error).substr(open));
    return wrapped ? generation_in(wrapped->value, wrappings - 1) : std::nullopt;
  }
  for (const json::Value& element : json::elements(error)) {
    if (auto said = generation_in(element, wrappings)) return said;
  }
  for (const auto& member : json::members(error)) {
    if (auto said = generation_in(member.value(), wrappings)) return said;
  }
  return json::member(error, "code") == "json_validate_failed" ? std::optional<std::string>("")
                                                               : std::nullopt;
}

bool mentions_any(std::string_view body, std::initializer_list<std::string_view> phrases) {
  const std::string lower = text::ascii_lower(body.substr(0, 4096));
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return lower.find(phrase) != std::string::npos; });
}

// The status alone does not tell a spent quota from a rate limit, or from a bad request.
bool is_out_of_quota(const HttpResult& result) {
  if (result.status == 400)
    return mentions_any(result.body, {"credit balance is too low", "api usage limits"});
  return result.status == 402 ||
         (result.status == 429 &&
          mentions_any(result.body, {"insufficient_quota", "credit_balance_exhausted", "spend_limit_",
                                     "usage_limit_exceeded", "exceeded your current quota"}));
}

/// It comes with a status that usually blames the route. As a probe, this one question would keep it paused.
bool is_about_the_question(const HttpResult& result) {
  return (result.status == 429 && mentions_any(result.body, {"request too large"})) ||
         (result.status == 403 &&
          mentions_any(result.body, {"moderation", "content_policy", "content policy"}));
}

Failure for_status(const HttpResult& result, const Route& route) {
  const int status = result.status;
  if (is_out_of_quota(result))
    return of_route("quota_spent", "The account's quota or credit is spent. Add credit, or raise its limit.");
  if (!is_about_the_question(result)) {
    if (status == 429 || (status == 403 && result.retry_after > 0ms))
      return of_route("rate_limited", "The provider's rate limit was reached.", patience_with_rate_limit);
    if (status == 401 || status == 403 || status == 407) {
      return of_route(
          "bad_key",
          route.secret_env.empty()
              ? fmt::format(
                    "The server answered {}, and the route has no key. Name its variable in api_key_env.",
                    status)
              : fmt::format("The server answered {}. Check the secret in {}, and what it may use.", status,
                            route.secret_env));
    }
  }
  if (status < 400)
    return of_route(
        "redirected",
        fmt::format("The server answered {}, and no redirect is followed. Correct the route's {}.", status,
                    url_setting(route)));
  if (status == 404 || status == 405 || status == 410) {
    return of_route("not_found",
                    fmt::format("The server answered {}. Check the route's {}{}.", status, url_setting(route),
                                route.asks_a_model()       ? ", and its model"
                                : route.repository.empty() ? ""
                                                           : ", and its repository"));
  }
  if (status < 500 && status != 408 && status != 409)
    return {.code = "request_rejected",
            .detail = fmt::format("The server rejected the request with status {}.", status),
            .is_free = true};
  // After any other, the work may have been done and billed.
  return {.code = "server_error",
          .detail = fmt::format("The server answered with status {}.", status),
          .is_free = status == 503 || status == 529};
}

}  // namespace

Failure failure_of(const HttpResult& result, const Route& route) {
  switch (result.end) {
    case HttpEnd::unreachable:
      return of_route("unreachable", why_unreachable(result, route), patience_with_silence);
    case HttpEnd::untrusted:
      return of_route(
          "untrusted",
          result.error +
              (route.ca_file.empty()
                   ? ". If the certificate is your own, name its issuer in the route's ca_file."
                   : fmt::format(
                         ". Check that the route's ca_file, {}, can be read and holds the server's issuer.",
                         route.ca_file)));
    case HttpEnd::timed_out:
      return {
          .code = "timeout",
          .detail = fmt::format("No answer came within the route's timeout_ms, {}.", route.timeout.count())};
    case HttpEnd::flooded: return {.code = "too_large", .detail = "The reply was larger than 4 MiB."};
    case HttpEnd::broken: return {.code = "connection_lost", .detail = result.error + "."};
    case HttpEnd::answered: break;
  }
  const json::Value error = read_envelope(result.body);
  if (auto said = generation_in(error)) {
    return {.code = "malformed_reply",
            .detail = "The provider found that the model's reply was not the JSON that was asked for.",
            .partial_reply = std::move(*said)};
  }
  Failure failure = for_status(result, route);
  // A service may send its verdict under a status of its own choosing, such as 422 for a reject.
  if (route.kind == RouteKind::service && error.is_object() && json::find(error, "error") == nullptr)
    failure.partial_reply = result.body;
  failure.retry_after =
      failure.blame == Blame::route ? result.retry_after : std::min(result.retry_after, longest_rest);
  // What a provider says of a bad key may quote a part of it.
  if (failure.code != "bad_key") failure.diagnostics = shortened(message_in(result.body));
  return failure;
}

Failure malformed_reply(std::string_view format, std::string body) {
  return {.code = "malformed_reply",
          .detail = fmt::format("The reply is not in the format of {}. Check the route's kind and base_url.",
                                format),
          .partial_reply = std::move(body)};
}

}  // namespace bailiff
