#pragma once

#include "persistence/helm.hpp"
#include "persistence/sqlite/tables.hpp"
#include "sim/world/drive.hpp"

namespace bailiff::sim {

/// A store that several servers share over a network. The production SQLite tables stand in for PostgreSQL's:
/// their writes check the same epoch, and the helm is kept beside it.
class Database {
 public:
  /// One process of a server.
  struct Client {
    std::string name;
    FaultInjector& injector;
    /// The database's life in which it connected; none if its connection is lost.
    std::optional<std::int64_t> connected_in;
    std::int64_t epoch = -1;
    bool is_dead = false;
  };

  /// `on_take` is called as a server takes the helm.
  Database(World& world, std::function<void()> on_take);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Each use of them is within `serve`. Throws StoreError if `client` cannot reach it.
  [[nodiscard]] std::unique_ptr<state::Tables> open(Client& client);
  void serve(Client& client, const std::function<void()>& job);
  [[nodiscard]] std::unique_ptr<Helm> helm_for(const Client& client);

  /// How long a call of that server's hangs, if it waits for `patience` at most.
  [[nodiscard]] Millis stall(const std::string& server, Millis patience) const;
  [[nodiscard]] const HelmState& helm() const { return helm_; }

  void cut_off(const std::string& server, Millis lasts);
  /// It loses power, and starts again. False if it is down already.
  bool restart(Millis downtime);
  void restart_for_survey();
  [[nodiscard]] Drive& drive() { return drive_; }

 private:
  class RemoteTables;
  class RemoteHelm;

  void require_reach(const Client& client) const;
  void require_connection(Client& client);
  std::optional<std::string> write(Client& client, const state::Writes& writes);
  std::optional<std::string> land(const std::string& server, std::int64_t epoch, const state::Writes& writes);
  void store_epoch(std::int64_t epoch);
  /// What was on its way when a connection was lost may still be carried out.
  void land_later(const std::string& server, Millis delay, std::function<void()> change);
  bool take(const HelmState& seen, const Occupant& occupant);
  void go_down(Millis downtime);
  void recover();

  World& world_;
  std::function<void()> on_take_;
  Client* client_ = nullptr;
  Drive drive_;
  std::unique_ptr<sqlite::Tables> tables_;
  HelmState helm_;
  std::map<std::string, Millis> cut_off_until_;
  std::int64_t life_ = 0;
  bool is_up_ = true;
};

}  // namespace bailiff::sim
