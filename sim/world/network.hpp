#pragma once

#include "sim/world/deployment.hpp"

namespace bailiff::sim {

/// A client, and the token that it calls with.
struct Identity {
  std::string client;
  std::string caller;
  std::string secret;
};

/// Carries calls between the clients and the server, badly, and records what each client saw.
class Network {
 public:
  /// The record's status is 0 if the connection broke, or no reply came in time.
  using Then = std::function<void(const CallRecord&)>;

  Network(World& world, Deployment& deployment) : world_(world), deployment_(deployment) {}

  void call(const Identity& identity, std::string operation, json::Value request, Then then);

  /// The client has died, and its connections close.
  void hang_up(const std::string& client);

  void cut_off(const std::string& client, Millis lasts);

 private:
  struct Connection;
  using Line = std::shared_ptr<Connection>;

  void deliver(const Line& line, bool is_repeat);
  void reply(const Line& line, std::optional<api::Response> response);
  void close(const Line& line);
  /// Nothing if it is lost.
  std::optional<Millis> passage(const Connection& line, bool is_reply);
  const Fault* strikes(FaultKind kind, const Connection& line, std::string_view story);

  World& world_;
  Deployment& deployment_;
  std::map<std::uint64_t, Line> open_;
  std::uint64_t last_sent_ = 0;
  std::map<std::string, std::uint64_t> last_delivered_;
  std::map<std::string, Millis> cut_off_until_;
};

/// The id or the name of what a call is about, for the story.
[[nodiscard]] std::string subject_of(const CallRecord& call);

}  // namespace bailiff::sim
