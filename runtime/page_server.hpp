#pragma once

#include <condition_variable>

#include "api/http/server.hpp"

namespace bailiff {

/// Serves the page on loopback to whoever has its token, and leaves its calls for another thread to answer.
/// It has no store, so to the operations it is a server that always stands by.
class PageServer final : ControlPlane, api::Peers {
 public:
  struct Call {
    std::string operation;
    json::Value body;
    /// Callable from any thread.
    api::Api::Respond respond;
  };

  /// Takes a free port, or throws api::CannotListen. The token is that of `caller`, and ends with this.
  explicit PageServer(Caller caller);
  PageServer(const PageServer&) = delete;
  PageServer& operator=(const PageServer&) = delete;
  ~PageServer() override;

  /// With the token, after the `#`.
  [[nodiscard]] std::string address() const { return http_.url() + "/#token=" + token_; }

  /// Those that have come since, once there is one or `patience` is over.
  [[nodiscard]] std::vector<Call> take_calls(Millis patience);

 private:
  void send(bailiff::Call /*call*/) override {}
  [[nodiscard]] const StoreIdentity& identity() const override { return identity_; }

  [[nodiscard]] std::optional<std::int64_t> epoch() const override { return std::nullopt; }
  void forward(api::Request request, api::Api::Respond respond) override;
  void identify(std::string secret, std::function<void(Expected<Caller>)> then) override;
  void probe(api::Api::Respond respond) override { respond({200, json::Object{{"status", "ready"}}}); }
  void end_waits(EndWaits /*request*/) override {}
  [[nodiscard]] json::Array servers() const override { return {}; }

  SystemClock clock_;
  SystemRandom random_;
  Metrics metrics_;
  Caller caller_;
  std::string token_ = api::new_secret(random_);
  /// With a secret that no link was made from.
  StoreIdentity identity_{.secret = random_.hex(64)};

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Call> calls_;

  api::Api api_;
  api::EventLoop loop_;
  api::HttpServer http_;
};

}  // namespace bailiff
