#pragma once

#include "persistence/postgres_cache.hpp"
#include "persistence/postgres_format.hpp"
#include "platform/random.hpp"

namespace bailiff {

/// The store in the schema `bailiff` of a PostgreSQL database, which several servers may have open. Only the
/// one that has the seat commits, and only its reads are sure to be current.
///
/// A connection that is lost between commits is made again by the next `commit` or `read_together`. But a
/// commit that threw may still land until the epoch is raised. So take the seat again, then `reopen`, then
/// `commit_under` the new epoch.
class PostgresStore : public Store {
 public:
  /// Creates the schema, or migrates it, as needed. Otherwise it only reads. Given an id, it throws
  /// OtherStore unless the database holds that store.
  PostgresStore(std::string url, Random& random, const std::optional<std::string>& expected_id = {});

  struct OtherStore : std::exception {};

  [[nodiscard]] const StoreIdentity& identity() const override { return identity_; }
  /// At most two round trips. It throws before `commit_under`, and after it has thrown, until the next.
  std::vector<CommitStatus> commit(std::span<Transaction> batch) override;
  void reopen() override;
  void commit_under(std::int64_t epoch) override;
  /// It throws if only a new epoch can make the store usable.
  void read_together(const std::function<void()>& reads) override;

  [[nodiscard]] bool is_connected() const { return connection_ && connection_->is_open(); }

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
  JournalHead journal_head() override;
  std::vector<std::string> structural_faults() override;
  Compaction compact() override { return Compaction::not_ours; }

 private:
  postgres::Connection& connection();
  /// It throws as `connection` does, so that nothing is answered from memory that may have been overtaken.
  postgres::Cache& cache();
  std::vector<CommitStatus> write(std::span<Transaction> batch);
  std::vector<CommitStatus> after_refusal(std::span<Transaction> batch, const postgres::Refusal& refusal);
  [[nodiscard]] bool has_outgrown_plans() const;
  bool mend_connection();
  /// Brings those that are sound into the cache, in one round trip. Returns what is wrong with the last that
  /// is not.
  std::optional<StoreError> read_handoffs(const std::vector<HandoffKey>& keys);
  std::vector<Account> accounts_of(const std::vector<std::string>& session_ids);

  std::string url_;
  std::unique_ptr<postgres::Connection> connection_;
  StoreIdentity identity_;
  postgres::Position position_;
  std::optional<std::int64_t> epoch_;
  bool failing_ = false;
  /// The length of the journal when the statements were last planned.
  std::int64_t planned_at_ = 0;
  postgres::Cache cache_;
};

}  // namespace bailiff
