#pragma once

#include "api/api.hpp"
#include "runtime/folder/data_folder.hpp"
#include "runtime/options.hpp"

namespace bailiff {

/// The actors on real threads, with the real clock, disk and child processes.
class ActorRuntime final : public ControlPlane {
 public:
  /// The caller holds the lock on the folder. Throws StoreError if the store cannot be opened, and
  /// api::CannotListen if the cluster port cannot.
  ActorRuntime(const DataFolder& folder, const RuntimeOptions& runtime_options);
  ActorRuntime(const ActorRuntime&) = delete;
  ActorRuntime& operator=(const ActorRuntime&) = delete;

  ~ActorRuntime() override;

  /// Starts no more attempts, gives the running ones `patience` to finish, and releases the rest.
  /// Returns once their child processes are gone.
  void stop(Millis patience);

  /// What the operations need of it.
  [[nodiscard]] api::Services services();

  /// The actors' threads, which last as long as this does.
  [[nodiscard]] Pool& pool();

  /// Lets nodes and standbys in, if it has a cluster port. The standbys' calls are handled on `executor`.
  void admit_members(api::Api& api, Executor& executor);

  /// Where other members reach it; empty if it has no cluster port.
  [[nodiscard]] const std::string& cluster_address() const;

  /// The other server that is active, if one is known to be.
  [[nodiscard]] std::optional<Occupant> active_other() const;

  void send(Call call) override;
  [[nodiscard]] const StoreIdentity& identity() const override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff
