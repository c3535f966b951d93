#pragma once

#include <boost/container/small_vector.hpp>

#include "messages/batch.hpp"
#include "messages/journal.hpp"
#include "messages/records.hpp"
#include "messages/submission.hpp"

namespace bailiff {

/// What tells one store from another.
struct StoreIdentity {
  /// Permanent. Receipt ids are derived from it.
  std::string id;
  /// These two change when a backup is restored, which voids the attempt ids and lease tokens from before.
  std::string incarnation;
  std::string secret;
  /// The last handoff that the restored backup held, or 0. Any up to it may have had a result, and effects,
  /// that the store knows nothing of.
  HandoffKey last_restored = 0;
};

/// One step in a handoff's life. The store refuses it unless it holds the revision before `after`'s.
struct Change {
  Handoff after;
  JournalEntry entry;

  /// For a new handoff, the id derived from its question, if it must be the only one to ask that.
  std::optional<std::string> question_id;
  /// The parts that are not empty replace what is stored.
  std::shared_ptr<const Texts> texts;
  /// Its attempt has shown how its route is doing.
  bool observes_route = false;
  /// For a new handoff. See Filing.
  bool is_copy = false;
};

/// One step in the life of an event, a session, a token, a budget, an item or a batch, refused as a handoff's
/// is.
template <class Subject>
struct Step {
  Subject after;
  JournalEntry entry;
  /// A new event's payload, or a session's state.
  std::shared_ptr<const std::string> text;
};

struct Reply {
  int status = 200;
  /// Without the question and the output, so that it is small enough to remember.
  json::Object body;
  /// To complete the body from, away from the actors.
  std::shared_ptr<const Texts> texts;
  std::shared_ptr<const std::string> payload;
};

/// The first answer to a request key.
struct Memo {
  RequestKey key;
  int status = 0;
  json::Object body;
};

/// A handoff or an item as a decision about another took it to be.
struct Premise {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  SubjectKind kind = SubjectKind::handoff;
};

/// How many a decision took there to be: of the handoffs that have asked a fingerprint first-hand, or of the
/// items that have had a name.
struct Census {
  SubjectKind kind = SubjectKind::handoff;
  std::string of;
  std::int64_t count = 0;
};

/// What commits together, or not at all.
struct Transaction {
  std::optional<Change> change;
  /// What follows from it for the handoffs that it is tied to, in order. One may change more than once.
  std::vector<Change> consequences;
  /// The store refuses it all if one of these has changed.
  std::vector<Premise> premises;
  std::vector<Census> censuses;
  std::vector<Step<Item>> items;
  std::optional<Step<Event>> event;
  std::optional<Step<Session>> session;
  std::optional<Step<Token>> token;
  std::optional<Step<Budget>> budget;
  /// Few transactions have one, and it would make each of them larger.
  std::vector<Step<Batch>> batches;
  /// The hash of a checkpoint that came with a submit, so that a repeat of the submit skips it.
  std::optional<Hash> submitted_checkpoint;
  std::optional<Memo> memo;
  /// The stored handoff that it is about; 0 for a new one.
  HandoffKey handoff = 0;
  /// Given by the store: the accounts that it changed, if they have a budget.
  std::vector<Account> accounts;

  [[nodiscard]] bool is_empty() const {
    return !change && consequences.empty() && items.empty() && !event && !session && !token && !budget &&
           batches.empty() && !memo;
  }

  /// `change`, and then its consequences.
  [[nodiscard]] boost::container::small_vector<Change*, 1> changes() {
    boost::container::small_vector<Change*, 1> all;
    if (change) all.push_back(&*change);
    for (Change& one : consequences) all.push_back(&one);
    return all;
  }
};

/// `refused`: the store holds something newer, so read again and decide again.
/// `unavailable`: nothing was written, and the same transaction may succeed later.
enum class CommitStatus { committed, refused, unavailable };

/// What a rule makes of a request: what to commit, if anything, and the reply to give once that is durable.
struct Decision {
  Reply reply;
  Transaction transaction;
};

/// Which of a handoff's texts to load.
enum class Parts { all, all_but_question };

/// What a rule needs to have read.
struct Lookup {
  /// Handoff ids, of which the first that exists is taken.
  std::vector<std::string> handoff;
  Parts parts = Parts::all;
  std::optional<std::string> event_id;
  /// These two find a handoff or an event.
  std::optional<std::string> receipt_id;
  std::optional<SubjectKey> source;
  std::optional<std::string> session_id;
  std::optional<Hash> submitted_checkpoint;
  std::optional<std::string> token_name;
  std::optional<std::string> account_of;
  bool with_caps_set = false;
  /// A session's id.
  std::optional<std::string> owner_of;
  bool with_state = false;
  bool with_call = false;
  /// For a handoff that follows another, that one too.
  bool with_origin = false;
  /// The docket of the handoff that is found, as its first asker may read it.
  bool with_docket = false;
  /// The docket of this one, as `limits` let it be read, and all about its item.
  std::shared_ptr<const Submission> submission;
  Limits limits;
  /// The items that have had this name.
  std::optional<std::string> item_name;
  /// The latest answers at this gate, as `limits` let them be read.
  std::optional<std::string> answers_at;
};

struct CapSet {
  Cap cap;
  std::string caller;
  bool by_admin = false;
};

/// The items that a name may mean.
struct Namesakes {
  /// Those at one gate that a caller may read, oldest first.
  std::vector<Item> items;
  /// Of all gates and callers. See Census.
  std::int64_t count = 0;
};

/// What a Lookup found, all at one moment.
struct Found {
  /// Also for an event that announces a result.
  std::optional<Dossier> dossier;
  std::optional<Event> event;
  std::shared_ptr<const std::string> payload;
  /// For a receipt, which of its consumer's calls is the latest. See OpenEffect.
  std::int64_t call = 1;
  Session session;
  std::string state;
  /// See Store::owner_of.
  std::optional<Caller> owner;
  bool checkpoint_was_submitted = false;
  std::optional<Token> token;
  Account account;
  /// In order.
  std::vector<CapSet> caps_set;
  std::optional<Dossier> origin;
  Docket docket;
  /// With those that had the name which the item had formerly.
  Namesakes namesakes;
  /// The docket of the item's last question, if that is another.
  Docket earlier;
  /// A reject by which the item stands, and which a migration has marked, as its text had been erased.
  std::optional<Dossier> erased_reject;
  /// Null unless they were asked for.
  std::shared_ptr<const std::vector<Handoff>> answered;
};

}  // namespace bailiff
