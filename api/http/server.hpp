#pragma once

#include "api/api.hpp"
#include "api/event_loop.hpp"

namespace bailiff::api {

struct HttpOptions {
  /// `HOST:PORT`. Port 0 takes a free one.
  std::string listen = "127.0.0.1:7433";
  /// PEM files. With them it speaks TLS.
  std::string certificate;
  std::string key;
  /// Listen beyond loopback without TLS.
  bool allow_plain = false;
  /// Names that mean this server, beside its address and those in its certificate.
  std::vector<std::string> hosts;
  /// How long a client has to send a request's head. Its body, and taking the reply, each get three times
  /// that.
  Millis client_timeout = 10s;
};

/// Thrown with the cause and the remedy.
class CannotListen : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// HTTP/1.1 with keep-alive. A request is let in, or refused, before memory is spent on its body.
class HttpServer {
 public:
  /// Binds the address, or throws CannotListen.
  HttpServer(EventLoop& loop, Executor& heavy, Api& api, const HttpOptions& options);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// The loop has stopped.
  ~HttpServer();

  [[nodiscard]] std::string url() const;
  void start();

  /// Takes no more connections or requests, and returns once those in hand are answered or `patience` is
  /// over.
  void drain(Millis patience);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::api
