#pragma once

#include "api/table/operation.hpp"
#include "messages/calls.hpp"

namespace bailiff::api {

struct Request;

/// What the operations need of the other servers in a cluster. Its functions never block, and are callable
/// from any thread. Each callback is called once, from any thread.
class Peers {
 public:
  virtual ~Peers() = default;

  /// The epoch under which this server is active. None while it stands by, and 0 if it shares its store with
  /// no other.
  [[nodiscard]] virtual std::optional<std::int64_t> epoch() const = 0;

  // These have the active server answer, or answer `store_unavailable` if it cannot be reached.
  virtual void forward(Request request, std::function<void(Response)> respond) = 0;
  virtual void identify(std::string secret, std::function<void(Expected<Caller>)> then) = 0;
  virtual void probe(std::function<void(Response)> respond) = 0;

  /// For the calls that have been forwarded.
  virtual void end_waits(EndWaits request) = 0;

  /// This server, and the standbys that are connected to it.
  [[nodiscard]] virtual json::Array servers() const = 0;
};

}  // namespace bailiff::api
