#pragma once

#include <list>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>

#include "cluster/caf_node.hpp"
#include "messages/wire.hpp"

namespace bailiff::cluster {

/// A wire, as the network's own thread sees it.
class TlsWire : public Wire {
 public:
  /// Closes it now, and tells the listener why.
  virtual void drop(const std::string& why) = 0;
  /// Its name and its process. Empty until it has proved itself, and greeted us.
  [[nodiscard]] virtual const std::string& peer_process() const = 0;
};

/// What the wires of one process share. For the network's thread.
struct WireSite {
  boost::asio::io_context& context;
  boost::asio::ssl::context tls;
  CafNode& caf;
  /// Random. It tells a second connection to one process from a first.
  std::string process;
  /// Oldest first. Each is here until it has closed.
  std::list<std::shared_ptr<TlsWire>> wires;
  /// Strangers are turned away without a word in the log until then.
  std::chrono::steady_clock::time_point quiet_until;
};

/// The listener hears nothing of a peer that fails to prove itself.
void accept_wire(boost::asio::ip::tcp::socket socket, WireSite& site, WireListener listener);

/// Callable from any thread.
std::shared_ptr<Wire> dial_wire(const std::string& address, WireSite& site, WireListener listener);

}  // namespace bailiff::cluster
