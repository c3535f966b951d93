#pragma once

#include <mutex>

#include "adapters/services/last_words.hpp"
#include "api/http/reply_room.hpp"
#include "api/peers.hpp"
#include "api/table/operation.hpp"
#include "messages/calls.hpp"
#include "messages/route.hpp"
#include "platform/executor.hpp"
#include "platform/metrics.hpp"
#include "platform/random.hpp"
#include "rules/intake/events.hpp"

namespace bailiff::rules {
class Holds;
}

namespace bailiff::api {

class Boards;

/// What the operations stand on.
struct Services {
  ControlPlane& plane;
  const Clock& clock;
  Random& random;
  Metrics& metrics;
  std::vector<Consumer> consumers;
  rules::EventTypes event_types = rules::built_in_event_types();
  std::vector<Route> routes;
  std::vector<Webhook> webhooks;
  /// Where others reach this server, if the config says.
  std::string public_url;
  /// How many calls from the network may be in hand at once. Four times as many may wait in long polls.
  std::int64_t max_calls = 4096;
  /// Null unless this server is in a cluster.
  Peers* peers = nullptr;
  std::shared_ptr<LastWords> last_words = std::make_shared<LastWords>();
};

struct Request {
  std::string operation;
  json::Value body;
  Caller caller;
  HangUp hang_up;
  /// False for one that only prepares a client's call, which is counted itself.
  bool is_counted = true;
};

/// The table of operations, in front of the actors. Every transport calls this and nothing else.
/// Each function may be called on any executor, and calls back on the one that it is given.
class Api {
 public:
  using Respond = std::function<void(Response)>;

  explicit Api(Services services);

  /// `respond` is called once. A reply that reports a change comes only after that change is synced to disk.
  /// A call that would go over the limit is refused at once, so that no mailbox grows without end.
  void call(Request request, Executor& executor, Respond respond);

  /// As `call`, for a part of one that has been admitted.
  void perform(Request request, Executor& executor, Respond respond);

  /// The caller whose token has this secret.
  void authenticate(std::string_view secret, Executor& executor, std::function<void(Expected<Caller>)> then);

  /// Whether writes can be made: 200, or a problem.
  void probe(Executor& executor, Respond respond);

  /// Also those that were passed on to another server.
  void end_waits(EndWaits request) const;

  /// Whether calls go to another server.
  [[nodiscard]] bool stands_by() const { return services_.peers != nullptr && !services_.peers->epoch(); }

  /// Makes a token's next use read the store again. If it is revoked, what is left of its batches is refused
  /// too.
  void forget_token(const std::string& name, bool for_good);
  /// Told of each token that is revoked, on any executor. Add to it before the first call.
  std::vector<std::function<void(const std::string&)>> on_revoked;

  void listen_at(std::string url);
  /// Where a browser finds this server, or would if it were started as usual.
  [[nodiscard]] std::string url();

  [[nodiscard]] const Services& services() const { return services_; }
  [[nodiscard]] ReplyRoom& reply_room() { return reply_room_; }

  // These two are used only within reads of the store, which come one at a time and between commits.
  [[nodiscard]] std::shared_ptr<rules::Holds> holds() const { return holds_; }
  [[nodiscard]] std::shared_ptr<Boards> boards() const { return boards_; }

 private:
  bool is_revoked(const Caller& caller);

  Services services_;
  ReplyRoom reply_room_;
  std::shared_ptr<rules::Holds> holds_;
  std::shared_ptr<Boards> boards_;
  std::atomic<std::int64_t> working_ = 0;
  std::atomic<std::int64_t> waiting_ = 0;

  std::mutex mutex_;
  std::map<Hash, Caller> callers_;
  std::set<std::string> revoked_;
  std::uint64_t revocations_ = 0;
  /// Under which `callers_` was filled. In another, tokens may have been revoked by another server.
  std::optional<std::int64_t> epoch_;
  std::string own_url_ = "http://127.0.0.1:7433";
};

[[nodiscard]] std::optional<Problem> check_scope(const Caller& caller, std::string_view what,
                                                 std::optional<Scope> scope);
[[nodiscard]] Problem unauthenticated();
[[nodiscard]] Problem overloaded();

/// The secret of a new token.
[[nodiscard]] std::string new_secret(Random& random);

}  // namespace bailiff::api
