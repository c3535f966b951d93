#pragma once

#include "messages/amendments.hpp"

namespace bailiff::rules {

/// Who causes a change, and when.
struct Occasion {
  WallTime at;
  std::string caller{runtime_name};
  /// Any random number.
  std::uint64_t jitter = 0;
};

/// Makes `after` its subject's next revision, with the journal entry that says why.
template <class Subject>
[[nodiscard]] Step<Subject> step_to(Subject after, std::string action, json::Object facts,
                                    const Occasion& occasion, json::Object trace = {}) {
  JournalEntry entry{.at = occasion.at, .caller = occasion.caller, .subject = after.id};
  entry.action = std::move(action);
  entry.facts = std::move(facts);
  entry.trace = std::move(trace);
  entry.hash = entry_hash(after.journal_head, entry);
  after.journal_head = entry.hash;
  ++after.revision;
  return {std::move(after), std::move(entry)};
}

}  // namespace bailiff::rules
