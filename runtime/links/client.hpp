#pragma once

#include "platform/random.hpp"
#include "runtime/links/link.hpp"

namespace bailiff {

/// A command's way to the operations, on a data folder or on a server. For one thread.
///
/// A call that is lost, or answered with 429 or 503, is sent again, so every write needs an id of its own or
/// a request key.
class Client {
 public:
  using Callback = std::function<void(api::Response)>;

  /// `tick` is called several times a second while waiting. It may throw, to give up.
  Client(std::unique_ptr<Link> link, std::function<void()> tick)
      : link_(std::move(link)), tick_(std::move(tick)) {}

  /// Queues a call. `then` is called from `finish`, and may queue more.
  void send(std::string_view operation, json::Value body, Callback then);

  /// Returns when every call has been answered.
  void finish();

  /// Does a little of that, and waits a tenth of a second at most.
  void step();

  api::Response call(std::string_view operation, json::Value body);

  /// `body`, with a new request key if the operation needs one.
  [[nodiscard]] json::Object keyed(std::string_view operation, json::Object body);

  /// How long a call goes on being repeated while it is refused. If this is not set, it is four seconds, or a
  /// minute if a server says that another is taking over.
  void set_patience(Millis patience) { patience_ = patience; }

  [[nodiscard]] Link& link() { return *link_; }

 private:
  struct Pending {
    const api::Operation* operation = nullptr;
    json::Value body;
    Callback then;
    std::int64_t refusals = 0;
    bool awaits_takeover = false;
  };

  void take(Link::Arrival arrival);

  std::unique_ptr<Link> link_;
  std::function<void()> tick_;
  SystemRandom random_;
  std::optional<Millis> patience_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Pending> pending_;
  std::set<std::int64_t> queued_;
  std::chrono::steady_clock::time_point not_before_;
};

}  // namespace bailiff
