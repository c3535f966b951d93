#pragma once

#include "cluster/certificates.hpp"
#include "messages/route.hpp"

namespace bailiff {

struct NodePlan {
  cluster::Credentials credentials;
  /// The servers' cluster addresses.
  std::vector<std::string> addresses;
  std::vector<Route> routes;
  /// Told the server's name and address each time that the node joins, on any thread.
  std::function<void(const std::string&, const std::string&)> on_joined;
};

/// A worker node on real threads, with the real clock, network and child processes. It stores nothing.
class NodeRuntime {
 public:
  explicit NodeRuntime(NodePlan plan);
  NodeRuntime(const NodeRuntime&) = delete;
  NodeRuntime& operator=(const NodeRuntime&) = delete;
  ~NodeRuntime();

  /// Takes no more work, gives its calls `patience` to finish, and hands back the rest. Returns once their
  /// child processes are gone.
  void drain(Millis patience);

  /// Why it has given up, if every server refused it before it had ever joined.
  [[nodiscard]] std::optional<std::string> refusal() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff
