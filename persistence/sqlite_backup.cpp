#include "persistence/sqlite_backup.hpp"

#include <fmt/core.h>

#include "persistence/sqlite_format.hpp"

namespace bailiff::sqlite {
namespace {

// It copies rows and not pages, so nothing that was deleted comes along.
void copy_marked(const std::string& from, const std::string& to, std::int64_t mark) {
  Database source(from, "", Database::Use::read);
  if (format_of(source, migrations()) == 0) throw StoreError(StoreFault::damaged, "it is empty");
  source.run("VACUUM INTO ?", to);
  Database(to, "").execute(fmt::format("PRAGMA application_id = {}", mark));
}

/// Damage in one table must not hide what another knows.
bool survives(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const StoreError&) {
    return false;
  }
}

bool add_withdrawn(Database& later, const std::string& store_id, Withdrawn& withdrawn) {
  const bool has_tokens = survives([&] {
    for (Rows row = later.query("SELECT secret_hash FROM tokens WHERE revoked_at NOT NULL"); row.next();)
      withdrawn.tokens.insert(row.text());
  });
  if (!later.query("SELECT 1 FROM store WHERE id = ?", store_id).next()) return false;
  const bool has_handoffs = survives([&] {
    for (Rows row = later.query("SELECT id, created_at FROM handoffs WHERE pruned NOT NULL"); row.next();)
      withdrawn.handoffs.try_emplace({row.text(), row.time()});
    for (Rows row = later.query(
             "SELECT id, created_at, facts FROM journal NOT INDEXED CROSS JOIN handoffs ON key = subject_key "
             "WHERE kind = 'handoff' AND action = 'pruned'");
         row.next();) {
      JournalEntry& erasure = withdrawn.handoffs[{row.text(), row.time()}];
      erasure.facts = json::members(row.document());
    }
  });
  const bool has_events = survives([&] {
    for (Rows row = later.query("SELECT id, created_at FROM events WHERE pruned_at NOT NULL"); row.next();)
      withdrawn.events.insert({row.text(), row.time()});
  });
  withdrawn.checkpoints.clear();
  const bool has_checkpoints = survives([&] {
    for (Rows row = later.query("SELECT id, body FROM sessions JOIN checkpoints ON key = session");
         row.next();)
      withdrawn.checkpoints.insert({row.text(), row.text()});
  });
  return has_tokens && has_handoffs && has_events && has_checkpoints;
}

}  // namespace

bool add_withdrawn(const std::string& file, const std::string& store_id, Withdrawn& withdrawn) {
  bool is_whole = false;
  survives([&] {
    Database later(file, "", Database::Use::read);
    is_whole = add_withdrawn(later, store_id, withdrawn);
  });
  return is_whole;
}

bool may_have_text_of(const std::string& file, const std::string& resource_id) {
  bool has_text = true;
  survives([&] {
    Database older(file, "", Database::Use::read);
    // Its checkpoints and other events may hold copies of a text that it has erased.
    constexpr const char* texts = R"sql(
      SELECT 1 FROM handoffs WHERE resource_id = ?1
        AND (pruned IS NULL OR EXISTS (SELECT 1 FROM checkpoints UNION ALL SELECT 1 FROM payloads))
      UNION ALL SELECT 1 FROM events WHERE resource_id = ?1 AND handoff IS NULL AND pruned_at IS NULL)sql";
    has_text = older.query(texts, resource_id).next();
  });
  return has_text;
}

Backup write_backup(const std::string& store, const std::string& to) {
  copy_marked(store, to, backup_mark);
  Database copy(to, "", Database::Use::read);
  Rows row = copy.query("SELECT id, (SELECT max(key) FROM handoffs), journal_sequence FROM store");
  if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
  return {row.text(), row.integer(), row.integer()};
}

void unpack_backup(const std::string& backup, const std::string& to, Random& random) {
  copy_marked(backup, to, store_mark);
  Database copy(to, "");
  migrate(copy, migrations(), {});
  renew_identity(copy, random);
}

void renew_identity(Database& database, Random& random) {
  const auto before =
      first(database.query("SELECT id, incarnation, secret, last_restored FROM store"), read_identity);
  if (!before) throw StoreError(StoreFault::damaged, "it has lost its identity");
  const StoreIdentity next =
      next_incarnation(*before, database.integer("SELECT max(key) FROM handoffs"), random);
  database.run("UPDATE store SET incarnation = ?, secret = ?, last_restored = ?", next.incarnation,
               next.secret, next.last_restored);
}

}  // namespace bailiff::sqlite
