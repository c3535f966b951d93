#pragma once

#include "sim/world/node.hpp"
#include "sim/world/server.hpp"

namespace bailiff::sim {

/// All the machines of a scenario, which clients see as one service.
class Deployment {
 public:
  Deployment(World& world, const Server::Happen& happen);

  /// Any server may get it, as behind a load balancer that knows nothing of their health.
  void receive(Server::Message message, Server::Respond respond);
  void notice_hang_up();

  /// The one that has the helm, or had it last.
  [[nodiscard]] Server& active();

  // As those of a Machine.
  [[nodiscard]] std::size_t runnable() const;
  std::uint64_t run(std::size_t choice);
  [[nodiscard]] Millis next_time() const;
  void catch_up();

  /// `at` is the server at whose point it strikes, if any. False if the fault finds nothing to strike.
  bool suffer(const Fault& fault, Server* at);

  /// Cuts all power, and starts one server that only reads.
  void restart_for_survey();

  /// As those of a Server.
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] bool is_delivering(const std::string& receipt_id) const;

 private:
  Server* server_for(const Fault& fault, Server* at);
  bool strike_node(const Fault& fault);
  bool cut_off(const Server& server, const Fault& fault);
  bool kill_actor(const std::string& role, Server& server);
  void check_none_is_active();

  World& world_;
  Wires wires_;
  std::unique_ptr<Database> database_;
  std::deque<Server> servers_;
  std::deque<Node> nodes_;
  std::vector<Machine*> machines_;
};

}  // namespace bailiff::sim
