#include "persistence/store_audit.hpp"

#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "persistence/format_1.hpp"
#include "platform/text.hpp"
#include "rules/evidence/audit.hpp"
#include "rules/intake/events.hpp"
#include "rules/intake/intake.hpp"
#include "state/apply.hpp"

namespace bailiff {
namespace {

constexpr std::int64_t subjects_per_step = 16;
constexpr std::int64_t entries_per_step = 500;

/// The rules hold a record against its entries' facts. If it passes, the rest of it is held against the rest
/// of them.
std::vector<std::string> and_replayed(std::vector<std::string> faults, const state::Record& record,
                                      const std::vector<JournalEntry>& entries) {
  if (faults.empty() && !state::follows_from(record, entries))
    faults.emplace_back("it is not what its journal entries make");
  return faults;
}

}  // namespace

void StoreAudit::step(Store& store) {
  const Stage stage = stage_;
  try {
    if (stage == Stage::structure) check_structure(store);
    if (stage == Stage::handoffs) check_handoffs(store);
    if (stage == Stage::events) check_events(store);
    if (stage == Stage::sessions) check_sessions(store);
    if (stage == Stage::tokens) check_tokens(store);
    if (stage == Stage::budgets) check_budgets(store);
    if (stage == Stage::items) check_items(store);
    if (stage == Stage::batches) check_batches(store);
    if (stage == Stage::journal) check_journal(store);
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::damaged || std::exchange(last_obstacle_, error.what()) != error.what())
      note_damage(error, std::nullopt);
    next_stage();
  }
}

void StoreAudit::next_stage() {
  stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
  last_key_ = 0;
}

void StoreAudit::check_structure(Store& store) {
  for (const auto& fault : store.structural_faults()) findings_.note(fault);
  next_stage();
}

void StoreAudit::check_handoffs(Store& store) {
  const auto keys = store.gather(&Store::list, {.after = last_key_, .limit = subjects_per_step});
  if (keys.empty()) next_stage();
  for (const HandoffKey key : keys) {
    last_key_ = key;
    ++findings_.handoffs;
    const auto entries = store.journal_of({SubjectKind::handoff, key});
    try {
      check_handoff(store, store.dossier(key, Parts::all), entries);
    } catch (const StoreError& error) {
      note_damage(error, entries.empty() ? std::nullopt : std::optional(entries.front().subject));
    }
  }
}

void StoreAudit::check_handoff(Store& store, const Dossier& dossier,
                               const std::vector<JournalEntry>& entries) {
  const Handoff& handoff = dossier.handoff;
  findings_.count_result_and_receipts(handoff);
  note_all(SubjectKind::handoff, handoff.id,
           and_replayed(rules::audit_handoff(dossier, entries, store.identity()), handoff, entries));
  if (!handoff.filing.aliases.empty() && !dossier.texts->question.empty() &&
      handoff.filing.aliases != aliases_for(handoff, read_part(dossier.texts->question)))
    findings_.note("its verdict is filed under a question that is not its own", handoff.id);
  if (handoff.semantic && handoff.result && !store.find_event(rules::announce(handoff, {}).id))
    findings_.note("the event that announced its result is gone", handoff.id);
  if (store.find(handoff.id) != handoff.key ||
      (handoff.semantic && store.find(rules::derived_id(handoff)) != handoff.key)) {
    findings_.note("it cannot be found by its id or its question, so it could be asked again", handoff.id);
  }
}

void StoreAudit::check_events(Store& store) {
  const auto keys = store.gather(&Store::list_events, {.after = last_key_, .limit = subjects_per_step});
  if (keys.empty()) next_stage();
  for (const std::int64_t key : keys) {
    last_key_ = key;
    const Event event = store.event(key);
    findings_.receipts += std::ssize(event.receipts);
    if (event.handoff) continue;
    const auto entries = store.journal_of({SubjectKind::event, key});
    note_all(SubjectKind::event, event.id,
             and_replayed(rules::audit_event(event, store.payload(key), entries), event, entries));
  }
}

void StoreAudit::check_sessions(Store& store) {
  const auto sessions = store.sessions(last_key_, subjects_per_step);
  if (sessions.empty()) next_stage();
  for (const Session& session : sessions) {
    last_key_ = session.key;
    const auto entries = store.journal_of({SubjectKind::session, session.key});
    note_all(SubjectKind::session, session.id,
             and_replayed(rules::audit_session(session, store.state_of(session), entries), session, entries));
  }
}

void StoreAudit::check_tokens(Store& store) {
  const auto tokens = store.tokens(last_key_, subjects_per_step);
  if (tokens.empty()) next_stage();
  for (const Token& token : tokens) {
    last_key_ = token.key;
    const auto entries = store.journal_of({SubjectKind::token, token.key});
    note_all(SubjectKind::token, token.id, and_replayed(rules::audit_token(token, entries), token, entries));
  }
}

void StoreAudit::check_budgets(Store& store) {
  const auto accounts = store.accounts(last_key_, subjects_per_step);
  if (accounts.empty()) next_stage();
  for (const Account& account : accounts) {
    last_key_ = account.budget.key;
    note_all(SubjectKind::budget, account.budget.id,
             rules::audit_budget(account.budget, store.journal_of({SubjectKind::budget, last_key_})));
  }
}

void StoreAudit::check_items(Store& store) {
  const auto keys =
      store.gather(&Store::list_items, {.with_gone = true, .after = last_key_, .limit = subjects_per_step});
  if (keys.empty()) next_stage();
  for (const std::int64_t key : keys) {
    last_key_ = key;
    const Item item = store.item(key);
    const auto entries = store.journal_of({SubjectKind::item, key});
    note_all(SubjectKind::item, item.resource_id,
             and_replayed(rules::audit_item(item, entries), item, entries));
  }
}

void StoreAudit::check_batches(Store& store) {
  const auto batches = store.batches(last_key_, subjects_per_step);
  if (batches.empty()) next_stage();
  for (const Batch& batch : batches) {
    last_key_ = batch.key;
    const auto entries = store.journal_of({SubjectKind::batch, batch.key});
    note_all(SubjectKind::batch, batch.id, and_replayed(rules::audit_batch(batch, entries), batch, entries));
  }
}

void StoreAudit::note_all(SubjectKind kind, const std::string& id, const std::vector<std::string>& faults) {
  for (const auto& fault : faults) {
    if (kind == SubjectKind::handoff) {
      findings_.note(fault, id);
    } else {
      findings_.note(fmt::format("{} {}: {}", name_of(kind), text::repaired(id), fault));
    }
  }
}

void StoreAudit::check_journal(Store& store) {
  std::vector<JournalEntry> entries;
  for (JournalRow& row : store.journal(head_.sequence, entries_per_step)) {
    if (!store.has(row.about))
      note_all(row.about.kind, row.entry.subject,
               {fmt::format("it is gone, though journal entry {} is about it", row.entry.sequence)});
    entries.push_back(std::move(row.entry));
  }
  findings_.journal_entries += std::ssize(entries);
  for (const auto& fault : rules::audit_chain(head_, entries)) findings_.note(fault);
  if (std::ssize(entries) == entries_per_step) return;
  if (head_ != store.journal_head())
    findings_.note("the journal does not end with the entry that was last committed");
  next_stage();
}

void StoreAudit::note_damage(const StoreError& error, const std::optional<std::string>& handoff_id) {
  if (error.fault() != StoreFault::damaged) throw StoreError(error);
  findings_.note(error.what(), handoff_id);
}

}  // namespace bailiff
