#pragma once

#include "runtime/holder.hpp"

namespace bailiff {

/// Carries a client's calls to the operations, and their answers back. For one thread.
class Link {
 public:
  struct Arrival {
    std::int64_t id = 0;
    /// None if the call was lost with its connection, and should simply be sent again.
    std::optional<api::Response> response;
  };

  virtual ~Link() = default;

  /// Whether it can take another call now.
  [[nodiscard]] virtual bool has_room() const = 0;
  /// `others_wait` says that more calls are in line, so this one should not hold its place for long.
  virtual void send(std::int64_t id, const api::Operation& operation, const json::Value& body,
                    bool others_wait) = 0;
  /// Waits a tenth of a second at most.
  virtual std::vector<Arrival> receive() = 0;

  /// Whether it holds a data folder that another command has come to.
  [[nodiscard]] virtual bool is_in_the_way() const { return false; }

  /// See Holder. It means nothing to a link that holds no folder.
  virtual void linger_on_leaving(Millis /*patience*/) {}
};

/// Who a command on the data folder is.
struct LocalIdentity {
  std::vector<std::string> grants;
  /// If set, it is a process of this name, which has its role and nothing more.
  std::optional<std::string> name;
  Scope role = Scope::work;
  std::string transport = "socket";
};

[[nodiscard]] inline Caller caller_of(const LocalIdentity& identity) {
  return identity.name ? local_process(*identity.name, identity.role, identity.transport)
                       : local_caller(identity.grants);
}

/// Talks to the process that holds the data folder, and becomes that process if there is none or if it
/// leaves. `notice` is told what a person would want to know. It throws StoreError if the store cannot be
/// opened, and std::system_error if the folder cannot.
[[nodiscard]] std::unique_ptr<Link> link_to_folder(RuntimeOptions runtime_options,
                                                   const LocalIdentity& identity,
                                                   std::function<void(const std::string&)> notice);

struct ServerAddress {
  /// Of servers that share a store. The next is tried when one cannot answer.
  std::vector<std::string> urls;
  std::string token;
  std::string ca_file;
};

/// Talks to `bailiff serve`. While that cannot be reached, calls are answered with `store_unavailable`.
[[nodiscard]] std::unique_ptr<Link> link_to_server(ServerAddress address);

/// Thrown by a link to a folder whose holder has a route that the command must keep clear of.
class OtherRoutes : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bailiff
