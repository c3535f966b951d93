#pragma once

#include <span>
#include <stdexcept>

#include "messages/calls.hpp"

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

/// Which of a handoff's texts to load.
enum class Parts { all, all_but_question };

/// A journal entry, and whether the handoff that it is about is still there.
struct JournalRow {
  JournalEntry entry;
  bool subject_exists = false;
};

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

  /// By its id, or by the id derived from its question.
  virtual std::optional<HandoffKey> find(std::string_view name) = 0;
  /// The key must be of a stored handoff.
  virtual Handoff handoff(HandoffKey key) = 0;
  virtual Texts texts(HandoffKey key, Parts parts) = 0;
  virtual std::vector<Relative> related(const Handoff& handoff) = 0;
  /// In order of arrival.
  virtual std::vector<HandoffKey> list(const HandoffFilter& filter) = 0;
  virtual std::optional<Memo> memo(const Hash& key) = 0;

  virtual std::vector<JournalEntry> journal_of(HandoffKey key) = 0;
  virtual std::vector<JournalRow> journal(std::int64_t after, std::int64_t limit) = 0;
  virtual JournalHead journal_head() = 0;

  /// What is wrong with the database's own structure, if anything.
  virtual std::vector<std::string> structural_faults() = 0;

  /// A handoff with its texts and its relatives.
  Dossier dossier(HandoffKey key, Parts parts);
};

}  // namespace bailiff
