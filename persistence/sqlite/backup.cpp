#include "persistence/sqlite/backup.hpp"

#include <fmt/core.h>

#include "persistence/sqlite/format.hpp"
#include "rules/authority/authority.hpp"
#include "state/record.hpp"

namespace bailiff::sqlite {
namespace {

// It copies rows and not pages, so nothing that was deleted comes along.
void copy_marked(const std::string& from, const std::string& to, std::int64_t mark) {
  Database source(from, "", Database::Use::read);
  if (format_of(source) == 0) throw StoreError(StoreFault::damaged, "it is empty");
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

/// Those with these actions, in order. The journal reads alike in every format, and this needs no index.
void for_each_entry(Database& database, std::string_view actions,
                    const std::function<void(SubjectKey, JournalEntry)>& visit) {
  const std::string sql = fmt::format(
      "SELECT sequence, kind, subject_key, at, caller, action, subject, facts, trace, hash, chain_hash, '' "
      "FROM journal NOT INDEXED WHERE action IN ({})",
      actions);
  for (Rows row = database.query(sql); row.next();) {
    const state::EntryRow entry = read_entry(row);
    visit(entry.about, state::entry_in(entry));
  }
}

void add_erased_in_journal(Database& later, Withdrawn& withdrawn) {
  std::map<state::Place, JournalEntry> erasures;
  const bool has_all = survives([&] {
    for_each_entry(later, "'pruned'", [&](SubjectKey about, JournalEntry entry) {
      erasures[state::place_of(about)] = std::move(entry);
    });
  });
  if (has_all && erasures.empty()) return;
  for_each_entry(later, "'submitted', 'event_posted'", [&](SubjectKey about, const JournalEntry& first) {
    const auto erasure = erasures.find(state::place_of(about));
    if (erasure == erasures.end()) return;
    if (about.kind == SubjectKind::event) return (void)withdrawn.events.emplace(first.subject, first.at);
    withdrawn.handoffs[{first.subject, first.at}] = erasure->second;
  });
}

/// In case the journal is damaged.
void add_from_records(Database& later, bool is_same_store, Withdrawn& withdrawn) {
  for (Rows row = later.query("SELECT place, body FROM records"); row.next();) {
    const state::Record record = state::record_in(read_record(row));
    if (const auto* token = std::get_if<Token>(&record); token != nullptr && token->revoked_at)
      withdrawn.tokens.insert(json::string_at(rules::token_facts(*token), "seal"));
    if (const auto* handoff = std::get_if<Handoff>(&record);
        is_same_store && handoff != nullptr && handoff->pruned)
      withdrawn.handoffs.try_emplace({handoff->id, handoff->created_at});
    if (const auto* event = std::get_if<Event>(&record);
        is_same_store && event != nullptr && event->pruned_at)
      withdrawn.events.emplace(event->id, event->created_at);
  }
}

void add_checkpoints(Database& later, Withdrawn& withdrawn) {
  std::map<std::int64_t, std::string> sessions;
  for_each_entry(later, "'checkpointed'", [&](SubjectKey about, JournalEntry entry) {
    sessions[about.key] = std::move(entry.subject);
  });
  const bool is_format_1 = format_of(later) == 1;
  for (const auto& [key, id] : sessions) {
    Rows row = is_format_1
                   ? later.query("SELECT body FROM checkpoints WHERE session = ?", key)
                   : later.query("SELECT body FROM texts WHERE place = ?", state::place_of<Session>(key));
    if (row.next()) withdrawn.checkpoints[id] = row.text();
  }
}

bool add_withdrawn(Database& later, const std::string& store_id, Withdrawn& withdrawn) {
  const bool has_tokens = survives([&] {
    for_each_entry(later, "'token_revoked'", [&](SubjectKey /*token*/, const JournalEntry& entry) {
      withdrawn.tokens.insert(json::string_at(entry.facts, "seal"));
    });
  });
  bool is_same_store = false;
  survives([&] { is_same_store = later.query("SELECT 1 FROM store WHERE id = ?", store_id).next(); });
  survives([&] { add_from_records(later, is_same_store, withdrawn); });
  if (!is_same_store) return false;
  const bool has_erased = survives([&] { add_erased_in_journal(later, withdrawn); });
  withdrawn.checkpoints.clear();
  const bool has_checkpoints = survives([&] { add_checkpoints(later, withdrawn); });
  return has_tokens && has_erased && has_checkpoints;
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
    std::set<state::Place> own;
    std::set<state::Place> others;
    bool was_asked = false;
    for_each_entry(older, "'submitted', 'event_posted', 'checkpointed', 'pruned'",
                   [&](SubjectKey about, const JournalEntry& entry) {
                     const state::Place place = state::place_of(about);
                     if (entry.action == "pruned") return (void)(own.erase(place) + others.erase(place));
                     const bool is_own = json::string_at(entry.facts, "resource_id") == resource_id;
                     was_asked = was_asked || (is_own && about.kind == SubjectKind::handoff);
                     if (is_own || about.kind != SubjectKind::handoff) (is_own ? own : others).insert(place);
                   });
    // Its checkpoints and other events may hold copies of a text that it has erased.
    has_text = !own.empty() || (was_asked && !others.empty());
  });
  return has_text;
}

Backup write_backup(const std::string& store, const std::string& to) {
  copy_marked(store, to, backup_mark);
  Database copy(to, "", Database::Use::read);
  Rows row = copy.query(fmt::format("SELECT id, ({}), journal_sequence FROM store", select_last_handoff));
  if (!row.next()) throw StoreError(StoreFault::damaged, "it has lost its identity");
  return {row.text(), row.integer(), row.integer()};
}

void unpack_backup(const std::string& backup, const std::string& to, Random& random, Losses& losses) {
  copy_marked(backup, to, store_mark);
  Database copy(to, "");
  migrate(copy, {}, &losses);
  renew_identity(copy, random);
}

void renew_identity(Database& database, Random& random) {
  const auto before =
      first(database.query("SELECT id, incarnation, secret, last_restored FROM store"), read_identity);
  if (!before) throw StoreError(StoreFault::damaged, "it has lost its identity");
  const StoreIdentity next = next_incarnation(*before, database.integer(select_last_handoff), random);
  database.run("UPDATE store SET incarnation = ?, secret = ?, last_restored = ?", next.incarnation,
               next.secret, next.last_restored);
}

}  // namespace bailiff::sqlite
