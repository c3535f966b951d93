#pragma once

#include "messages/wire.hpp"
#include "platform/executor.hpp"
#include "sim/world/world.hpp"

namespace bailiff::sim {

/// The network between servers and nodes, on which a member's address is its name. As with TCP, a connection
/// keeps its order, and what is sent into a partition arrives when that heals.
class Wires {
 public:
  class Port;

  explicit Wires(World& world) : world_(world) {}

  void cut_off(const std::string& member, Millis lasts);

 private:
  class End;

  /// When something that is sent now arrives.
  Millis arrival(const std::string& from, const std::string& to);

  World& world_;
  std::map<std::string, Port*> listening_;
  std::map<std::string, Millis> cut_off_until_;
};

/// One process's place on the network. It hears everything on `thread`.
class Wires::Port final : public Dialler {
 public:
  Port(Wires& wires, Member self, Executor& thread)
      : wires_(wires), self_(std::move(self)), thread_(thread) {}
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port() override { unplug(true); }

  void listen(WireListener listener);
  std::shared_ptr<Wire> dial(const std::string& address, WireListener listener) override;

  /// Its process has ended. If its machine has too, the peers are not told.
  void unplug(bool tells_peers);

 private:
  friend End;

  std::shared_ptr<End> add(Member peer, WireListener listener);

  Wires& wires_;
  Member self_;
  Executor& thread_;
  WireListener listener_;
  std::vector<std::shared_ptr<End>> ends_;
  bool is_plugged_ = true;
};

}  // namespace bailiff::sim
