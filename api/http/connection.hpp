#pragma once

#include <set>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>

#include "api/http/front.hpp"

namespace bailiff::api {

class HttpConnection {
 public:
  virtual ~HttpConnection() = default;

  virtual void close() = 0;
  /// Closes now, or after the request in hand.
  virtual void close_when_idle() = 0;
  /// Refuses the request in hand if it is this caller's.
  virtual void refuse_caller(const std::string& name) = 0;
};

/// What the connections of one server share. For the event loop's thread.
struct HttpSite {
  HttpFront front;
  Millis client_timeout;
  std::optional<boost::asio::ssl::context> tls;
  std::set<std::shared_ptr<HttpConnection>> connections;
  /// Of the bodies that are being read or handled.
  std::size_t body_bytes = 0;
};

/// The connection is in `site` until it closes.
void serve_http(boost::asio::ip::tcp::socket socket, HttpSite& site);

}  // namespace bailiff::api
