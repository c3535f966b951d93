#pragma once

#include <map>

#include "messages/caller.hpp"
#include "messages/handoff.hpp"

// What the store holds beside handoffs. Each has a key, a revision and a journal head, as a handoff does.
namespace bailiff {

inline constexpr std::string_view result_event_type = "semantic_result";

struct Event {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  std::string id;
  std::string type;
  std::optional<std::string> session_id;
  std::optional<std::string> resource_id;
  std::string caller;
  Hash payload_hash;
  WallTime created_at;
  /// For one that the runtime emitted, the handoff whose result it announces. Its payload, its receipts and
  /// its journal entries are then that handoff's.
  std::optional<HandoffKey> handoff;
  Hash journal_head;
  std::vector<std::string> owed;
  /// When its payload was erased.
  std::optional<WallTime> pruned_at;
  std::vector<Receipt> receipts;
  Filing filing;
};
BOOST_DESCRIBE_STRUCT(Event, (),
                      (key, revision, id, type, session_id, resource_id, caller, payload_hash, created_at,
                       handoff, journal_head, owed, pruned_at, receipts, filing))

/// A workflow's durable identity. One that has only been named is at version 0, and has no row.
struct Session {
  std::int64_t key = 0;
  /// Callers know it as the version.
  std::int64_t revision = 0;
  std::string id;
  Hash state_hash;
  Hash journal_head;
};
BOOST_DESCRIBE_STRUCT(Session, (), (key, revision, id, state_hash, journal_head))

/// A request to move a session on.
struct Checkpoint {
  std::string session_id;
  std::int64_t expected_version = 0;
  /// A JSON document.
  std::shared_ptr<const std::string> state;
  Hash state_hash;
};

struct Token {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  /// Its name, which is the identity of its caller.
  std::string id;
  /// Of the secret, which is not kept.
  Hash secret_hash;
  /// As given: the names of scopes, and `grant:` with a permission's.
  std::vector<std::string> scopes;
  Limits limits;
  WallTime created_at;
  std::optional<WallTime> revoked_at;
  Hash journal_head;
};
BOOST_DESCRIBE_STRUCT(Token, (),
                      (key, revision, id, secret_hash, scopes, limits, created_at, revoked_at, journal_head))

/// A configured consumer: who is told of a result or an event, and how.
struct Consumer {
  std::string name;
  /// It gets results at these gates, if any, with these polarities, if any.
  std::vector<std::string> gates;
  std::vector<std::string> polarities;
  std::vector<std::string> events;
  /// It may be called again with the same receipt id.
  bool idempotent = false;
  std::int64_t concurrency = 1;
  Millis timeout = 30s;

  std::vector<std::string> command;
  std::vector<std::string> env;
  std::string url;
  std::string secret_env;
};

/// Who is told that reviews wait on a human route.
struct Notice {
  std::string route;
  /// Only the way to it counts: its command or its URL.
  Consumer recipient;
  /// The least time between two.
  Millis every = 10min;
  /// The page's address, if the config says.
  std::string public_url;
};

/// A configured way in for GitHub's webhooks.
struct Webhook {
  std::string name;
  std::string secret_env;
  /// Our type of event for each of GitHub's, which is `event.action`, `event` or `*`.
  std::map<std::string, std::string> events;
  /// Read from the variable by a server.
  std::string secret;
};

/// Something that a configured consumer has yet to be given.
struct Delivery {
  /// In order of arrival.
  std::int64_t number = 0;
  SubjectKey source;
};

/// `never_began` is provable, as when a connection is refused. After `failed`, the effect may have taken
/// place.
enum class DeliveryEnd { succeeded, never_began, failed };

struct DeliveryOutcome {
  DeliveryEnd end = DeliveryEnd::succeeded;
  /// In our own words, never the consumer's.
  std::string detail;
  /// The end of what the consumer said as it failed.
  std::string said;
};

}  // namespace bailiff
