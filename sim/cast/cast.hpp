#pragma once

#include "sim/cast/player.hpp"

namespace bailiff::sim {

/// The clients of a scenario.
class Cast {
 public:
  /// Asks for their tokens. Each then starts at its time.
  Cast(World& world, Network& network, const Deployment& deployment);

  /// For a fault that is aimed at a client. False if it finds nothing to strike.
  bool suffer(const Fault& fault);

  [[nodiscard]] bool is_busy() const;

 private:
  void make_tokens();
  void make_token(const std::string& name, json::Object terms);
  void enter();
  [[nodiscard]] Identity identity(const std::string& client, const std::string& caller) const;
  /// One of those that the target names; null if there is none.
  Player* pick(std::string_view target, bool among_workers, bool among_pipelines);

  World& world_;
  Network& network_;
  const Deployment& deployment_;
  std::map<std::string, std::string> secrets_;
  std::size_t tokens_awaited_ = 0;
  std::vector<std::unique_ptr<Player>> workers_;
  std::vector<std::unique_ptr<Player>> pipelines_;
  std::unique_ptr<Player> operator_;
  std::vector<std::unique_ptr<Player>> people_;
  /// Those with one thing to do: a service's later answer, or an erasure.
  std::vector<std::unique_ptr<Player>> extras_;
};

}  // namespace bailiff::sim
