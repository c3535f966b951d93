#pragma once

#include "api/api.hpp"
#include "platform/descriptor.hpp"

namespace bailiff::api {

/// Raised when a change to the messages below would confuse an older bailiff on the same data folder.
inline constexpr std::int64_t socket_protocol = 1;

/// Answers other commands on the data folder's private socket, on a thread of its own. Whoever can open that
/// socket is the caller `local`.
///
/// Each message is one line of JSON. The server speaks first, with its greeting. A request is
/// `{id, op, grants, body}`, and its answer, which may overtake others, is `{id, status, body}`.
class SocketServer {
 public:
  SocketServer(ControlPlane& plane, const json::Object& greeting);
  SocketServer(const SocketServer&) = delete;
  SocketServer& operator=(const SocketServer&) = delete;
  ~SocketServer();

  /// Takes a socket that is listening.
  void accept_from(Descriptor listener);

  /// Takes one that is connected.
  void serve(Descriptor connection);

  /// Hangs up on everyone, and sends nothing more to the actors. Their late answers are dropped.
  void close();

 private:
  struct Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace bailiff::api
