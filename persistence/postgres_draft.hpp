#pragma once

#include <set>

#include "persistence/postgres_cache.hpp"
#include "persistence/postgres_format.hpp"
#include "persistence/postgres_writes.hpp"

namespace bailiff::postgres {

/// One row for each session in $1, an array, to be read by `read_account`.
extern const std::string_view select_accounts;
[[nodiscard]] Account read_account(Rows& row);

/// A commit, worked out in memory. Under its epoch this process is the only writer, so what it has read stays
/// true, and it can give the keys, extend the journal and refuse by itself.
///
/// It refuses what rivals can bring about. What only a fault in the rules could, such as a second receipt on
/// a fresh revision, is left to the unique keys.
class Draft {
 public:
  /// Reads what the decisions need and the cache lacks, in one round trip or none. It gives new subjects
  /// their keys, and entries their numbers. `batch` must outlive it.
  Draft(Connection& connection, const Cache& cache, Position position, std::span<Transaction> batch);

  [[nodiscard]] const std::vector<CommitStatus>& statuses() const { return statuses_; }
  /// Where the store will be.
  [[nodiscard]] const Position& position() const { return position_; }

  /// Appends the statements that write it.
  void move_to(std::vector<Statement>& statements) { writes_.move_to(statements); }
  /// Once it has been committed.
  void teach(Cache& cache) const;

 private:
  /// The kinds of text that may be taken. Only a fingerprint can be taken twice.
  enum class Unique { name, event_id, session_id, token_name, budget_id, request_key, fingerprint };

  struct Wanted;

  struct LatestState {
    const Handoff* handoff = nullptr;
    std::optional<std::int64_t> event;
  };

  void read_ahead(Connection& connection, const Cache& cache);

  [[nodiscard]] bool admits(Transaction& transaction) const;
  [[nodiscard]] bool admits_changes(Transaction& transaction) const;
  [[nodiscard]] bool holds(const Premise& premise) const;
  template <class Subject>
  [[nodiscard]] bool follows(SubjectKind kind, Unique id, const Subject& after) const;
  [[nodiscard]] bool is_taken(Unique what, const std::string& text) const;

  void put(Transaction& transaction);
  void put(Change& change);
  void put_texts(const Change& change);
  void put(Step<Event>& step);
  void put(Step<Session>& step);
  void put(Step<Token>& step);
  void put(Step<Budget>& step);
  void put(SubjectKey source, const Receipt& receipt, bool is_new, const std::vector<std::string>& owed);
  void put_spend(Transaction& transaction);
  void insert(Event& event);
  void owe(SubjectKey source, const std::string& consumer);
  void append(SubjectKey subject, std::int64_t revision, JournalEntry& entry);

  std::span<Transaction> batch_;
  Position position_;
  std::vector<CommitStatus> statuses_;
  Writes writes_;

  // What the batch depends on, as its transactions so far have left it.
  std::set<std::pair<Unique, std::string>> taken_;
  std::map<std::pair<SubjectKind, std::int64_t>, std::int64_t> revisions_;
  std::map<std::string, Account> accounts_;

  // Rows of which only the last version is written.
  std::map<HandoffKey, LatestState> states_;
  std::map<std::string, Observation> observations_;
  std::set<std::string> debited_;

  /// New handoffs that were the first with their fingerprint.
  std::set<HandoffKey> alone_;
};

}  // namespace bailiff::postgres
