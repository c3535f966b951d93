#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "platform/clock.hpp"

namespace bailiff::api {

/// Accepts connections until it is closed. For the event loop's thread.
template <class Protocol>
class Doorway {
 public:
  using Serve = std::function<void(typename Protocol::socket)>;

  Doorway(boost::asio::io_context& context, Serve serve)
      : acceptor_(context), pause_(context), serve_(std::move(serve)) {}

  typename Protocol::acceptor& acceptor() { return acceptor_; }

  void accept() {
    acceptor_.async_accept([this](boost::system::error_code error, typename Protocol::socket socket) {
      if (!acceptor_.is_open()) return;
      if (!error) {
        serve_(std::move(socket));
        return accept();
      }
      // Out of descriptors, most likely. Trying again at once would spin.
      pause_.expires_after(100ms);
      pause_.async_wait([this](boost::system::error_code) { accept(); });
    });
  }

  void close() {
    boost::system::error_code ignored;
    (void)acceptor_.close(ignored);
  }

 private:
  typename Protocol::acceptor acceptor_;
  boost::asio::steady_timer pause_;
  Serve serve_;
};

}  // namespace bailiff::api
