#pragma once

#include "cluster/certificates.hpp"

namespace bailiff::cluster {

[[nodiscard]] std::string host_name();

/// A cluster's connections, on a thread of their own. TLS ends in Asio, and CAF is handed the stream once the
/// peer has proved itself: one idle connection would make CAF's own TLS listener spin.
class TlsNetwork final : public Dialler {
 public:
  explicit TlsNetwork(const Credentials& credentials);
  TlsNetwork(const TlsNetwork&) = delete;
  TlsNetwork& operator=(const TlsNetwork&) = delete;
  /// It outlives every wire that it has made.
  ~TlsNetwork() override;

  /// Binds `HOST:PORT`, and returns the address at which others are likely to reach that. Throws
  /// api::CannotListen.
  std::string bind(const std::string& address);
  /// Starts to take connections.
  void accept(WireListener listener);

  std::shared_ptr<Wire> dial(const std::string& address, WireListener listener) override;

  /// Closes everything, and drops the listeners. A repeat does nothing.
  void finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::cluster
