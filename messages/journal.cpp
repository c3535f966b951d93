#include "messages/journal.hpp"

#include <fmt/core.h>

#include "json/write.hpp"

namespace bailiff {

Hash entry_hash(const Hash& previous, const JournalEntry& entry) {
  return json::hash_of_array({previous, entry.at.time_since_epoch().count(), entry.caller, entry.action,
                              entry.subject, &entry.facts, &entry.trace});
}

JournalHead extended(const JournalHead& head, const Hash& hash) {
  const std::int64_t sequence = head.sequence + 1;
  return {sequence, hash_of(fmt::format("{} {} {}", head.chain_hash, sequence, hash))};
}

}  // namespace bailiff
