#include "api/http/webhooks.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff::api {
namespace {

constexpr std::string_view signature_prefix = "sha256=";

Problem badly_signed() {
  return {
      Code::unauthenticated,
      "X-Hub-Signature-256 is missing or wrong. Give the webhook on GitHub the secret that this server has."};
}

bool is_word(std::string_view text) {
  return !text.empty() && text.size() <= 100 && text::percent_encoded(text) == text;
}

// The body tells which of its two forms it has, and unlike the content type it is signed.
std::optional<std::string> json_in(std::string_view body) {
  if (text::trimmed(body).starts_with('{')) return std::string(body);
  constexpr std::string_view field = "payload=";
  for (const std::string& pair : text::split(body, '&')) {
    if (pair.starts_with(field))
      return text::percent_decoded(text::replaced(pair.substr(field.size()), "+", " "));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> check_delivery(const GitHubDelivery& delivery) {
  if (!delivery.signature.starts_with(signature_prefix)) return badly_signed();
  if (is_word(delivery.id) && is_word(delivery.event)) return std::nullopt;
  return Problem{Code::invalid_request, "A delivery needs the headers X-GitHub-Delivery and X-GitHub-Event."};
}

Expected<json::Value> event_in(const Webhook& webhook, const GitHubDelivery& delivery,
                               std::string_view body) {
  if (webhook.secret.empty() ||
      !same_secret(delivery.signature.substr(signature_prefix.size()), hmac_of(webhook.secret, body)))
    return badly_signed();
  auto payload = json::parse(json_in(body).value_or(""));
  if (!payload || !payload->is_object())
    return Problem{Code::malformed_json,
                   "The body must be a JSON object, or a form with one in its field payload."};

  const auto action = json::optional_string_at(*payload, "action");
  const json::Value* repository = json::resolve(*payload, "/repository/full_name");
  for (const std::string& name :
       {delivery.event + "." + action.value_or(""), delivery.event, std::string("*")}) {
    const auto type = webhook.events.find(name);
    // GitHub sends a ping to try the webhook, and it is news only to one who names it.
    if (type == webhook.events.end() || (delivery.event == "ping" && name == "*")) continue;
    json::Object request{{"type", type->second},
                         {"idempotency_key", fmt::format("webhook/{}/{}", webhook.name, delivery.id)},
                         {"resource_id", repository != nullptr ? *repository : json::Value()}};
    request["payload"] = {{"event", delivery.event},
                          {"action", json::string_or_null(action)},
                          {"delivery_id", delivery.id},
                          {"body", std::move(*payload)}};
    return request;
  }
  return json::Value();
}

}  // namespace bailiff::api
