#pragma once

#include <variant>

#include "messages/change.hpp"

// The writes that need no knowledge but the store's. rules/amendments.hpp says what comes of each.
namespace bailiff {

namespace rules {
class Copies;
}

struct Consumption {
  std::string consumer;
  /// What the caller expects, if it says.
  std::optional<Hash> fingerprint;
  std::optional<Hash> result_hash;
  /// Leave the effect pending until it is acknowledged.
  bool hold = false;
  std::optional<Checkpoint> checkpoint;
  /// A handoff or an event.
  SubjectKind kind = SubjectKind::handoff;
  std::string source_id;
};

struct Acknowledgement {
  std::string receipt_id;
};

struct Settlement {
  std::string receipt_id;
  /// The call that the person looked into. See OpenEffect.
  std::int64_t call = 1;
  bool applied = false;
};

/// An event from outside that has been checked and hashed.
struct OutsideEvent {
  Event event;
  std::shared_ptr<const std::string> payload;
};

struct AppealTerms {
  std::string handoff_id;
  std::string reason;
  /// By default, that of the handoff.
  std::optional<std::string> worker_class;
  /// The one that pays. By default, the one in which the caller asked, or else the handoff's own.
  std::optional<std::string> session_id;
};

struct RelayExport {
  std::string handoff_id;
  Millis lease{};
};

struct NewCap {
  std::string account;
  Cap cap;
};

struct Revocation {
  std::string token_name;
};

/// Writes nothing. Its reply is 404 if no token has had this name.
struct TokenQuery {
  std::string token_name;
};

/// Which handoffs and events are to lose their text: those about a resource, or else the old ones.
struct PruneTerms {
  std::optional<std::string> resource_id;
  /// Old means that nothing has happened to it since.
  WallTime before;
  /// An old one goes even if nobody has consumed it.
  bool unconsumed_too = false;
  /// Count it, and change nothing.
  bool is_dry = false;
};

/// Of one subject's text, if that is still due. This and the next are answered with their share of the
/// counts.
struct Erasure {
  SubjectKey subject;
  PruneTerms terms;
  /// If a resource is being forgotten, the hashes of the strings elsewhere that hold its text.
  std::optional<std::set<Hash>> copies;
};

/// Of the copies in an event or in a session's checkpoint.
struct CopyErasure {
  SubjectKey subject;
  std::string id;
  std::shared_ptr<const rules::Copies> copies;
  bool is_dry = false;
};

/// An item that a run of its whole source no longer finds.
struct Departure {
  std::string gate;
  std::string resource_id;
};

/// A Checkpoint is one to write, and a Token one to create.
using Amendment =
    std::variant<Consumption, Acknowledgement, Settlement, Checkpoint, OutsideEvent, AppealTerms, RelayExport,
                 NewCap, Token, Revocation, TokenQuery, Erasure, CopyErasure, Departure>;

}  // namespace bailiff
