#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bailiff::cluster {

/// Lets through only those of a peer's BASP messages that are its own words to its own envoy.
///
/// CAF trusts its peers: it relays for them, spawns for them, and takes a sender's name from the message. So
/// without this, a node could speak as a server.
class BaspScreen {
 public:
  /// `handshake` is the payload with which the peer, if it dialled, must name itself.
  BaspScreen(std::uint64_t envoy, std::optional<std::string> handshake)
      : envoy_(envoy), handshake_(std::move(handshake)) {}

  /// As `CafNode::Envoy::screen`. The bytes may end anywhere in a message.
  [[nodiscard]] std::optional<std::string> pass(std::string_view bytes);

 private:
  enum class Ruling { pass, skip, refuse };

  [[nodiscard]] std::size_t bytes_to_rule_on() const;
  [[nodiscard]] Ruling rule() const;

  std::uint64_t envoy_;
  std::optional<std::string> handshake_;
  /// The start of a message that has yet to be ruled on.
  std::string start_;
  /// What is left of one that has been.
  std::size_t rest_ = 0;
  bool passes_rest_ = false;
};

}  // namespace bailiff::cluster
