#include "persistence/restoration.hpp"

#include <algorithm>
#include <deque>

#include "persistence/rows.hpp"
#include "rules/effects.hpp"
#include "rules/lease.hpp"
#include "rules/panel.hpp"

namespace bailiff {
namespace {

constexpr std::size_t changes_in_a_commit = 256;
constexpr std::int64_t all = INT64_MAX;

/// Commits what `decide` makes of each subject, and returns how many it changed. One that is refused, as the
/// second seat of a panel in a batch is, is decided again. A damaged one is left for the audit to report.
std::int64_t commit_each(Store& store, std::deque<SubjectKey> subjects,
                         const std::function<Transaction(const Found&)>& decide) {
  std::int64_t changed = 0;
  while (!subjects.empty()) {
    std::vector<Transaction> batch;
    std::vector<SubjectKey> taken;
    for (; !subjects.empty() && batch.size() < changes_in_a_commit; subjects.pop_front()) {
      try {
        Transaction transaction = decide(store.look_up({.source = subjects.front()}));
        if (transaction.is_empty()) continue;
        batch.push_back(std::move(transaction));
        taken.push_back(subjects.front());
      } catch (const StoreError& error) {
        if (error.fault() != StoreFault::damaged) throw;
      }
    }
    const std::vector<CommitStatus> statuses = store.commit(batch);
    const auto committed = std::ranges::count(statuses, CommitStatus::committed);
    if (committed == 0 && !batch.empty())
      throw StoreError(StoreFault::unavailable, "it cannot be written. Free some space on its disk");
    changed += committed;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (statuses[i] != CommitStatus::committed) subjects.push_back(taken[i]);
    }
  }
  return changed;
}

std::int64_t release_attempts(Store& store, const std::vector<Consumer>& consumers, WallTime now) {
  std::deque<SubjectKey> leased;
  for (const HandoffKey key : store.gather(&Store::list, {.state = State::leased, .limit = all}))
    leased.push_back({SubjectKind::handoff, key});
  return commit_each(store, std::move(leased), [&](const Found& found) -> Transaction {
    const Dossier& dossier = found.dossier.value();
    if (dossier.handoff.active_attempt() == nullptr) return {};
    Change change = rules::end_attempt(dossier.handoff, rules::ending_for(rules::Loss::restore), {now});
    return rules::with_consequences(dossier, std::move(change), {store.identity(), consumers}, {now});
  });
}

std::int64_t hold_effects(Store& store, const std::string& consumer, WallTime now) {
  std::deque<SubjectKey> owed;
  for (const Delivery& delivery : store.deliveries(consumer, 0, all)) owed.push_back(delivery.source);
  return commit_each(store, std::move(owed), [&](const Found& found) {
    return rules::hold_in_doubt(found, consumer, rules::called_since_backup, store.identity(), now);
  });
}

}  // namespace

StoreIdentity next_incarnation(const StoreIdentity& before, HandoffKey last_handoff, Random& random) {
  StoreIdentity next = before;
  while (next.incarnation == before.incarnation) next = new_identity(random);
  next.id = before.id;
  next.last_restored = last_handoff;
  return next;
}

Restoration resume_from_backup(Store& store, const std::vector<Consumer>& consumers, WallTime now) {
  Restoration done;
  for (const JournalRow& last : store.journal(store.journal_head().sequence - 1, 1))
    done.goes_back_to = last.entry.at;
  done.attempts_released = release_attempts(store, consumers, now);
  for (const std::string& name : store.owed_consumers()) {
    const auto known = std::ranges::find(consumers, name, &Consumer::name);
    if (known == consumers.end() || !known->idempotent)
      done.effects_put_in_doubt += hold_effects(store, name, now);
  }
  for (const State state : {State::queued, State::failed, State::cancelled})
    done.without_result += store.count(state);
  for (const Token& token : store.tokens(0, all)) {
    if (!token.revoked_at) done.tokens.push_back(token.id);
  }
  return done;
}

}  // namespace bailiff
