#pragma once

#include <functional>
#include <memory>

#include "messages/frames.hpp"

// The seam between a cluster's actors and its network.
namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(MemberKind, server, node)

/// Who is at the other end. Its certificate proves the name and the kind.
struct Member {
  std::string name;
  MemberKind kind = MemberKind::server;
  std::string address;
};

/// One connection. Frames arrive in order until it closes, and nothing says which were the last to arrive.
/// Its functions never block, and are callable from any thread and from a Responder.
class Wire {
 public:
  virtual ~Wire() = default;

  /// Frames wait for a connection that is still being made, and are dropped once it has closed.
  virtual void send(const Frame& frame) = 0;
  virtual void close() = 0;

  /// Of a connection that we dialled, only the address is known.
  [[nodiscard]] virtual const Member& peer() const = 0;
};

/// A frame has come, or else the connection has closed, which is the last news of it.
struct WireNews {
  std::shared_ptr<Wire> wire;
  std::optional<Frame> frame;
  std::string why_closed;
  /// It closed over a certificate or a version, so trying again will not help.
  bool needs_mending = false;
};

/// It may run on any thread, and must not block.
using WireListener = std::function<void(WireNews)>;

class Dialler {
 public:
  virtual ~Dialler() = default;

  /// Starts to connect to a server at `HOST:PORT`. It never blocks.
  virtual std::shared_ptr<Wire> dial(const std::string& address, WireListener listener) = 0;
};

}  // namespace bailiff
