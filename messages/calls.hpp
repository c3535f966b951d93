#pragma once

#include <variant>

#include "messages/amendments.hpp"
#include "messages/name_part.hpp"
#include "messages/responder.hpp"
#include "messages/submission.hpp"
#include "messages/wire.hpp"
#include "messages/work.hpp"

// What the operations ask of the actors, once a request has been parsed and checked.
namespace bailiff {

class Store;

/// What every write carries.
struct Write {
  Caller caller;
  std::optional<RequestKey> request_key;
  Responder<Reply> respond;
};

struct Submit : Write {
  std::shared_ptr<const Submission> submission;
  std::optional<Checkpoint> checkpoint;
};

struct Cancel : Write {
  std::string handoff_id;
};

struct Rerouting {
  std::optional<std::string> worker_class;
  /// The members of the policy to replace.
  json::Object policy;
};

struct Retry : Write {
  std::string handoff_id;
  Rerouting rerouting;
};

struct Amend : Write {
  std::shared_ptr<const Amendment> what;
};

struct Claim {
  std::shared_ptr<const Claimant> worker;
  std::optional<RequestKey> request_key;
  /// In place of each handoff's own.
  std::optional<Millis> lease;
  Millis wait{};
  std::size_t max = 1;
  Responder<std::vector<Grant>> respond;
};

/// What an outside worker says about its attempt. Its lease token has been verified, or for a signed
/// answer, its right to give one.
struct AttemptCall {
  std::string caller;
  HandoffKey key = 0;
  std::int64_t number = 0;
  /// None for a heartbeat.
  std::shared_ptr<const Outcome> outcome;
  Responder<Reply> respond;
};

/// A handoff as it stood at one moment.
struct Sighting {
  Dossier dossier;
  std::optional<Waiting> waiting;
};

struct GetHandoff {
  Caller caller;
  std::string handoff_id;
  /// How long to wait for it to settle.
  Millis wait{};
  bool with_question = true;
  /// Stop waiting once only a person can get it going.
  bool unless_unavailable = false;
  Responder<Sighting> respond;
};

struct HandoffFilter {
  std::optional<State> state;
  std::optional<std::string> source_session_id;
  std::optional<std::string> gate;
  std::optional<std::string> resource_id;
  std::string resource_prefix;
  NamePart name_part;
  /// Only those whose active attempt has this transport.
  std::optional<std::string> transport;
  /// Only those of which this consumer has no receipt.
  std::optional<std::string> unconsumed_by;
  bool without_seats = false;
  bool without_asides = false;
  bool without_pruned = false;
  bool only_with_context = false;
  Limits limits;
  /// Only those that come after this one in the list.
  HandoffKey after = 0;
  std::int64_t limit = 100;
  bool newest_first = false;
};

/// A page of a list ends early once its texts come to this.
inline constexpr std::size_t max_page_bytes = std::size_t{16} << 20;

struct HandoffPage {
  std::vector<Sighting> sightings;
  /// Where the next page begins, if there may be one.
  std::optional<HandoffKey> resume_after;
};

struct ListHandoffs {
  HandoffFilter filter;
  Responder<HandoffPage> respond;
};

struct ListRoutes {
  Caller caller;
  /// Also say whether each is eligible for this one.
  std::optional<std::string> handoff_id;
  Responder<json::Array> respond;
};

/// The routes of the config, and those that nodes have offered.
using RouteTable = std::shared_ptr<const std::vector<Route>>;

struct GetRouteTable {
  Responder<RouteTable> respond;
};

struct ListNodes {
  Responder<json::Array> respond;
};

/// A short read of what is committed, for an operation that needs no actor's knowledge.
struct Inspect {
  std::function<void(Store&)> read;
  Responder<std::monostate> respond;
};

/// A receipt whose effect is not confirmed, and what it is for.
struct OpenEffect {
  Receipt receipt;
  SubjectKind kind = SubjectKind::handoff;
  std::string source_id;
  /// Which call a settle would be about: the first, and one more after each settle. Calls that provably never
  /// began are not counted.
  std::int64_t call = 1;
  std::optional<std::string> resource_id;
  std::optional<std::string> gate;
  bool is_pruned = false;
  /// When a call last began or ended, or it was settled.
  WallTime changed_at;
};

/// All that a restarted manager needs of its session.
struct Resumption {
  Session session;
  std::string state;
  /// Without their texts.
  std::vector<Sighting> open;
  std::vector<Handoff> unconsumed;
  std::vector<OpenEffect> unconfirmed;
};

struct GetSession {
  std::string session_id;
  std::optional<std::string> consumer;
  Caller caller;
  /// For each of its lists.
  std::int64_t limit = 0;
  Responder<Resumption> respond;
};

/// Waits until the journal is past `seen`, or `until`. With `event_type`, only an event counts: one of that
/// type, or of any if it is empty.
struct AwaitNews {
  std::int64_t seen = 0;
  std::optional<std::string> event_type;
  Instant until;
  /// Whether there is news.
  Responder<bool> respond;
};

/// Ends the waits of clients who have gone. Or else, as the process is about to stop, all waits from now on.
struct EndWaits {
  bool only_abandoned = false;
};

using Call =
    std::variant<Submit, Cancel, Retry, Amend, Claim, AttemptCall, GetHandoff, ListHandoffs, ListRoutes,
                 GetRouteTable, GetSession, Inspect, AwaitNews, EndWaits, ListNodes, WireNews>;

/// The door to the actors.
class ControlPlane {
 public:
  virtual ~ControlPlane() = default;

  /// Never blocks. Callable from any thread.
  virtual void send(Call call) = 0;

  [[nodiscard]] virtual const StoreIdentity& identity() const = 0;
};

}  // namespace bailiff
