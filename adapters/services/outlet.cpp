#include "adapters/services/outlet.hpp"

#include <fmt/core.h>

#include "adapters/program.hpp"
#include "adapters/secrets.hpp"
#include "platform/descriptor.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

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
  return {result.may_have_arrived() ? DeliveryEnd::failed : DeliveryEnd::never_began, result.error + "."};
}

const std::string& words_in(const ProcessResult& result) {
  return result.errors;
}

const std::string& words_in(const HttpResult& result) {
  return result.body;
}

}  // namespace

Outlet::Outlet(Consumer consumer, Processes& processes, Http& http, const Variables& variables)
    : consumer_(std::move(consumer)),
      processes_(processes),
      http_(http),
      variables_(passed_on(variables, consumer_.env)),
      secret_(secret_in(variables, consumer_.secret_env)),
      obstacle_(why_cannot_sign(consumer_.secret_env, variables)) {}

std::string Outlet::fit_to_show(const std::string& words) const {
  constexpr std::size_t most_bytes = 500;
  std::string shown = without_secret(text::repaired(words), consumer_.secret_env, secret_);
  for (const std::string& name : consumer_.env)
    shown = without_secret(std::move(shown), name, secret_in(variables_, name));
  return text::tail(text::trimmed(shown), most_bytes);
}

void Outlet::deliver(const std::string& receipt_id, std::string body, WallTime now, std::stop_token stop,
                     Done done) const {
  if (obstacle_) return done({DeliveryEnd::never_began, *obstacle_});
  const auto report = [this, done = std::move(done)](const auto& result) {
    DeliveryOutcome outcome = outcome_of(result);
    if (outcome.end == DeliveryEnd::failed) outcome.said = fit_to_show(words_in(result));
    done(std::move(outcome));
  };
  if (consumer_.url.empty()) {
    return processes_.run({consumer_.command, variables_, body + "\n", consumer_.timeout, max_reply_bytes},
                          std::move(stop), report);
  }
  auto headers = signed_headers(secret_, receipt_id, now, body);
  http_.send({.url = consumer_.url,
              .headers = std::move(headers),
              .body = std::move(body),
              .timeout = consumer_.timeout,
              .max_reply_bytes = max_reply_bytes,
              .send_once = !consumer_.idempotent},
             std::move(stop), report);
}

}  // namespace bailiff
