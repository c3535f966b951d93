#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>

#include "messages/calls.hpp"
#include "messages/tenure.hpp"
#include "messages/work.hpp"

// Every actor's interface, and the messages that pass between actors. Those from outside are in calls.hpp.
namespace bailiff {

template <class Message>
using Takes = caf::reacts_to<Message>;
template <class Request, class Response>
using Answers = typename caf::replies_to<Request>::template with<Response>;

/// The time that an actor asked for has come, or the process has just woken from a stall.
struct Alarm {
  Millis stall{};
};
using AlarmOwner = caf::typed_actor<Takes<Alarm>>;

// To a worker actor.

/// Stop the call. The worker still reports what it has.
struct StopWork {};
/// From the adapter.
struct CallEnded {
  /// None if the answer will come later.
  std::optional<Outcome> outcome;
};
using WorkerHandle = caf::typed_actor<Takes<Alarm>, Takes<StopWork>, Takes<CallEnded>>;

// To a lease actor.

struct Heartbeat {
  std::string lease_token;
};
struct Report {
  std::string lease_token;
  std::optional<Outcome> outcome;
};
/// Whoever a worker actor answers to: its lease actor, or on a node the actor that speaks to the server.
using WorkerOwner = caf::typed_actor<Takes<Heartbeat>, Takes<Report>>;

struct WorkerDied {};
/// The node that was to run this attempt does not have it any more.
struct NodeLost {
  std::int64_t attempt_number = 0;
};
struct CancelAttempt {
  Cancel call;
  std::vector<Relative> related;
};
/// Give the attempt up, at no cost to the job: this process is stopping, or the claim could not be sent.
struct Release {
  bool undelivered = false;
};
/// A claim has been repeated with its request key, and gets this lease again.
struct Reissue {
  std::uint64_t claim = 0;
};
/// The manager will send nothing more, so the actor may end once its mail and its worker are done.
struct Retire {
  /// The store says that its attempt has ended, which a panel can bring about without it.
  bool has_ended = false;
};
/// To itself, after a pause for the store.
struct Resume {};
using LeaseHandle = caf::typed_actor<Takes<Alarm>, Takes<Heartbeat>, Takes<Report>, Takes<WorkerDied>,
                                     Takes<NodeLost>, Takes<CancelAttempt>, Takes<AttemptCall>,
                                     Takes<Reissue>, Takes<Release>, Takes<Retire>, Takes<Resume>>;

// To the manager.

/// Handoffs as they now stand on disk, in the order of their commits.
struct Committed {
  std::vector<Handoff> handoffs;
  /// Those with a budget that the commits changed.
  std::vector<Account> accounts;
};
/// A lease actor has ended, or has found that it has nothing to keep.
struct Vacated {
  HandoffKey key = 0;
  caf::actor_id lease = 0;
  bool made_no_call = false;
};
/// A lease actor's part in answering a claim.
struct Granted {
  HandoffKey key = 0;
  std::uint64_t claim = 0;
  /// None if the store would not record it.
  std::optional<Grant> grant;
};
/// A renewal that was too short to store.
struct Renewed {
  HandoffKey key = 0;
  WallTime expires_at;
};
/// A lease actor has dealt with an attempt from before the restart, or has found that the store will not let
/// it.
struct Recovered {
  HandoffKey key = 0;
};
/// What a call has shown of its route.
struct RouteNews {
  std::size_t route = 0;
  HandoffKey key = 0;
  std::optional<Trouble> trouble;
  Lesson lesson;
};
/// The clerk has done all that it can for now about a route's batches.
struct BatchesAtRest {
  std::size_t route = 0;
  /// How many more attempts that holds for.
  std::int64_t enlisted = 0;
  /// The provider has taken an order since the last such news.
  bool has_ordered = false;
  std::string trouble;
};
struct NodeChanged {
  std::string node;
  Presence presence = Presence::here;
  /// What it offers, if it is here.
  std::vector<Route> routes;
};
/// Start nothing more, give running calls this long to finish, and release the rest.
struct Stop {
  Millis patience{};
};
using ManagerHandle =
    caf::typed_actor<Takes<Submit>, Takes<Cancel>, Takes<Retry>, Takes<GetHandoff>, Takes<ListHandoffs>,
                     Takes<Committed>, Takes<Alarm>, Takes<Vacated>, Takes<Renewed>, Takes<Recovered>,
                     Takes<RouteNews>, Takes<ListRoutes>, Takes<Stop>, Takes<Claim>, Takes<AttemptCall>,
                     Takes<Granted>, Takes<GetSession>, Takes<EndWaits>, Takes<NodeChanged>,
                     Takes<GetRouteTable>, Takes<BatchesAtRest>>;

// To the consumer, to the courier of each configured consumer, and to the feed.

using ConsumerHandle = caf::typed_actor<Takes<Amend>>;

/// What a commit has added.
struct News {
  std::int64_t journal_sequence = 0;
  std::set<std::string> event_types;
  /// The configured consumers that may have something new to be given.
  std::set<std::string> owed;
};
using Listener = caf::typed_actor<Takes<News>>;

/// From the outlet.
struct DeliveryEnded {
  Delivery delivery;
  DeliveryOutcome outcome;
};
using CourierHandle = caf::typed_actor<Takes<News>, Takes<Alarm>, Takes<DeliveryEnded>, Takes<Stop>>;

using FeedHandle = caf::typed_actor<Takes<News>, Takes<Alarm>, Takes<AwaitNews>, Takes<EndWaits>>;

// To the persistence actor.

struct Commit {
  /// It is large, and would be moved many times. The receiver takes what is in it.
  std::shared_ptr<Transaction> transaction;
};
struct CommitDone {
  CommitStatus status = CommitStatus::unavailable;
};
/// Runs on the store's thread, between commits.
struct Read {
  std::function<void(Store&)> job;
};
struct ReadDone {
  std::optional<Problem> problem;
};
/// The manager hears of every commit before the actor that asked for it does.
struct Subscribe {
  ManagerHandle manager;
};
struct Listen {
  Listener listener;
};
/// From the store's thread: the oldest job has ended.
struct StoreJobDone {
  std::vector<CommitStatus> statuses;
  std::optional<Problem> problem;
};
/// To itself, behind the mail that it had when a request came.
struct Gathered {};
using PersistenceHandle =
    caf::typed_actor<Answers<Commit, CommitDone>, Answers<Read, ReadDone>, Takes<Inspect>, Takes<Subscribe>,
                     Takes<Listen>, Takes<StoreJobDone>, Takes<Gathered>>;

// To the actor that speaks with worker nodes.

struct AssignToNode {
  std::string node;
  frame::Assign work;
};
/// An attempt that was assigned before its lease actor began.
struct ExpectFromNode {
  std::string node;
  std::string attempt_id;
};
/// The attempt has ended.
struct RecallFromNode {
  std::string node;
  std::string attempt_id;
};
using NodesHandle =
    caf::typed_actor<Takes<Subscribe>, Takes<WireNews>, Takes<AssignToNode>, Takes<ExpectFromNode>,
                     Takes<RecallFromNode>, Takes<Alarm>, Takes<ListNodes>>;

// To the clerk.

/// An attempt that is to be answered in a batch.
struct Enlist {
  std::size_t route = 0;
  BatchEntry entry;
  /// These actors claimed it. Otherwise it may be in a batch already.
  bool is_new = false;
};
struct BatchNews;
/// From a provider's desk.
struct DeskAnswered {
  std::string batch_id;
  std::shared_ptr<BatchNews> news;
};
using ClerkHandle =
    caf::typed_actor<Takes<Subscribe>, Takes<Enlist>, Takes<DeskAnswered>, Takes<Alarm>, Takes<Stop>>;

// To the supervisors.

/// Replaces the owner's one alarm; with no time, clears it.
struct SetAlarm {
  AlarmOwner owner;
  std::optional<Instant> at;
};
struct Tick {
  std::uint64_t generation = 0;
};
using ExpiryHandle = caf::typed_actor<Takes<SetAlarm>, Takes<Tick>>;

struct WatchLease {
  LeaseHandle lease;
  HandoffKey key = 0;
  ManagerHandle manager;
  /// The manager wants to hear of its end even if that is no death.
  bool report_any_end = false;
};
struct WatchWorker {
  WorkerHandle worker;
  LeaseHandle lease;
};
struct LostWithNode {
  /// The number of each handoff's attempt.
  std::map<HandoffKey, std::int64_t> attempts;
};
/// End once nothing is left to watch.
struct Drain {};
using ReclaimHandle =
    caf::typed_actor<Takes<WatchLease>, Takes<WatchWorker>, Takes<LostWithNode>, Takes<Drain>>;

struct Incoming {
  Call call;
};
/// The manager has rebuilt its memory from the store.
struct Ready {
  /// If it is, then only for reading the store.
  std::optional<Problem> damage;
};
struct Rebuild {};
/// A stop in good order has taken too long.
struct StopNow {};
/// This server has taken the helm of a shared store; or, with no tenure, has lost it.
struct Appoint {
  std::shared_ptr<Tenure> tenure;
};
using RootHandle = caf::typed_actor<Takes<Incoming>, Takes<Ready>, Takes<Rebuild>, Takes<Stop>,
                                    Takes<StopNow>, Takes<Appoint>>;

/// None of these leaves the process, so none needs to be serialisable. What does is a Frame.
template <class T>
concept LocalMessage = boost::mp11::mp_contains<
    boost::mp11::mp_list<Alarm, StopWork, CallEnded, Heartbeat, Report, WorkerDied, CancelAttempt, Release,
                         Retire, Resume, Committed, Vacated, Renewed, Recovered, RouteNews, ListRoutes, Stop,
                         Commit, CommitDone, Read, ReadDone, Subscribe, StoreJobDone, SetAlarm, Tick,
                         WatchLease, WatchWorker, Drain, Incoming, Ready, Rebuild, StopNow, Submit, Cancel,
                         Retry, Amend, Claim, AttemptCall, GetSession, AwaitNews, EndWaits, Reissue, Granted,
                         News, DeliveryEnded, Listen, GetHandoff, ListHandoffs, Inspect, NodeLost,
                         NodeChanged, GetRouteTable, AssignToNode, ExpectFromNode, RecallFromNode, ListNodes,
                         WireNews, LostWithNode, Appoint, Gathered, BatchesAtRest, Enlist, DeskAnswered>,
    T>::value;

}  // namespace bailiff

template <bailiff::LocalMessage T>
struct caf::allowed_unsafe_message_type<T> : std::true_type {};
