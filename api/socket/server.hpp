#pragma once

#include "api/api.hpp"
#include "api/event_loop.hpp"
#include "platform/descriptor.hpp"

namespace bailiff::api {

/// Raised when a change to the messages below would confuse an older bailiff on the same data folder.
inline constexpr std::int64_t socket_protocol = 2;

/// Answers other commands on the data folder's private socket. Whoever can open it is the caller `local`.
///
/// Each message is one line of JSON. The server speaks first, with its greeting. A request is
/// `{id, op, grants, worker, body}`, and its answer, which may overtake others, is `{id, status, body}`.
/// With `worker`, the caller is a worker of that name, and nothing more.
class SocketServer {
 public:
  SocketServer(EventLoop& loop, Api& api, const json::Object& greeting);
  SocketServer(const SocketServer&) = delete;
  SocketServer& operator=(const SocketServer&) = delete;
  /// The loop has stopped.
  ~SocketServer();

  /// Takes a socket that is listening.
  void accept_from(Descriptor listener);

  /// Takes one that is connected.
  void serve(Descriptor connection);

  /// Whether another process has ever connected. Callable from any thread.
  [[nodiscard]] bool has_had_a_visitor() const;

  /// Hangs up on everyone.
  void close();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::api
