#pragma once

#include "api/api.hpp"
#include "cluster/role.hpp"
#include "messages/wire.hpp"

namespace bailiff::cluster {

/// Takes the connections that other members dial. A node's goes to the actors, and a standby's calls go to
/// the operations. While this server is not active, it tells them where to go instead. Callable from any
/// thread.
class Reception {
 public:
  Reception(api::Api& api, Executor& executor, const Role& role, std::string own_name);

  void receive(WireNews news);

  /// Hangs up on the standbys, and takes no more, as this server is stopping.
  void close();

  /// Those that have been heard from lately.
  [[nodiscard]] std::vector<Member> standbys() const;

 private:
  struct Open {
    std::string caller;
    bool is_waiting = false;
    HangUp hang_up;
  };
  struct Standby {
    std::shared_ptr<Wire> wire;
    Instant heard_at;
    std::map<std::int64_t, Open> calls;
  };

  [[nodiscard]] frame::Refusal refusal() const;
  void admit(const std::shared_ptr<Wire>& wire);
  void serve(const std::shared_ptr<Wire>& wire, Frame frame);
  void call(const std::shared_ptr<Wire>& wire, frame::Forward request);
  void answer(const std::shared_ptr<Wire>& wire, std::int64_t number, api::Response response);
  void hang_up(const std::function<bool(const Standby&, std::int64_t, const Open&)>& is_meant);
  void dismiss(const std::function<bool(const Standby&)>& is_meant);
  Standby* find(const std::shared_ptr<Wire>& wire);

  api::Api& api_;
  Executor& executor_;
  const Role& role_;
  std::string own_name_;

  mutable std::mutex mutex_;
  std::vector<Standby> standbys_;
  bool is_closed_ = false;
};

}  // namespace bailiff::cluster
