#pragma once

#include "messages/item.hpp"

namespace bailiff {

/// An entry of a ledger that has been validated, as a handoff that no store has.
struct Recorded {
  /// Its gate is that of the entry, with nothing after a `#`.
  Dossier verdict;
  std::vector<Dossier> votes;
  Hash identity;
  /// For an appeal, the identity of the verdict that it is against.
  Hash appeal_of;
};

/// A handoff that has been checked, frozen and fingerprinted, and is ready to store.
struct Submission {
  /// With its one asker.
  Handoff handoff;
  std::shared_ptr<const Texts> texts;
  std::string derived_id;
  std::vector<std::string> forbidden_text;
  /// Those that are true.
  std::vector<std::string> permissions;
  /// If a run of its gate asks it.
  std::optional<ItemTerms> item;
  /// What a ledger has on its question, and may be carried.
  std::vector<Recorded> recorded;

  [[nodiscard]] bool records_its_item() const { return item && !item->aside; }
  [[nodiscard]] bool has_derived_id() const { return handoff.id == derived_id; }
};

}  // namespace bailiff
