#include "state/apply.hpp"

#include "rules/evidence/replay.hpp"

namespace bailiff::state {
namespace {

void apply_facts(Record& record, const JournalEntry& entry) {
  std::visit(
      [&]<class Kind>(Kind& some) {
        if constexpr (std::same_as<Kind, Handoff>) {
          rules::Replay(some).add(entry);
        } else if constexpr (requires { some.revision; }) {
          ++some.revision;
          some.id = entry.subject;
          some.journal_head = entry.hash;
        }
      },
      record);
}

Amount held_by(const Attempt& attempt) {
  return attempt.status == AttemptStatus::active ? attempt.cost.value().reserved : Amount();
}

}  // namespace

void apply(Record& record, const JournalEntry& entry) {
  apply_facts(record, entry);
  apply_patch(record, entry.rest);
}

std::string rest_between(Record& before, const JournalEntry& entry, const Record& after) {
  apply_facts(before, entry);
  return patch_between(before, after);
}

bool follows_from(const Record& record, const std::vector<JournalEntry>& entries) {
  if (entries.empty() || entries.front().rest.empty()) return true;
  Record made = blank_at(place_of(record));
  for (const JournalEntry& entry : entries) apply(made, entry);
  // The store gives these numbers as it goes, and checks them with its index.
  std::visit(
      [&]<class Kind>(Kind& some) {
        if constexpr (requires { some.filing; }) {
          const Filing& filing = std::get<Kind>(record).filing;
          some.filing.event = filing.event;
          some.filing.effects = filing.effects;
          some.filing.deliveries = filing.deliveries;
        }
      },
      made);
  return patch_between(made, record).empty();
}

std::vector<Debit> debits_between(const Handoff* before, const Handoff& after) {
  std::vector<Debit> debits;
  const std::size_t known = before != nullptr ? before->attempts.size() : 0;
  // Only the last attempt can have been active, and a cost changes only while its attempt is.
  for (std::size_t i = known > 0 ? known - 1 : 0; i < after.attempts.size(); ++i) {
    const Attempt& attempt = after.attempts[i];
    if (!attempt.cost) continue;
    Debit debit{&*attempt.cost, attempt.cost->charged(), held_by(attempt), i >= known};
    if (i < known && before->attempts[i].cost) {
      debit.charged = debit.charged - before->attempts[i].cost->charged();
      debit.held = debit.held - held_by(before->attempts[i]);
    }
    if (debit.is_claim || debit.charged != Amount() || debit.held != Amount()) debits.push_back(debit);
  }
  return debits;
}

}  // namespace bailiff::state
