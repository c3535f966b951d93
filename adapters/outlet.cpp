#include "adapters/outlet.hpp"

#include <fmt/core.h>

#include "adapters/command.hpp"
#include "platform/descriptor.hpp"

namespace bailiff {
namespace {

/// We keep nothing of what a consumer answers.
constexpr std::size_t max_reply_bytes = std::size_t{4} << 20;

std::optional<std::string> key_in(const Variables& variables, const std::string& name) {
  constexpr std::string_view prefix = "whsec_";
  const auto secret = variables.find(name);
  if (secret == variables.end()) return std::nullopt;
  return from_base64(
      std::string_view(secret->second).substr(secret->second.starts_with(prefix) ? prefix.size() : 0));
}

DeliveryOutcome outcome_of(const ProcessResult& result) {
  switch (result.end) {
    case ProcessEnd::exited:
      if (result.status == 0) return {};
      return {DeliveryEnd::failed, fmt::format("The command exited with status {}.", result.status)};
    case ProcessEnd::signalled:
      return {DeliveryEnd::failed, fmt::format("The command was killed by signal {}.", result.status)};
    case ProcessEnd::timed_out:
      return {DeliveryEnd::failed, "The command did not end within its timeout_ms."};
    case ProcessEnd::flooded: return {DeliveryEnd::failed, "The command wrote more than 4 MiB to stdout."};
    case ProcessEnd::not_started:
      return {DeliveryEnd::never_began,
              fmt::format("The command could not be started: {}.", system_message(result.status))};
    case ProcessEnd::stopped: break;
  }
  return {DeliveryEnd::failed, "bailiff was stopped during the call."};
}

DeliveryOutcome outcome_of(const HttpResult& result) {
  if (result.status / 100 == 2) return {};
  if (result.end == HttpEnd::answered)
    return {DeliveryEnd::failed, fmt::format("The URL answered with status {}.", result.status)};
  return {result.end == HttpEnd::broken ? DeliveryEnd::failed : DeliveryEnd::never_began, result.error + "."};
}

}  // namespace

Outlet::Outlet(Consumer consumer, Processes& processes, Http& http, const Variables& variables)
    : consumer_(std::move(consumer)),
      processes_(processes),
      http_(http),
      variables_(passed_on(variables, consumer_.env)),
      signing_key_(key_in(variables, consumer_.secret_env)),
      obstacle_(why_cannot_sign(consumer_, variables)) {}

std::optional<std::string> why_cannot_sign(const Consumer& consumer, const Variables& variables) {
  if (consumer.url.empty() || key_in(variables, consumer.secret_env)) return std::nullopt;
  return fmt::format(
      "The variable {0} must hold the signing secret, as whsec_ and base64: export {0}=whsec_$(openssl rand "
      "-base64 32)",
      consumer.secret_env);
}

void Outlet::deliver(const std::string& receipt_id, std::string body, WallTime now, std::stop_token stop,
                     Done done) const {
  if (obstacle_) return done({DeliveryEnd::never_began, *obstacle_});
  const auto report = [done = std::move(done)](const auto& result) { done(outcome_of(result)); };
  if (consumer_.url.empty()) {
    return processes_.run({consumer_.command, variables_, body + "\n", consumer_.timeout, max_reply_bytes},
                          std::move(stop), report);
  }
  const std::int64_t timestamp = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  std::vector<std::string> headers{
      "Content-Type: application/json", "webhook-id: " + receipt_id,
      fmt::format("webhook-timestamp: {}", timestamp),
      "webhook-signature: " + webhook_signature(signing_key_.value(), receipt_id, timestamp, body)};
  http_.send({.url = consumer_.url,
              .headers = std::move(headers),
              .body = std::move(body),
              .timeout = consumer_.timeout,
              .max_reply_bytes = max_reply_bytes,
              .send_once = !consumer_.idempotent},
             std::move(stop), report);
}

std::string webhook_signature(std::string_view key, std::string_view id, std::int64_t timestamp,
                              std::string_view body) {
  return "v1," + base64_hmac_of(key, fmt::format("{}.{}.{}", id, timestamp, body));
}

}  // namespace bailiff
