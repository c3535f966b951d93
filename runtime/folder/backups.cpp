#include "runtime/folder/backups.hpp"

#include <algorithm>
#include <thread>

#include <sys/file.h>

#include "persistence/postgres/helm.hpp"
#include "persistence/postgres/tables.hpp"
#include "persistence/sqlite/repair.hpp"
#include "persistence/sqlite/tables.hpp"
#include "persistence/store_audit.hpp"
#include "platform/files.hpp"
#include "platform/text.hpp"
#include "runtime/folder/store_endings.hpp"

namespace bailiff {
namespace {

namespace fs = std::filesystem;

// SQLite would delete the log beside an empty file, so it is shown none.
using files::has_content;

constexpr std::string_view set_aside_prefix = "replaced-";

fs::path with_ending(fs::path file, std::string_view ending) {
  return file += ending;
}

void remove_database(const fs::path& file) {
  std::error_code absent;
  remove(file, absent);
  for (const char* ending : companion_endings) remove(with_ending(file, ending), absent);
}

fs::path draft_for(const DataFolder& folder, const fs::path& backup) {
  fs::path draft = with_ending(DataFolder::store_file(folder.path()), restoring_ending);
  if (std::error_code absent; equivalent(draft, backup, absent))
    throw StoreError(StoreFault::damaged,
                     "it is what an interrupted restore has left. Name the backup itself");
  return draft;
}

json::Value audit_of(Store& store, const Losses& losses = {}) {
  StoreAudit audit;
  while (!audit.is_over()) audit.step(store);
  // Some leave no trace in what is left.
  for (const std::string& loss : losses) audit.note(loss);
  return audit.report();
}

Restored resume_and_audit(Store& store, Losses losses, const std::vector<Consumer>& consumers,
                          const Withdrawn& withdrawn = {}) {
  store.salvage(losses);
  Restoration restoration = resume_from_backup(store, consumers, SystemClock().now().wall, withdrawn);
  store.file();
  if (restoration.texts_erased > 0 || !restoration.sessions_cleaned.empty()) store.compact();
  return {std::move(restoration), audit_of(store, losses)};
}

fs::path file_of(const fs::path& unused_store) {
  return is_directory(unused_store) ? unused_store / DataFolder::store_file({}).filename() : unused_store;
}

/// A store that an earlier restore set aside may know of more than the present one, which comes last.
Withdrawn withdrawn_in(const fs::path& folder, const std::string& store_id) {
  Withdrawn withdrawn;
  for (const fs::path& unused : unused_stores_in(folder)) {
    if (is_directory(unused) && has_content(file_of(unused)))
      sqlite::add_withdrawn(absolute(file_of(unused)), store_id, withdrawn);
  }
  const fs::path store = DataFolder::store_file(folder);
  withdrawn.is_whole = has_content(store) && sqlite::add_withdrawn(store, store_id, withdrawn);
  return withdrawn;
}

/// The name stays taken throughout, or a crash would leave a folder in which the next command starts afresh.
fs::path set_aside(const fs::path& store, const fs::path& folder) {
  try {
    if (has_content(store)) (void)sqlite::Database(store, "").empty_log();
  } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): a damaged one goes as it is, with its log.
  }
  const fs::path aside = folder / (std::string(set_aside_prefix) +
                                   text::replaced(to_rfc3339(SystemClock().now().wall), ":", ""));
  create_directory(aside);
  std::error_code cannot_link;
  create_hard_link(store, aside / store.filename(), cannot_link);
  if (cannot_link) copy_file(store, aside / store.filename());
  for (const char* ending : companion_endings) {
    if (const fs::path companion = with_ending(store, ending); exists(companion))
      rename(companion, aside / companion.filename());
  }
  files::sync_folder(aside);
  files::sync_folder(folder);
  return aside;
}

}  // namespace

sqlite::Backup back_up(const fs::path& folder, const fs::path& file) {
  const fs::path draft = absolute(with_ending(file, ".partial"));
  // One that an interrupted backup has left is written over.
  const Descriptor held = files::open_draft(draft);
  if (!held)
    throw StoreError(
        StoreFault::unavailable,
        draft.string() + " is a link, and the draft needs that name. Remove it, or name another file");
  if (flock(held.get(), LOCK_EX | LOCK_NB) != 0)
    throw StoreError(StoreFault::unavailable, "another backup is being written to that file");
  try {
    resize_file(draft, 0);
    permissions(draft, fs::perms::owner_read | fs::perms::owner_write);
    sqlite::Backup backup = sqlite::write_backup(DataFolder::store_file(folder), draft);
    files::publish_new(draft, file);
    return backup;
  } catch (...) {
    remove_database(draft);
    throw;
  }
}

std::vector<fs::path> unused_stores_in(const fs::path& folder) {
  const fs::path store = DataFolder::store_file(folder).filename();
  std::vector<fs::path> found;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with(set_aside_prefix) || name == with_ending(store, restoring_ending) ||
        (name == store && DataFolder::store_elsewhere(folder)))
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

bool may_have_text_of(const fs::path& unused_store, const std::string& resource_id) {
  const fs::path file = absolute(file_of(unused_store));
  return has_content(file) ? sqlite::may_have_text_of(file, resource_id)
                           : has_content(with_ending(file, "-wal"));
}

RestoredCopy::Draft::Draft(fs::path given) : file(std::move(given)) {
  remove_database(file);
  files::open_private(file);
}

RestoredCopy::Draft::~Draft() {
  remove_database(file);
}

RestoredCopy::RestoredCopy(const DataFolder& folder, const fs::path& backup,
                           const std::vector<Consumer>& consumers)
    : folder_(folder), draft_(draft_for(folder, backup)) {
  SystemRandom random;
  Losses losses;
  sqlite::unpack_backup(absolute(backup), draft_.file, random, losses);
  {
    Store store(std::make_unique<sqlite::Tables>(draft_.file, random));
    outcome_ = resume_and_audit(store, std::move(losses), consumers,
                                withdrawn_in(folder.path(), store.identity().id));
  }
  check_finished();
}

RestoredCopy::RestoredCopy(const DataFolder& folder) : folder_(folder), draft_(draft_for(folder, {})) {
  SystemRandom random;
  sqlite::copy_with_new_indexes(folder.prepare_store_file(), draft_.file, random);
  {
    Store store(std::make_unique<sqlite::Tables>(draft_.file, random));
    outcome_.audit = audit_of(store);
  }
  check_finished();
}

void RestoredCopy::check_finished() const {
  // Closing it has moved its log into it, unless the disk is full.
  if (exists(with_ending(draft_.file, "-wal")))
    throw StoreError(StoreFault::unavailable, "its copy could not be finished. Free some space on the disk");
}

std::optional<fs::path> RestoredCopy::take_over() {
  const fs::path store = DataFolder::store_file(folder_.path());
  std::optional<fs::path> aside;
  if (exists(store)) {
    aside = set_aside(store, folder_.path());
  } else {
    // A log that has outlived its store would be played into this one.
    remove_database(store);
  }
  files::publish(draft_.file, store);
  folder_.note_that_it_has_a_store();
  return aside;
}

Restored restore_in_place(const std::string& url, const std::vector<Consumer>& consumers) {
  SystemRandom random;
  postgres::Connection connection(url, postgres::patience_for_upkeep);
  if (postgres::format_of(connection) == 0)
    throw StoreError(StoreFault::unavailable, "the database has no store. Load the dump into it first");
  const auto helm = make_postgres_helm(url);
  const auto vacant = watch_until_vacant(*helm);
  // If this process dies, a server waits that long for the helm, which gives the time to run it again.
  if (!vacant || !helm->take(*vacant, {"restore", random.hex(16), "", 10s})) {
    throw StoreError(StoreFault::unavailable,
                     "a server is serving it. Stop every server that uses it, and restore again");
  }
  const std::int64_t epoch = vacant->epoch + 1;
  const std::jthread confirming([&](const std::stop_token& stop) {
    try {
      while (!stop.stop_requested() && helm->confirm(epoch)) std::this_thread::sleep_for(100ms);
      helm->leave(epoch);
    } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): the epoch fences the commits all the same.
    }
  });

  connection.execute("BEGIN");
  Losses losses;
  postgres::migrate(connection, {}, &losses);
  postgres::write_identity(connection, next_incarnation(postgres::read_position(connection).first,
                                                        connection.integer(select_last_handoff), random));
  connection.execute("COMMIT");
  Store store(std::make_unique<postgres::Tables>(url, random));
  store.reopen(epoch);
  return resume_and_audit(store, std::move(losses), consumers);
}

}  // namespace bailiff
