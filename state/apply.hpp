#pragma once

#include "state/record.hpp"

// A change is its journal entry. A record is what its entries make of a blank one.
namespace bailiff::state {

/// Takes a record to its next revision. It throws if the entry is damaged.
void apply(Record& record, const JournalEntry& entry);

/// The `rest` with which `entry` takes `before` to `after`. It applies the entry's facts to `before`.
[[nodiscard]] std::string rest_between(Record& before, const JournalEntry& entry, const Record& after);

/// Whether a record is what all its entries, in order, make. That cannot be told of one that began in format
/// 1, whose entries have only facts, so it passes.
[[nodiscard]] bool follows_from(const Record& record, const std::vector<JournalEntry>& entries);

/// What one step of a handoff adds to the accounts of an attempt.
struct Debit {
  const Cost* cost = nullptr;
  Amount charged;
  Amount held;
  /// It begins the attempt.
  bool is_claim = false;
};

/// `before` is null for the first step.
[[nodiscard]] std::vector<Debit> debits_between(const Handoff* before, const Handoff& after);

}  // namespace bailiff::state
