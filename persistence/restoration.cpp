#include "persistence/restoration.hpp"

#include <algorithm>
#include <deque>

#include "messages/codecs.hpp"
#include "persistence/rows.hpp"
#include "rules/attempts/lease.hpp"
#include "rules/authority/authority.hpp"
#include "rules/effects/effects.hpp"
#include "rules/evidence/copies.hpp"
#include "rules/evidence/pruning.hpp"
#include "rules/panels/panel.hpp"

namespace bailiff {
namespace {

constexpr std::size_t changes_in_a_commit = 256;
constexpr std::int64_t no_limit = INT64_MAX;

StoreError unwritable() {
  return {StoreFault::unavailable, "it cannot be written. Free some space on its disk"};
}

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
    if (committed == 0 && !batch.empty()) throw unwritable();
    changed += committed;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (statuses[i] != CommitStatus::committed) subjects.push_back(taken[i]);
    }
  }
  return changed;
}

std::int64_t release_attempts(Store& store, const std::vector<Consumer>& consumers, WallTime now) {
  std::deque<SubjectKey> leased;
  for (const HandoffKey key : store.gather(&Store::list, {.state = State::leased, .limit = no_limit}))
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
  for (const Delivery& delivery : store.deliveries(consumer, 0, no_limit)) owed.push_back(delivery.source);
  return commit_each(store, std::move(owed), [&](const Found& found) {
    return rules::hold_in_doubt(found, consumer, rules::called_since_backup, store.identity(), now);
  });
}

void commit_alone(Store& store, Transaction transaction) {
  if (store.commit({&transaction, 1}).front() != CommitStatus::committed) throw unwritable();
}

std::int64_t revoke_again(Store& store, const Withdrawn& withdrawn, WallTime now) {
  std::int64_t revoked = 0;
  for (const Token& token : store.tokens(0, no_limit)) {
    if (token.revoked_at || !withdrawn.tokens.contains(json::string_at(rules::token_facts(token), "seal")))
      continue;
    commit_alone(store, rules::revoke_token({.token = token}, local_caller(), now)->transaction);
    ++revoked;
  }
  return revoked;
}

std::vector<std::string> erase_copies_again(Store& store, const Withdrawn& withdrawn,
                                            const rules::Copies& copies, WallTime now) {
  std::vector<std::string> cleaned;
  if (copies.is_empty()) return cleaned;
  for (const Session& session : store.sessions(0, no_limit)) {
    // If its owner has kept the copies since, the backup brings nothing back.
    if (const auto later = withdrawn.checkpoints.find(session.id); later != withdrawn.checkpoints.end()) {
      if (json::Value state = read_part(later->second); !copies.erase_in(state).empty()) continue;
    }
    Transaction cleaning = rules::without_copies(session, store.state_of(session), copies, {now});
    if (cleaning.is_empty()) continue;
    commit_alone(store, std::move(cleaning));
    cleaned.push_back(session.id);
  }
  return cleaned;
}

/// Adds what it erases to `done`.
void erase_again(Store& store, const Withdrawn& withdrawn, const std::vector<Consumer>& consumers,
                 WallTime now, Restoration& done) {
  std::deque<SubjectKey> subjects;
  for (const auto& [subject, entry] : withdrawn.handoffs) {
    if (const auto key = store.find(subject.first)) subjects.push_back({SubjectKind::handoff, *key});
  }
  for (const auto& [id, created_at] : withdrawn.events) {
    if (const auto key = store.find_event(id)) subjects.push_back({SubjectKind::event, *key});
  }
  // A seat goes with its panel.
  const auto erasure_of = [&](const Found& found) -> const JournalEntry* {
    if (!found.dossier || found.dossier->handoff.is_seat()) return nullptr;
    const auto erased =
        withdrawn.handoffs.find({found.dossier->handoff.id, found.dossier->handoff.created_at});
    return erased != withdrawn.handoffs.end() ? &erased->second : nullptr;
  };
  rules::Copies copies;
  // One that was open in the backup must not be sent to a judge.
  commit_each(store, subjects, [&](const Found& found) -> Transaction {
    const JournalEntry* erasure = erasure_of(found);
    if (erasure == nullptr) return {};
    const Dossier& dossier = found.dossier.value();
    if (erasure->facts.contains("copies")) {
      copies.look_for(dossier);
      copies.look_for(*erasure);
    }
    if (dossier.handoff.is_settled()) return {};
    // Its text is about to be erased again, so it could never be answered.
    return rules::with_consequences(dossier, rules::cancel(dossier.handoff, {now})->value(),
                                    {store.identity(), consumers}, {now});
  });
  done.texts_erased = commit_each(store, std::move(subjects), [&](const Found& found) -> Transaction {
    if (found.event) {
      const bool is_due =
          !found.event->pruned_at && withdrawn.events.contains({found.event->id, found.event->created_at});
      return is_due ? rules::prune(found, {now}) : Transaction();
    }
    const JournalEntry* erasure = erasure_of(found);
    if (erasure == nullptr || found.dossier.value().handoff.pruned) return {};
    const json::Value* recorded = erasure->facts.if_contains("copies");
    if (recorded == nullptr) return rules::prune(found, {now});
    const auto hashes = json::strings_of(*recorded);
    return rules::prune(found, {now}, std::set(hashes.begin(), hashes.end()));
  });
  done.sessions_cleaned = erase_copies_again(store, withdrawn, copies, now);
}

}  // namespace

StoreIdentity next_incarnation(const StoreIdentity& before, HandoffKey last_handoff, Random& random) {
  StoreIdentity next = before;
  while (next.incarnation == before.incarnation) next = new_identity(random);
  next.id = before.id;
  next.last_restored = last_handoff;
  return next;
}

Restoration resume_from_backup(Store& store, const std::vector<Consumer>& consumers, WallTime now,
                               const Withdrawn& withdrawn) {
  Restoration done{.knows_all_withdrawn = withdrawn.is_whole};
  for (const JournalRow& last : store.journal(store.journal_head().sequence - 1, 1))
    done.goes_back_to = last.entry.at;
  done.attempts_released = release_attempts(store, consumers, now);
  done.tokens_revoked = revoke_again(store, withdrawn, now);
  erase_again(store, withdrawn, consumers, now, done);
  for (const std::string& name : store.owed_consumers()) {
    const auto known = std::ranges::find(consumers, name, &Consumer::name);
    if (known == consumers.end() || !known->idempotent)
      done.effects_put_in_doubt += hold_effects(store, name, now);
  }
  for (const State state : {State::queued, State::failed, State::cancelled})
    done.without_result += store.count(state);
  for (const Token& token : store.tokens(0, no_limit)) {
    if (!token.revoked_at) done.tokens.push_back(token.id);
  }
  return done;
}

}  // namespace bailiff
