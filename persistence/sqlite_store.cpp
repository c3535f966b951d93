#include "persistence/sqlite_store.hpp"

#include <algorithm>

#include "persistence/sqlite_format.hpp"
#include "persistence/sqlite_writes.hpp"
#include "platform/log.hpp"

namespace bailiff {

SqliteStore::SqliteStore(std::string path, Random& random, std::string vfs, IfEmpty if_empty)
    : path_(std::move(path)),
      vfs_(std::move(vfs)),
      identity_(open(if_empty == IfEmpty::create ? new_identity(random) : StoreIdentity())) {}

StoreIdentity SqliteStore::open(const StoreIdentity& if_new) {
  database_.reset();
  recent_.clear();
  auto opened = std::make_unique<sqlite::Database>(path_, vfs_);
  sqlite::migrate(*opened, sqlite::migrations(), if_new);
  StoreIdentity found;
  {
    auto row = opened->query(
        "SELECT id, incarnation, secret, last_restored, epoch, journal_sequence, journal_hash FROM store");
    if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
    found = read_identity(row);
    epoch_ = row.integer();
    head_ = {row.integer(), row.text()};
  }
  index_.load(*opened);
  // A process that died between a write and its sync leaves a commit that can be read, and could still be
  // lost.
  opened->sync_log();
  database_ = std::move(opened);
  needs_reopening_ = false;
  return found;
}

void SqliteStore::reopen() {
  if (open({}).id == identity_.id) return;
  database_.reset();
  throw StoreError(StoreFault::unavailable, "its file was removed or replaced while it was in use");
}

void SqliteStore::close() {
  database_.reset();
  needs_reopening_ = false;
}

sqlite::Database& SqliteStore::database() {
  if (needs_reopening_) SqliteStore::reopen();
  if (!database_) throw StoreError(StoreFault::unavailable, "it could not be opened again");
  return *database_;
}

std::vector<CommitStatus> SqliteStore::commit(std::span<Transaction> batch) {
  sqlite::Database& db = database();
  std::vector<CommitStatus> statuses;
  JournalHead head = head_;
  std::optional<sqlite::HashIndex::Sweep> swept;
  bool committing = false;
  try {
    end_reading();
    db.run("BEGIN IMMEDIATE");
    statuses = sqlite::apply(db, index_, batch, head);
    if (!batch.empty() && std::ranges::count(statuses, CommitStatus::committed) == 0) {
      db.run("ROLLBACK");
      return statuses;
    }
    if (db.run("UPDATE store SET commits = commits + 1, journal_sequence = ?, journal_hash = ? WHERE epoch = "
               "? AND journal_sequence "
               "= ?",
               head.sequence, head.chain_hash, epoch_, head_.sequence) != 1) {
      db.run("ROLLBACK");
      throw StoreError(StoreFault::unavailable, "another writer has taken it over");
    }
    swept = index_.sweep(db, head.sequence);
    committing = true;
    db.run("COMMIT");
  } catch (const sqlite::Error& error) {
    if (committing && !error.is_failed_write()) throw;
    if (db.in_transaction()) db.run("ROLLBACK");
    if (!std::exchange(failing_, true))
      log::warn("the store cannot be written, so work is held until it can: {}", error.what());
    statuses.assign(batch.size(), CommitStatus::unavailable);
    return statuses;
  }
  if (std::exchange(failing_, false)) log::warn("the store can be written again");
  if (swept) index_.note_commit(*swept);
  head_ = std::move(head);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (statuses[i] != CommitStatus::committed) continue;
    for (const Change* change : batch[i].changes()) recent_.keep(change->after);
  }
  return statuses;
}

// Otherwise each statement takes and drops a lock on the file.
void SqliteStore::read_together(const std::function<void()>& reads) {
  if (database_) database_->run("BEGIN");
  reads();
  end_reading();
}

void SqliteStore::end_reading() {
  if (database_ && database_->in_transaction()) database_->run("ROLLBACK");
}

// Zeroing what is deleted would not do: SQLite leaves copies of a row behind when it moves one between pages.
Compaction SqliteStore::compact() {
  end_reading();
  try {
    // Or each try would add a copy of the store to a log that cannot be emptied.
    if (!database().empty_log()) return Compaction::blocked;
    // The copy is as large as the store, so on a real disk it goes to a file.
    if (vfs_.empty()) database().execute("PRAGMA temp_store = FILE");
    database().execute("VACUUM; PRAGMA temp_store = MEMORY");
    return database().empty_log() ? Compaction::done : Compaction::blocked;
  } catch (const sqlite::Error&) {
    database_.reset();
    needs_reopening_ = true;
    throw;
  }
}

bool SqliteStore::is_writable() {
  if (failing_ || needs_reopening_) commit({});
  return !failing_;
}

}  // namespace bailiff
