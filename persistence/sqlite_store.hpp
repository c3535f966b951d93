#pragma once

#include "persistence/hash_index.hpp"
#include "persistence/recent_handoffs.hpp"
#include "platform/random.hpp"

namespace bailiff {

/// The store in one SQLite file. The caller makes sure that no other process writes to it.
///
/// It uses one connection for everything: SQLite before 3.51.3 can lose a commit if one connection writes
/// while another checkpoints.
class SqliteStore : public Store {
 public:
  enum class IfEmpty { create, refuse };

  /// Migrates the file as needed. `vfs` is the seam for a simulated disk.
  SqliteStore(std::string path, Random& random, std::string vfs = {}, IfEmpty if_empty = IfEmpty::create);

  /// Throws if a page or an index is damaged. In a file too large to read at every start, it looks at none.
  void check_structure();

  [[nodiscard]] const StoreIdentity& identity() const override { return identity_; }
  std::vector<CommitStatus> commit(std::span<Transaction> batch) override;
  void reopen() override;
  void commit_under(std::int64_t epoch) override { epoch_ = epoch; }
  void read_together(const std::function<void()>& reads) override;

  std::optional<HandoffKey> find(std::string_view name) override;
  bool has_handoff(HandoffKey key) override;
  Handoff handoff(HandoffKey key) override;
  Texts texts(HandoffKey key, Parts parts) override;
  std::vector<Relative> related(const Handoff& handoff) override;
  Listed list(const HandoffFilter& filter) override;
  std::optional<Memo> memo(const Hash& key) override;

  std::optional<std::int64_t> find_event(std::string_view id) override;
  Event event(std::int64_t key) override;
  std::int64_t last_event() override;
  std::string payload(std::int64_t event) override;
  Listed list_events(const EventFilter& filter) override;

  Session session(std::string_view id) override;
  std::vector<Session> sessions(std::int64_t after, std::int64_t limit) override;
  std::string state_of(const Session& session) override;
  bool is_named(std::string_view session_id) override;
  bool checkpoint_was_submitted(HandoffKey key, const Hash& checkpoint) override;

  std::optional<SubjectKey> find_receipt(std::string_view id) override;
  Listed list_open_effects(const EffectFilter& filter) override;
  OpenEffect open_effect(std::int64_t number) override;
  std::vector<Delivery> deliveries(std::string_view consumer, std::int64_t after,
                                   std::int64_t limit) override;
  std::vector<std::string> owed_consumers() override;

  std::optional<Token> token_named(std::string_view name) override;
  std::optional<Token> token_hashed(const Hash& secret_hash) override;
  std::vector<Token> tokens(std::int64_t after, std::int64_t limit) override;

  Account account(const std::string& session_id) override;
  std::vector<Account> accounts(std::int64_t after, std::int64_t limit) override;
  std::vector<Observation> observations() override;
  std::vector<Account> largest_accounts(std::int64_t limit) override;
  std::int64_t count(State state) override;
  Backlog backlog() override;
  bool is_writable() override;

  std::vector<JournalEntry> journal_of(SubjectKey subject) override;
  std::optional<std::string> first_caller(SubjectKey subject) override;
  std::vector<JournalRow> journal(std::int64_t after, std::int64_t limit) override;
  JournalHead journal_head() override { return head_; }
  std::vector<std::string> structural_faults() override;
  Compaction compact() override;

 protected:
  sqlite::Database& database();
  /// Until `reopen`.
  void close();

 private:
  StoreIdentity open(const StoreIdentity& if_new);
  void end_reading();
  std::vector<std::string> faults_in_file();
  Handoff read_handoff(HandoffKey key);
  std::vector<Receipt> receipts_of(SubjectKey source);

  std::string path_;
  std::string vfs_;
  std::unique_ptr<sqlite::Database> database_;
  std::int64_t epoch_ = 0;
  bool failing_ = false;
  /// A compaction has failed, and the file is to be opened afresh at its next use.
  bool needs_reopening_ = false;
  JournalHead head_;
  sqlite::HashIndex index_;
  RecentHandoffs recent_;
  /// It changes when another connection writes, as someone's own tool might.
  std::int64_t data_version_ = 0;
  StoreIdentity identity_;
};

}  // namespace bailiff
