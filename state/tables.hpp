#pragma once

#include <functional>
#include <span>

#include "messages/change.hpp"
#include "state/store_error.hpp"

// All that a database has to do. It keeps rows, and knows nothing of what is in them.
namespace bailiff::state {

/// Where a record and its texts are: its kind times `places_of_a_kind`, plus its key.
using Place = std::int64_t;
inline constexpr Place places_of_a_kind = 1'000'000'000'000;

/// A number under which the index has keys; state/index.hpp makes them. Those from 0 up arrive in no order,
/// and are never removed.
using Term = std::int64_t;
/// A term, and one of its keys.
using Posting = std::pair<Term, std::int64_t>;

/// For whatever reads a whole table.
inline constexpr std::int64_t rows_in_a_read = 1000;

/// The next keys, in one direction.
struct Stretch {
  std::int64_t after = 0;
  std::int64_t limit = 0;
  bool backwards = false;
};

struct Probe {
  Term term = 0;
  Stretch stretch;
};

/// A journal entry, with its longer parts packed.
struct EntryRow {
  std::int64_t sequence = 0;
  SubjectKey about;
  WallTime at;
  std::string caller;
  std::string action;
  std::string subject;
  std::string facts;
  std::string trace;
  std::string hash;
  std::string chain_hash;
  std::string rest;
};

struct MemoRow {
  std::int64_t number = 0;
  std::string request_key;
  std::string request_hash;
  /// Whose texts the reply may quote.
  HandoffKey handoff = 0;
  std::int64_t status = 0;
  std::string reply;
};

using RecordRow = std::pair<Place, std::string>;

/// One transaction. A commit has the first five members, and a filing the first and the last three.
struct Writes {
  /// Where the journal will end.
  JournalHead head;
  std::vector<EntryRow> entries;
  /// These lose their texts and their memos, before the new ones are written.
  std::vector<Place> erased;
  /// By place and part. Each replaces what is there.
  std::map<std::pair<Place, std::string>, std::shared_ptr<const std::string>> texts;
  std::vector<MemoRow> memos;

  std::vector<RecordRow> records;
  std::vector<Posting> added;
  std::vector<Posting> removed;
};

/// `not_ours`: the files are a database server's. `blocked`: another program is reading them.
enum class Compaction { done, not_ours, blocked };

/// One thread uses it at a time. Any function may throw StoreError.
class Tables {
 public:
  virtual ~Tables() = default;

  [[nodiscard]] virtual const StoreIdentity& identity() const = 0;
  /// As of the opening, or the last write. It throws while a database server is out of reach.
  virtual const JournalHead& head() = 0;

  /// Connects afresh. With an epoch, for a server that has taken the helm of a shared store: a write then
  /// lands only while the store has that epoch.
  virtual void reopen(std::optional<std::int64_t> epoch) = 0;
  /// Whether nobody has taken the store over.
  virtual bool is_ours() = 0;

  /// With one sync. If the database refuses, nothing is written, and this says why.
  /// If it throws, the outcome is unknown, and `reopen` must come next.
  [[nodiscard]] virtual std::optional<std::string> write(const Writes& writes) = 0;

  /// Calls `reads`, whose reads then cost less than they would apart. It is told whether another program has
  /// written since the last time, as someone's own tool might.
  virtual void read_together(const std::function<void(bool was_edited)>& reads) = 0;

  /// Those that are there, in any order.
  virtual std::vector<RecordRow> records(std::span<const Place> places) = 0;
  /// For each probe. They all go in one direction.
  virtual std::vector<std::vector<std::int64_t>> keys(std::span<const Probe> probes) = 0;
  /// By part, from `first` to `last` in the order of their bytes.
  virtual std::map<std::string, std::string> texts(Place place, std::string_view first,
                                                   std::string_view last) = 0;
  virtual std::vector<MemoRow> memos(std::int64_t after, std::int64_t limit) = 0;
  /// All entries, or those about one subject.
  virtual std::vector<EntryRow> journal(std::optional<SubjectKey> about, std::int64_t after,
                                        std::int64_t limit) = 0;

  /// What is wrong with the database's own structure, if anything.
  virtual std::vector<std::string> faults() = 0;
  /// Rewrites its files, so that they hold no byte of an erased text.
  virtual Compaction compact() = 0;
};

}  // namespace bailiff::state
