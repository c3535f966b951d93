#pragma once

#include "messages/records.hpp"
#include "platform/http.hpp"
#include "platform/processes.hpp"

namespace bailiff {

/// The way to one configured consumer: its command, or its URL.
class Outlet {
 public:
  using Done = std::function<void(DeliveryOutcome)>;

  /// `variables` is our own environment, from which the consumer takes what it names.
  Outlet(Consumer consumer, Processes& processes, Http& http, const Variables& variables);

  /// Makes one call, without blocking. `done` is called once, from any thread, and soon after a `stop`.
  void deliver(const std::string& receipt_id, std::string body, WallTime now, std::stop_token stop,
               Done done) const;

  [[nodiscard]] const Consumer& consumer() const { return consumer_; }

 private:
  Consumer consumer_;
  Processes& processes_;
  Http& http_;
  Variables variables_;
  std::optional<std::string> signing_key_;
  std::optional<std::string> obstacle_;
};

/// What is wrong with a URL consumer's signing secret, if anything.
[[nodiscard]] std::optional<std::string> why_cannot_sign(const Consumer& consumer,
                                                         const Variables& variables);

/// The `webhook-signature` of Standard Webhooks. `key` is the decoded part of the secret.
[[nodiscard]] std::string webhook_signature(std::string_view key, std::string_view id, std::int64_t timestamp,
                                            std::string_view body);

}  // namespace bailiff
