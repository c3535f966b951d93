#pragma once

#include <map>
#include <span>
#include <stdexcept>

#include "messages/calls.hpp"
#include "messages/route.hpp"

namespace bailiff {

enum class StoreFault { unavailable, damaged, newer_format };

class StoreError : public std::runtime_error {
 public:
  StoreError(StoreFault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

  [[nodiscard]] StoreFault fault() const { return fault_; }
  [[nodiscard]] Problem problem() const;

 private:
  StoreFault fault_;
};

/// A journal entry, and whether what it is about is still there.
struct JournalRow {
  JournalEntry entry;
  SubjectKind kind = SubjectKind::handoff;
  bool subject_exists = false;
};

struct EventFilter {
  std::optional<std::string> type;
  std::optional<std::string> session_id;
  Limits limits;
  std::int64_t after = 0;
  std::int64_t limit = 100;
  /// Only those from outside that have not been pruned.
  bool with_payload = false;
};

struct EffectFilter {
  std::optional<Effect> effect;
  std::optional<std::string> consumer;
  std::optional<std::string> session_id;
  Limits limits;
  std::int64_t after = 0;
  std::int64_t limit = 100;
};

/// One page of a list. A page looks at only so many rows, so that it holds up no commit. It may therefore be
/// short, or empty, before the list's end.
struct Listed {
  std::vector<std::int64_t> keys;
  /// Where the next page begins, if there may be one.
  std::optional<std::int64_t> resume_after;
};

/// The unfinished work, counted.
struct Backlog {
  std::map<std::string, std::int64_t> handoffs_by_state;
  std::optional<WallTime> oldest_queued;
  std::int64_t undelivered = 0;
  std::int64_t in_doubt = 0;
};

/// `not_ours`: the files are a database server's. `blocked`: another program is reading them.
enum class Compaction { done, not_ours, blocked };

/// Durable state. One thread uses it at a time, and a read sees only what is committed and synced.
/// Any function may throw StoreError.
class Store {
 public:
  virtual ~Store() = default;

  [[nodiscard]] virtual const StoreIdentity& identity() const = 0;

  /// Commits with one sync, and returns a status for each transaction. A refused one fails alone.
  /// If this throws, the outcome is unknown, and `reopen` must come next.
  virtual std::vector<CommitStatus> commit(std::span<Transaction> batch) = 0;

  /// Forgets all that is in memory, and reads what the disk holds.
  virtual void reopen() = 0;

  /// For a server that has taken the seat of a shared store. From now on a commit lands only while the
  /// store's epoch is this one, and throws if it is not.
  virtual void commit_under(std::int64_t epoch) = 0;

  /// Calls `reads`, whose reads then cost less than they would apart.
  virtual void read_together(const std::function<void()>& reads) = 0;

  /// By its id, or by the id derived from its question.
  virtual std::optional<HandoffKey> find(std::string_view name) = 0;
  virtual bool has_handoff(HandoffKey key) = 0;
  /// The key must be of a stored handoff.
  virtual Handoff handoff(HandoffKey key) = 0;
  virtual Texts texts(HandoffKey key, Parts parts) = 0;
  virtual std::vector<Relative> related(const Handoff& handoff) = 0;
  /// In order of arrival.
  virtual Listed list(const HandoffFilter& filter) = 0;
  virtual std::optional<Memo> memo(const Hash& key) = 0;

  virtual std::optional<std::int64_t> find_event(std::string_view id) = 0;
  virtual Event event(std::int64_t key) = 0;
  /// The key of the latest; 0 if there is none.
  virtual std::int64_t last_event() = 0;
  virtual std::string payload(std::int64_t event) = 0;
  virtual Listed list_events(const EventFilter& filter) = 0;

  /// At version 0 if it has no checkpoint.
  virtual Session session(std::string_view id) = 0;
  virtual std::vector<Session> sessions(std::int64_t after, std::int64_t limit) = 0;
  virtual std::string state_of(const Session& session) = 0;
  /// Whether a handoff or an event names it.
  virtual bool is_named(std::string_view session_id) = 0;
  virtual bool checkpoint_was_submitted(HandoffKey key, const Hash& checkpoint) = 0;

  virtual std::optional<SubjectKey> find_receipt(std::string_view id) = 0;
  /// The receipts whose effect is not done, in order of arrival.
  virtual Listed list_open_effects(const EffectFilter& filter) = 0;
  virtual OpenEffect open_effect(std::int64_t number) = 0;
  virtual std::vector<Delivery> deliveries(std::string_view consumer, std::int64_t after,
                                           std::int64_t limit) = 0;
  /// Those that have a delivery.
  virtual std::vector<std::string> owed_consumers() = 0;

  virtual std::optional<Token> token_named(std::string_view name) = 0;
  virtual std::optional<Token> token_hashed(const Hash& secret_hash) = 0;
  virtual std::vector<Token> tokens(std::int64_t after, std::int64_t limit) = 0;

  /// Empty if the session has neither spent anything nor had a budget.
  virtual Account account(const std::string& session_id) = 0;
  /// Those that have had a budget, in the order of its key.
  virtual std::vector<Account> accounts(std::int64_t after, std::int64_t limit) = 0;
  /// Of those that have spent anything or had a budget, the ones that have spent most.
  virtual std::vector<Account> largest_accounts(std::int64_t limit) = 0;
  virtual std::vector<Observation> observations() = 0;

  virtual std::int64_t count(State state) = 0;
  virtual Backlog backlog() = 0;
  /// False while commits fail. After a failure it tries one of its own.
  virtual bool is_writable() = 0;

  virtual std::vector<JournalEntry> journal_of(SubjectKey subject) = 0;
  /// Who made its first entry.
  virtual std::optional<std::string> first_caller(SubjectKey subject) = 0;
  virtual std::vector<JournalRow> journal(std::int64_t after, std::int64_t limit) = 0;
  virtual JournalHead journal_head() = 0;

  /// What is wrong with the database's own structure or its sums, if anything.
  virtual std::vector<std::string> structural_faults() = 0;

  /// Rewrites its files, so that they hold no byte of an erased text. It takes time in proportion to the
  /// store's size.
  virtual Compaction compact() = 0;

  /// The same handoff, with its kin. One of them that is damaged is left out.
  Handoff with_kin(Handoff loaded);

  /// A handoff with its kin, its texts and its relatives.
  Dossier dossier(HandoffKey key, Parts parts);

  /// As `open_effect`, with its `call`.
  OpenEffect open_effect_with_call(std::int64_t number);

  /// Whose session it is: the caller that wrote its first checkpoint, or else the first to ask or post in it.
  std::optional<Caller> owner_of(const std::string& session_id);

  Found look_up(const Lookup& lookup);

  /// Up to the filter's limit, however many pages that takes.
  template <class Filter>
  std::vector<std::int64_t> gather(Listed (Store::*read_page)(const Filter&), Filter filter) {
    std::vector<std::int64_t> keys;
    while (filter.limit > 0) {
      const Listed page = (this->*read_page)(filter);
      keys.insert(keys.end(), page.keys.begin(), page.keys.end());
      if (!page.resume_after) break;
      filter.after = *page.resume_after;
      filter.limit -= std::ssize(page.keys);
    }
    return keys;
  }
};

}  // namespace bailiff
