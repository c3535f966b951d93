#pragma once

#include <filesystem>

#include "api/api.hpp"
#include "runtime/config.hpp"
#include "runtime/planned_faults.hpp"

namespace bailiff {

/// The actors on real threads, with the real clock, disk and child processes.
class ActorRuntime final : public ControlPlane {
 public:
  /// The caller holds the lock on the store's folder. Throws StoreError if the store cannot be opened.
  ActorRuntime(const std::filesystem::path& store_file, const Config& config, Dispatch dispatch, bool listens,
               const std::vector<PlannedFault>& faults = {});
  ActorRuntime(const ActorRuntime&) = delete;
  ActorRuntime& operator=(const ActorRuntime&) = delete;

  ~ActorRuntime() override;

  /// Starts no more attempts, gives the running ones `patience` to finish, and releases the rest.
  /// Returns once their child processes are gone.
  void stop(Millis patience);

  /// What the operations need of it.
  [[nodiscard]] api::Services services();

  void send(Call call) override;
  [[nodiscard]] const StoreIdentity& identity() const override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff
