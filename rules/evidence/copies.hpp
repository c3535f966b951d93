#pragma once

#include <set>

#include "messages/change.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

/// Knows a handoff's text when it meets it in a checkpoint or an event, however that wraps or escapes it.
class Copies {
 public:
  /// Looks for its input and its output; or if those are erased, for a string that is its whole input.
  void look_for(const Dossier& dossier);
  /// Looks for the strings that a `pruned` journal entry recorded as copies.
  void look_for(const JournalEntry& entry);

  [[nodiscard]] bool is_empty() const { return passages_.empty() && short_texts_.empty() && hashes_.empty(); }

  /// Replaces each string or key that is a copy, and returns their hashes.
  std::set<Hash> erase_in(json::Value& document) const;

 private:
  [[nodiscard]] bool is_copy(std::string_view text) const;

  /// The hashes of overlapping stretches of each text, in order.
  std::vector<std::size_t> passages_;
  std::set<std::string> short_texts_;
  std::set<Hash> hashes_;
};

/// Writes a session's checkpoint again without its copies. Empty if it has none.
[[nodiscard]] Transaction without_copies(const Session& session, std::string_view state, const Copies& copies,
                                         const Occasion& occasion);

}  // namespace bailiff::rules
