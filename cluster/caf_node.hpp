#pragma once

#include <functional>
#include <memory>
#include <string>

#include "platform/descriptor.hpp"

namespace bailiff::cluster {

/// This process as a CAF node. It listens on no port and dials none: it is handed streams whose peers have
/// been authenticated, and puts one actor at its end of each.
///
/// It is an actor system of its own. CAF lets a peer write to any actor whose id it knows, and here there are
/// no others to write to.
class CafNode {
 public:
  /// The way to the actor at one stream's other end. That actor ends when this is destroyed.
  class Envoy {
   public:
    virtual ~Envoy() = default;
    /// The side that dialled must speak first.
    virtual void send(std::string bytes) = 0;
  };

  CafNode();
  CafNode(const CafNode&) = delete;
  CafNode& operator=(const CafNode&) = delete;
  /// Every envoy has been destroyed.
  ~CafNode();

  /// `receive` is called on the node's thread, in order. There is one stream to a process at a time.
  [[nodiscard]] std::unique_ptr<Envoy> attach(Descriptor stream, bool has_dialled,
                                              std::function<void(std::string_view)> receive);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::cluster
