#pragma once

#include "api/api.hpp"
#include "cluster/role.hpp"
#include "messages/wire.hpp"
#include "persistence/helm.hpp"

namespace caf {
class actor_system;
class actor;
}  // namespace caf

namespace bailiff::cluster {

/// How a server takes its turn in a shared store.
struct Candidacy {
  const Clock& clock;
  Occupant self;
  /// Null if the store is this server's alone.
  Helm* helm = nullptr;
  /// The thread on which the helm is used.
  Executor* executor = nullptr;
};

/// A server's part in a cluster: it takes the helm or stands by, forwards calls or answers forwarded ones,
/// and shows nodes in. Its actors end by themselves once the root has.
class Membership final : public api::Peers {
 public:
  /// Without a `dialler`, a standby can only answer that it is not active.
  Membership(caf::actor_system& system, const caf::actor& root, Candidacy candidacy, Dialler* dialler);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() override;

  /// Comes before `receive`. Forwarded calls are handled on `executor`.
  void open(api::Api& api, Executor& executor);
  /// For each connection that another member has dialled.
  void receive(WireNews news);

  /// The other server that is active, if one is known to be.
  [[nodiscard]] std::optional<Occupant> other() const;

  [[nodiscard]] std::optional<std::int64_t> epoch() const override;
  void forward(api::Request request, std::function<void(api::Response)> respond) override;
  void identify(std::string secret, std::function<void(Expected<Caller>)> then) override;
  void probe(std::function<void(api::Response)> respond) override;
  void end_waits(EndWaits request) override;
  [[nodiscard]] json::Array servers() const override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::cluster
