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
  [[nodiscard]] std::string fit_to_show(const std::string& words) const;

  Consumer consumer_;
  Processes& processes_;
  Http& http_;
  Variables variables_;
  std::string secret_;
  std::optional<std::string> obstacle_;
};

}  // namespace bailiff
