#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "platform/descriptor.hpp"

namespace bailiff::cluster {

/// This process as a CAF node. It listens on no port and dials none: it is handed streams whose peers have
/// been authenticated, and puts one actor at its end of each.
///
/// It is an actor system of its own, as CAF lets a peer write to any actor, in anybody's name. Each stream is
/// also screened, so that a peer reaches only its own envoy.
class CafNode {
 public:
  /// The way to the actor at one stream's other end. That actor ends when this is destroyed.
  class Envoy {
   public:
    virtual ~Envoy() = default;
    /// The side that dialled must speak first.
    virtual void send(std::string bytes) = 0;
    /// Of the next bytes from the peer, those that CAF may see; nothing if the peer has broken the protocol.
    [[nodiscard]] virtual std::optional<std::string> screen(std::string_view bytes) = 0;
  };

  /// `self` tells this process from every other, and includes the name on its certificate.
  explicit CafNode(const std::string& self);
  CafNode(const CafNode&) = delete;
  CafNode& operator=(const CafNode&) = delete;
  /// Every envoy has been destroyed.
  ~CafNode();

  /// `receive` is called on the node's thread, in order. There is one stream to a process at a time.
  [[nodiscard]] std::unique_ptr<Envoy> attach(Descriptor stream, const std::string& peer, bool has_dialled,
                                              std::function<void(std::string_view)> receive);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::cluster
