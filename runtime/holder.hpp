#pragma once

#include "api/http/server.hpp"
#include "api/socket/server.hpp"
#include "runtime/actor_runtime.hpp"

namespace bailiff {

/// This process, while it has the data folder's lock: it runs the actors, and answers every command.
class Holder {
 public:
  /// Throws StoreError if the store cannot be opened.
  Holder(const DataFolder& folder, Descriptor lock, const RuntimeOptions& runtime_options);
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  ~Holder();

  /// A connection for this process's own command, which thus takes the same path as any other.
  [[nodiscard]] Descriptor connect();

  /// For a program that embeds the runtime. Callable from any thread. `respond` is dropped unused if the
  /// holder leaves first.
  void call(api::Request request, api::Api::Respond respond);

  /// Also answers over HTTP, and returns the URL. Throws api::CannotListen.
  std::string serve_http(const api::HttpOptions& options, const DataFolder& folder);

  /// If the store has no admin token yet, makes one and writes it to the data folder. Only the active server
  /// can, so on a shared store this is to be called until it returns true.
  bool make_admin_token(const DataFolder& folder);

  [[nodiscard]] const ActorRuntime& runtime() const { return runtime_; }
  [[nodiscard]] bool has_had_a_visitor() const { return socket_server_.has_had_a_visitor(); }

  /// When it leaves, the calls that it is making get this long to finish, so that none is paid for twice.
  void linger_on_leaving(Millis patience) { patience_ = patience; }

 private:
  Descriptor lock_;
  bool shares_store_;
  ActorRuntime runtime_;
  api::Api api_;
  api::EventLoop loop_;
  ThreadExecutor heavy_;
  api::SocketServer socket_server_;
  std::optional<api::HttpServer> http_server_;
  Millis patience_{};
};

}  // namespace bailiff
