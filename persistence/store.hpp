#pragma once

#include "messages/route.hpp"
#include "state/lists.hpp"
#include "state/tables.hpp"

namespace bailiff {

using state::Compaction;

struct JournalRow {
  JournalEntry entry;
  SubjectKey about;
};

/// The unfinished work, counted.
struct Backlog {
  std::map<std::string, std::int64_t> handoffs_by_state;
  std::optional<WallTime> oldest_queued;
  std::int64_t undelivered = 0;
  std::int64_t in_doubt = 0;
};

/// An item as it has been known over time, at every gate.
struct Lineage {
  /// The one that was asked for comes first.
  std::vector<std::string> names;
  /// Each name with each fingerprint that was asked under it: of this item, and of others that had the name.
  std::set<std::pair<std::string, Hash>> own;
  std::set<std::pair<std::string, Hash>> of_others;
  /// The hashes of its texts.
  std::set<Hash> texts;
  /// By the id of a handoff, the parts that had changed when that was asked.
  std::map<std::string, json::Value> changed;
  /// The ids of those that stand now.
  std::set<std::string> standing;

  [[nodiscard]] bool has(const Handoff& handoff) const;
};

/// Durable state, in either database. One thread uses it at a time, and a read sees only what is committed
/// and synced. Any function may throw StoreError.
class Store {
 public:
  /// It files its records before a commit, once `filing_distance` entries have come since it last did. That
  /// bounds the memory that they take, and what a start has to apply again.
  explicit Store(std::unique_ptr<state::Tables> tables, std::int64_t filing_distance = 2048);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store();

  [[nodiscard]] const StoreIdentity& identity() const { return tables_->identity(); }

  /// Writes entries and texts with one sync, and returns a status for each transaction. A refused one fails
  /// alone. If this throws, the outcome is unknown, and `reopen` must come next.
  virtual std::vector<CommitStatus> commit(std::span<Transaction> batch);

  /// Brings the records and the index in the tables up to the journal. False if the database refuses.
  /// It throws as `commit` does.
  virtual bool file();
  [[nodiscard]] bool has_unfiled() const;

  /// Forgets all that is in memory. See Tables::reopen.
  void reopen(std::optional<std::int64_t> epoch = {});

  /// Takes in, for the next filing, whatever can be applied of the entries since the last. Otherwise one that
  /// is damaged stops every read.
  void salvage(Losses& losses);

  /// Calls `reads`, whose reads then cost less than they would apart.
  void read_together(const std::function<void()>& reads);

  /// By its id, or by the id derived from its question.
  std::optional<HandoffKey> find(std::string_view name);
  /// Also if it is damaged.
  bool has(SubjectKey subject);
  /// The key must be of a stored handoff.
  Handoff handoff(HandoffKey key);
  std::shared_ptr<const Texts> texts(HandoffKey key, Parts parts);
  /// In order of arrival.
  virtual Listed list(const HandoffFilter& filter);
  /// The queue, in the order of service.
  Listed line(std::int64_t after, std::int64_t limit) { return state::line(set(), after, limit); }
  std::optional<Memo> memo(const Hash& key);

  /// The same handoff, with its kin. One of them that is damaged is left out.
  Handoff with_kin(Handoff loaded);
  /// A handoff with its kin, its texts and its relatives.
  Dossier dossier(HandoffKey key, Parts parts);
  Found look_up(const Lookup& lookup);
  /// A dossier lists only those that asked its question first-hand.
  void add_copies_to_related(Dossier& dossier);

  /// Only the resource, the gate and the fingerprint of `about` count. A caller that has shown the question
  /// may read the handoffs that it would repeat.
  Docket docket(const Handoff& about, const Limits& limits, bool has_shown_question);
  /// That of the handoff which stands for it.
  Docket docket_of(const Item& item, const Limits& limits);
  Item item(std::int64_t key);
  Listed list_items(const ItemFilter& filter);
  Namesakes namesakes(std::string_view name, std::optional<std::string_view> gate, const Limits& limits);
  Lineage lineage(const std::string& name, const Limits& limits);

  std::optional<std::int64_t> find_event(std::string_view id);
  Event event(std::int64_t key);
  /// The key of the latest; 0 if there is none.
  std::int64_t last_event();
  std::string payload(std::int64_t event);
  Listed list_events(const EventFilter& filter);

  /// At version 0 if it has no checkpoint.
  Session session(std::string_view id);
  std::vector<Session> sessions(std::int64_t after, std::int64_t limit);
  std::string state_of(const Session& session);
  /// Whether a handoff or an event names it.
  bool is_named(const std::string& session_id);
  /// Whose session it is: the caller that wrote its first checkpoint, or else the first to ask or post in it.
  std::optional<Caller> owner_of(const std::string& session_id);

  std::optional<SubjectKey> find_receipt(std::string_view id);
  /// The receipts whose effect is not done, in order of arrival.
  Listed list_open_effects(const EffectFilter& filter);
  OpenEffect open_effect(std::int64_t number);
  std::vector<Delivery> deliveries(std::string_view consumer, std::int64_t after, std::int64_t limit);
  /// Those that have a delivery.
  std::vector<std::string> owed_consumers();

  std::optional<Token> token_named(std::string_view name);
  std::optional<Token> token_hashed(const Hash& secret_hash);
  std::vector<Token> tokens(std::int64_t after, std::int64_t limit);

  /// Empty if the session has neither spent anything nor had a budget.
  Account account(const std::string& session_id);
  /// Those that have had a budget, in the order of its key.
  std::vector<Account> accounts(std::int64_t after, std::int64_t limit);
  /// Of those that have spent anything or had a budget, the ones that have spent most.
  std::vector<Account> largest_accounts(std::int64_t limit);
  std::vector<Observation> observations();

  std::vector<Batch> batches(std::int64_t after, std::int64_t limit);
  std::vector<Batch> open_batches();

  std::int64_t count(State state);
  Backlog backlog();
  /// False while commits fail. After a failure it tries one of its own.
  bool is_writable();

  std::vector<JournalEntry> journal_of(SubjectKey subject, std::int64_t limit = INT64_MAX);
  std::vector<JournalRow> journal(std::int64_t after, std::int64_t limit);
  JournalHead journal_head() { return tables_->head(); }

  /// What is wrong with the database's own structure or the index, if anything; and `with_sums`, with what it
  /// has counted. This and `compact` take time in proportion to the store's size.
  std::vector<std::string> structural_faults(bool with_sums = true);
  Compaction compact() { return tables_->compact(); }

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

 private:
  static constexpr std::size_t most_relatives = 100;

  state::WorkingSet& set();
  std::shared_ptr<const std::vector<Handoff>> latest_answers(const std::string& gate, const Limits& limits);
  void look_up_question(const Lookup& lookup, Found& found);
  void add_case(Docket& docket, const Handoff& handoff, const Limits& limits);
  void add_copies(Docket& docket, const Handoff& about, const Limits& limits);
  bool write(const state::Writes& writes);
  void note_refusal(std::string_view cause);

  std::unique_ptr<state::Tables> tables_;
  std::int64_t filing_distance_;
  /// Null until it is needed, and after a commit that was not written.
  std::unique_ptr<state::WorkingSet> set_;
  bool failing_ = false;
  /// A dry run asks for the same ones with each of its items.
  struct {
    std::string about;
    std::shared_ptr<const std::vector<Handoff>> handoffs;
  } answers_read_;
};

}  // namespace bailiff
