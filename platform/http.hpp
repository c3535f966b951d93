#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "platform/clock.hpp"

namespace bailiff {

struct HttpRequest {
  std::string method = "POST";
  std::string url;
  /// Each as "Name: value".
  std::vector<std::string> headers;
  std::string body;
  Millis timeout{};
  /// More than this ends the call.
  std::size_t max_reply_bytes = 0;
  /// Use a new connection. On an old one that proves dead, the request would be sent again unasked.
  bool send_once = false;
  /// Trust the certificates in this file, and not the system's.
  std::string ca_file;
  /// If given, it may be handed a 2xx reply piece by piece, with no limit. `body` then has only the rest.
  std::function<void(std::string_view)> take_piece;
};

enum class HttpEnd { answered, unreachable, untrusted, timed_out, flooded, broken };

struct HttpResult {
  HttpEnd end = HttpEnd::answered;
  int status = 0;
  std::string body;
  /// Why there is no answer. It does not hold the URL, which may hold a secret.
  std::string error;
  /// How long the server asks us to stay away.
  Millis retry_after{};

  [[nodiscard]] bool succeeded() const { return end == HttpEnd::answered && status / 100 == 2; }

  /// False only if it is certain that nothing of the request was sent.
  [[nodiscard]] bool may_have_arrived() const {
    return end != HttpEnd::unreachable && end != HttpEnd::untrusted;
  }
};

/// Outgoing HTTP. It verifies TLS, honours the proxy variables except on loopback, and follows no redirect.
class Http {
 public:
  using Done = std::function<void(HttpResult)>;

  virtual ~Http() = default;

  /// Never blocks. `done` is called once, from any thread, and soon after a `stop`.
  virtual void send(HttpRequest request, std::stop_token stop, Done done) = 0;
};

/// All calls share one thread, which starts with the first.
class SystemHttp final : public Http {
 public:
  SystemHttp();
  ~SystemHttp() override;

  void send(HttpRequest request, std::stop_token stop, Done done) override;

  /// Breaks off the calls that are left, and returns once each `done` has been called and destroyed.
  void finish();

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

/// The host of an http or https URL, without brackets; nothing for any other text.
[[nodiscard]] std::optional<std::string> host_of_url(const std::string& url);

/// Whether a host name or an address means this machine.
[[nodiscard]] bool is_loopback(const std::string& host);

}  // namespace bailiff
