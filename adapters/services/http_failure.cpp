#include "adapters/services/http_failure.hpp"

#include <map>

#include <fmt/core.h>

#include "adapters/models/model_reply.hpp"
#include "adapters/services/causes.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::size_t max_message_bytes = 500;
// With pauses that double from a second, these come to three seconds and four minutes.
constexpr std::int64_t patience_with_silence = 2;
constexpr std::int64_t patience_with_load = 8;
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
  return fmt::format("{} cannot be reached: {}. Check the judge's {}, and that its server is running{}.",
                     host_of_url(route.url).value_or("The server"), result.error, url_setting(route),
                     result.error.starts_with("SSL") ? " and speaks https" : "");
}

/// Cut between words, so that a secret in it stays whole, and can still be found and removed.
std::string shortened(std::string message) {
  if (message.size() <= max_message_bytes) return message;
  const auto gap = message.find_last_of(" \n\",", max_message_bytes);
  return gap != std::string::npos ? message.substr(0, gap) + " …" : text::head(message, max_message_bytes);
}

std::string how_to_mend_the_key(int status, const Route& route) {
  if (route.secret_env.empty() && route.headers.empty())
    return fmt::format("The server answered {}, and the judge has no key. Name its variable in api_key_env.",
                       status);
  return fmt::format("The server answered {}. Check the secret in {}, and what it may use.", status,
                     route.secret_env.empty() ? "the judge's headers" : route.secret_env);
}

Failure failure_for(Cause cause, int status, const Route& route) {
  switch (cause) {
    case Cause::rate_limit:
      return of_route(
          "rate_limited",
          "The provider's rate limit was reached. If that goes on, lower the judge's concurrency, set its "
          "requests_per_minute, or ask the provider for a higher limit.",
          patience_with_load);
    case Cause::not_ready:
      return of_route("not_ready",
                      fmt::format("The server answered {}: it is starting, or overloaded. If that goes on, "
                                  "look at the server, or add a judge to fall back to.",
                                  status),
                      patience_with_load);
    case Cause::no_credit:
      return of_route("quota_spent",
                      "The account's quota or credit is spent. Add credit, or raise its limit.");
    case Cause::bad_key: return of_route("bad_key", how_to_mend_the_key(status, route));
    case Cause::forbidden: {
      Failure failure = of_route("bad_key", how_to_mend_the_key(status, route), patience_with_silence);
      failure.detail += " If that is right, a filter may be blocking the text.";
      failure.is_doubtful = true;
      return failure;
    }
    case Cause::held_account:
      return of_route(
          "account_held",
          "The provider does not serve this account as it is set up. See to that with the provider.");
    case Cause::bad_setting:
      return of_route("bad_setting",
                      "The server does not take one of the judge's options. Correct or remove it.");
    case Cause::bad_limit: {
      Failure failure =
          of_route("bad_setting", "The server does not take the judge's max_output_tokens. Correct it.");
      failure.is_about_the_limit = true;
      return failure;
    }
    case Cause::redirect:
      return of_route(
          "redirected",
          fmt::format("The server answered {}, and no redirect is followed. Correct the judge's {}.", status,
                      url_setting(route)));
    case Cause::not_found:
      return of_route("not_found", fmt::format("The server answered {}. Check the judge's {}{}.", status,
                                               url_setting(route),
                                               route.asks_a_model()       ? ", and its model"
                                               : route.repository.empty() ? ""
                                                                          : ", and its repository"));
    case Cause::filter:
      return {.code = "request_rejected",
              .detail = fmt::format("A filter blocked this text, with status {}.", status),
              .is_free = true};
    case Cause::bad_request:
      return {.code = "request_rejected",
              .detail = fmt::format("The server rejected the request with status {}.", status),
              .is_free = true};
    case Cause::server_error: break;
  }
  // The work may have been done, and billed.
  return {.code = "server_error",
          .detail = fmt::format("The server answered with status {}.", status),
          .is_doubtful = true};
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
                   ? ". If the certificate is your own, name its issuer in the judge's ca_file."
                   : fmt::format(
                         ". Check that the judge's ca_file, {}, can be read and holds the server's issuer.",
                         route.ca_file)));
    case HttpEnd::timed_out:
      return {
          .code = "timeout",
          .detail = fmt::format("No answer came within the judge's timeout_ms, {}.", route.timeout.count())};
    case HttpEnd::flooded: return {.code = "too_large", .detail = "The reply was larger than 4 MiB."};
    case HttpEnd::broken:
      return {.code = "connection_lost", .detail = result.error + ".", .is_doubtful = true};
    case HttpEnd::answered: break;
  }
  Complaint complaint = complaint_in(result);
  if (complaint.generation) {
    return {.code = "malformed_reply",
            .detail = "The provider found that the model's reply was not the JSON that was asked for.",
            .partial_reply = std::move(*complaint.generation)};
  }
  const Cause cause = cause_of(complaint, route);
  Failure failure = failure_for(cause, complaint.status, route);
  if (cause == Cause::bad_request || cause == Cause::bad_setting || complaint.status == 500 ||
      complaint.status == 501)
    failure.suspects = suspects_in(complaint, route);
  // A service may send its verdict under a status of its own choosing, such as 422 for a reject.
  if (route.kind == RouteKind::service) {
    const json::Value body = read_envelope(result.body);
    if (body.is_object() && json::find(body, "error") == nullptr) failure.partial_reply = result.body;
  }
  failure.retry_after =
      failure.blame == Blame::route ? complaint.retry_after : std::min(complaint.retry_after, longest_rest);
  // What a provider says of a bad key may quote a part of it.
  if (failure.code != "bad_key") failure.diagnostics = shortened(std::move(complaint.words));
  return failure;
}

Failure failure_within(const json::Value& error, const Route& route, Millis retry_after) {
  static const std::map<std::string_view, int> statuses{
      {"invalid_request_error", 400}, {"billing_error", 402},    {"permission_error", 403},
      {"not_found_error", 404},       {"rate_limit_error", 429}, {"rate_limit_exceeded", 429}};
  HttpResult result{
      .status = 500, .body = json::write(json::Object{{"error", error}}), .retry_after = retry_after};
  for (const auto* name : {"type", "code"}) {
    if (const auto known = statuses.find(json::string_at(error, name)); known != statuses.end())
      result.status = known->second;
  }
  if (const std::int64_t code = json::integer_at(error, "code"); code >= 400 && code < 600)
    result.status = static_cast<int>(code);
  return failure_of(result, route);
}

Failure malformed_reply(std::string_view format, std::string body) {
  return {.code = "malformed_reply",
          .detail = fmt::format("The reply is not in the format of {}. Check the judge's kind and base_url.",
                                format),
          .partial_reply = std::move(body)};
}

}  // namespace bailiff
