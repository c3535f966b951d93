#pragma once

#include "messages/journal.hpp"

namespace bailiff::rules {

/// Takes a handoff through its journal entries, as far as their facts tell. The store, the audit and the
/// check of a bundle all use it. A stored entry's `rest` is what this leaves out, so it is part of the
/// store's format.
class Replay {
 public:
  explicit Replay(Handoff& handoff) : handoff_(handoff) {}

  void add(const JournalEntry& entry);

  /// Null unless an entry that was added has named it.
  [[nodiscard]] Receipt* receipt(const std::string& id);

 private:
  void add_to_attempt(const JournalEntry& entry, std::string_view id);
  void add_to_receipt(const JournalEntry& entry, const std::string& id);

  Handoff& handoff_;
  /// A bundle may come from anyone, so nothing here searches a list.
  std::map<std::string, std::size_t> receipt_places_;
};

/// Null unless the handoff has that attempt.
[[nodiscard]] Attempt* attempt_named(Handoff& handoff, std::string_view id);

[[nodiscard]] std::vector<Asker> askers_added_by(const JournalEntry& entry);

}  // namespace bailiff::rules
