#include "persistence/sqlite/tables.hpp"

#include "persistence/sqlite/format.hpp"

namespace bailiff::sqlite {

Tables::Tables(std::string path, Random& random, std::string vfs, IfEmpty if_empty)
    : path_(std::move(path)),
      vfs_(std::move(vfs)),
      identity_(open(if_empty == IfEmpty::create ? new_identity(random) : StoreIdentity())) {}

StoreIdentity Tables::open(const StoreIdentity& if_new) {
  database_.reset();
  index_.reset();
  auto opened = std::make_unique<Database>(path_, vfs_);
  migrate(*opened, if_new);
  StoreIdentity found;
  {
    auto row = opened->query(
        "SELECT id, incarnation, secret, last_restored, epoch, journal_sequence, journal_hash FROM store");
    if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
    found = read_identity(row);
    epoch_ = row.integer();
    head_ = {row.integer(), row.text()};
  }
  // A process that died between a write and its sync leaves a commit that can be read, and could still be
  // lost.
  opened->sync_log();
  database_ = std::move(opened);
  needs_reopening_ = false;
  return found;
}

void Tables::reopen(std::optional<std::int64_t> epoch) {
  if (open({}).id == identity_.id) return write_under(epoch.value_or(epoch_));
  database_.reset();
  throw StoreError(StoreFault::unavailable, "its file was removed or replaced while it was in use");
}

void Tables::close() {
  database_.reset();
  needs_reopening_ = false;
}

Database& Tables::database() {
  if (needs_reopening_) reopen({});
  if (!database_) throw StoreError(StoreFault::unavailable, "it could not be opened again");
  return *database_;
}

HashIndex& Tables::index() {
  // First, as it may open the file afresh, which drops the index.
  Database& opened = database();
  if (!index_) {
    HashIndex loaded;
    loaded.load(opened);
    index_ = std::move(loaded);
  }
  return *index_;
}

void put(Database& database, HashIndex& index, const state::Writes& writes) {
  for (const state::EntryRow& row : writes.entries) {
    database.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row.sequence,
                 name_of(row.about.kind), row.about.key, row.at.time_since_epoch().count(), row.caller,
                 row.action, Blob{row.subject}, Blob{row.facts}, row.trace, Blob{row.hash},
                 Blob{row.chain_hash}, Blob{row.rest});
  }
  for (const state::Place place : writes.erased) {
    database.run("DELETE FROM texts WHERE place = ?", place);
    database.run("DELETE FROM memos WHERE handoff = ?", place);
  }
  for (const auto& [where, body] : writes.texts)
    database.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", where.first, where.second, *body);
  for (const state::MemoRow& row : writes.memos) {
    database.run("INSERT INTO memos VALUES (?, ?, ?, ?, ?, ?)", row.number, Blob{row.request_key},
                 Blob{row.request_hash}, row.handoff, row.status, Blob{row.reply});
  }
  for (const auto& [place, body] : writes.records)
    database.run("INSERT OR REPLACE INTO records VALUES (?, ?)", place, Blob{body});
  index.write(database, writes);
}

std::optional<std::string> Tables::write(const state::Writes& writes) {
  Database& db = database();
  bool committing = false;
  try {
    end_reading();
    db.run("BEGIN IMMEDIATE");
    if (db.run("UPDATE store SET commits = commits + 1, journal_sequence = ?, journal_hash = ? WHERE "
               "epoch = ? AND journal_sequence = ?",
               writes.head.sequence, writes.head.chain_hash, epoch_, head_.sequence) != 1) {
      db.run("ROLLBACK");
      throw StoreError(StoreFault::unavailable, "another writer has taken it over");
    }
    put(db, index(), writes);
    committing = true;
    db.run("COMMIT");
  } catch (const Error& error) {
    if (!writes.added.empty()) index_.reset();
    if (committing && !error.is_failed_write()) throw;
    if (db.in_transaction()) db.run("ROLLBACK");
    return error.what();
  }
  head_ = writes.head;
  return std::nullopt;
}

// Otherwise each statement takes and drops a lock on the file.
void Tables::read_together(const std::function<void(bool)>& reads) {
  end_reading();
  database().run("BEGIN");
  std::int64_t version = 0;
  try {
    version = database().integer("PRAGMA data_version");
  } catch (const Error&) {
    // The reads meet the same trouble, and each says so for itself.
    version = -1;
  }
  reads(std::exchange(data_version_, version) != version);
  end_reading();
}

std::vector<state::RecordRow> Tables::records(std::span<const state::Place> places) {
  std::vector<state::RecordRow> found;
  for (const state::Place place : places) {
    if (Rows row = database().query("SELECT place, body FROM records WHERE place = ?", place); row.next())
      found.push_back(read_record(row));
  }
  return found;
}

std::vector<std::vector<std::int64_t>> Tables::keys(std::span<const state::Probe> probes) {
  std::vector<std::vector<std::int64_t>> found;
  for (const state::Probe& probe : probes) found.push_back(index().keys(database(), probe));
  return found;
}

std::map<std::string, std::string> Tables::texts(state::Place place, std::string_view first,
                                                 std::string_view last) {
  return read_parts(database().query(select_texts, place, first, last));
}

std::vector<state::MemoRow> Tables::memos(std::int64_t after, std::int64_t limit) {
  return collect(database().query(select_memos, after, limit), read_memo);
}

std::vector<state::EntryRow> Tables::journal(std::optional<SubjectKey> about, std::int64_t after,
                                             std::int64_t limit) {
  const std::string sql =
      fmt::format("SELECT {} FROM journal WHERE {} sequence > ? ORDER BY sequence LIMIT ?", entry_columns,
                  about ? "kind = ? AND subject_key = ? AND" : "");
  return collect(about ? database().query(sql, name_of(about->kind), about->key, after, limit)
                       : database().query(sql, after, limit),
                 read_entry);
}

std::vector<std::string> Tables::faults() {
  return faults_in_file(database());
}

void Tables::end_reading() {
  if (database_ && database_->in_transaction()) database_->run("ROLLBACK");
}

// Zeroing what is deleted would not do: SQLite leaves copies of a row behind when it moves one between pages.
state::Compaction Tables::compact() {
  end_reading();
  try {
    // Or each try would add a copy of the store to a log that cannot be emptied.
    if (!database().empty_log()) return state::Compaction::blocked;
    // The copy is as large as the store, so on a real disk it goes to a file.
    if (vfs_.empty()) database().execute("PRAGMA temp_store = FILE");
    database().execute("VACUUM; PRAGMA temp_store = MEMORY");
    return database().empty_log() ? state::Compaction::done : state::Compaction::blocked;
  } catch (const Error&) {
    database_.reset();
    needs_reopening_ = true;
    throw;
  }
}

}  // namespace bailiff::sqlite
