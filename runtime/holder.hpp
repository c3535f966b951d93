#pragma once

#include "api/socket_server.hpp"
#include "runtime/actor_runtime.hpp"
#include "runtime/config.hpp"
#include "runtime/data_folder.hpp"

namespace bailiff {

/// What a command brings to a data folder.
struct Tenancy {
  std::filesystem::path folder;
  Config config;
  Dispatch dispatch = Dispatch::none;
};

/// This process, while it has the data folder's lock: it runs the actors, and answers every command.
class Holder {
 public:
  /// Throws StoreError if the store cannot be opened.
  Holder(const DataFolder& folder, Descriptor lock, const Tenancy& tenancy);
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  ~Holder();

  /// A connection for this process's own command, which thus takes the same path as any other.
  [[nodiscard]] Descriptor connect();

  void linger_on_leaving(Millis patience) { patience_ = patience; }

 private:
  Descriptor lock_;
  std::unique_ptr<ActorRuntime> runtime_;
  api::SocketServer server_;
  Millis patience_{};
};

}  // namespace bailiff
