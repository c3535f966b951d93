#pragma once

#include "api/http_server.hpp"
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
  std::optional<std::int64_t> max_calls;
  std::vector<PlannedFault> faults;
  /// It is going to answer over HTTP.
  bool listens = false;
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

  /// Also answers over HTTP, and returns the URL. The first time, it writes the admin token to the data
  /// folder. Throws api::CannotListen.
  std::string serve_http(const api::HttpOptions& options, const DataFolder& folder);

  /// When it leaves, the calls that it is making get this long to finish, so that none is paid for twice.
  void linger_on_leaving(Millis patience) { patience_ = patience; }

 private:
  void make_admin_token(const DataFolder& folder);

  Descriptor lock_;
  ActorRuntime runtime_;
  api::Api api_;
  api::EventLoop loop_;
  ThreadExecutor heavy_;
  api::SocketServer socket_server_;
  std::optional<api::HttpServer> http_server_;
  Millis patience_{};
};

}  // namespace bailiff
