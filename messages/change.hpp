#pragma once

#include "messages/journal.hpp"

namespace bailiff {

/// What tells one store from another.
struct StoreIdentity {
  /// Permanent. Receipt ids are derived from it.
  std::string id;
  /// These two change when a backup is restored, which voids the attempt ids and lease tokens from before.
  std::string incarnation;
  std::string secret;
};

/// One step in a handoff's life. The store refuses it unless it holds the revision before `after`'s.
struct Change {
  Handoff after;
  JournalEntry entry;

  /// For a new handoff, the id derived from its question, if it must be the only one to ask that.
  std::optional<std::string> question_id;
  /// The parts that are not empty replace what is stored.
  std::shared_ptr<const Texts> texts;
  /// The number of the attempt that it adds or alters, or 0.
  std::int64_t attempt_number = 0;
  /// It adds the last of `after`'s askers or receipts, or its result.
  bool adds_asker = false;
  bool adds_receipt = false;
  bool adds_result = false;
};

/// A `request_key`, with its caller, session and operation, and the request that it came with.
struct RequestKey {
  Hash key;
  Hash request;
};

struct Reply {
  int status = 200;
  /// Without the question and the output, so that it is small enough to remember.
  json::Object body;
  /// To complete the body from, away from the actors.
  std::shared_ptr<const Texts> texts;
};

/// The first answer to a request key.
struct Memo {
  RequestKey key;
  int status = 0;
  json::Object body;
};

/// What commits together, or not at all.
struct Transaction {
  std::optional<Change> change;
  std::optional<Memo> memo;
  /// The stored handoff that it is about; 0 for a new one.
  HandoffKey handoff = 0;
};

/// `refused`: the store holds something newer, so read again and decide again.
/// `unavailable`: nothing was written, and the same transaction may succeed later.
enum class CommitStatus { committed, refused, unavailable };

/// What a rule makes of a request: the change, if any, and the reply to give once that is durable.
struct Decision {
  Reply reply;
  std::optional<Change> change;
};

}  // namespace bailiff
