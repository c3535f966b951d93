#pragma once

#include "adapters/adapter.hpp"

namespace bailiff {

/// The server behind a route, and what every adapter that calls one has in common.
class Endpoint {
 public:
  /// Makes what it can of a 2xx reply.
  using Reader = std::function<std::optional<Outcome>(const HttpResult&)>;

  Endpoint(Route route, Http& http, const Variables& variables);

  /// `path` follows the route's URL, and may end in a query. The route's own headers replace those given.
  [[nodiscard]] HttpRequest request_for(std::string_view path, std::vector<std::string> headers) const;

  /// The reply comes without the route's secrets.
  void send(HttpRequest request, std::stop_token stop, Http::Done done) const;

  void post(std::string_view path, std::vector<std::string> headers, std::string body, std::stop_token stop,
            Reader read, Adapter::Done done) const;

  /// A GET, which costs nothing. `judge` is given the reply, if one comes.
  void look(std::string_view path, std::vector<std::string> headers,
            std::function<Checkup(const HttpResult&)> judge, Adapter::Examined examined) const;

  /// What a reply to `look` shows by its status.
  [[nodiscard]] Checkup by_status(const HttpResult& result, std::string if_sound) const;

  /// A model's own words lose only the secrets that are not ordinary words too.
  [[nodiscard]] std::string without_secrets(std::string text, bool is_a_models) const;

  [[nodiscard]] const Route& route() const { return route_; }
  [[nodiscard]] const std::string& secret() const { return secret_; }

 private:
  Route route_;
  Http& http_;
  std::string secret_;
  /// The route's, each with its value.
  std::vector<Header> headers_;
};

}  // namespace bailiff
