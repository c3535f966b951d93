#pragma once

#include "messages/handoff.hpp"

namespace bailiff {

/// One change, in ids and hashes: never users' text.
///
/// Each entry is in two chains. `hash` links it to the one before about the same subject, so that one
/// handoff's history can be verified alone; `chain_hash` links it to the one before in the whole journal.
struct JournalEntry {
  /// This and `chain_hash` are given by the store.
  std::int64_t sequence = 0;
  WallTime at;
  std::string caller;
  std::string action;
  /// The id of what changed.
  std::string subject;
  json::Object facts;
  json::Object trace;
  Hash hash;
  Hash chain_hash;
  /// Given by the store, and shown to nobody: what else it changed, beside what its facts say.
  std::string rest;
};

/// The last entry of the journal.
struct JournalHead {
  std::int64_t sequence = 0;
  Hash chain_hash;

  bool operator==(const JournalHead&) const = default;
};
BOOST_DESCRIBE_STRUCT(JournalHead, (), (sequence, chain_hash))

/// `previous` is empty for a subject's first entry.
[[nodiscard]] Hash entry_hash(const Hash& previous, const JournalEntry& entry);

/// The head once an entry with this hash is appended.
[[nodiscard]] JournalHead extended(const JournalHead& head, const Hash& hash);

}  // namespace bailiff
