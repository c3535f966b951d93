#pragma once

#include "messages/item.hpp"

namespace bailiff {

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

  [[nodiscard]] bool records_its_item() const { return item && !item->aside; }
  [[nodiscard]] bool has_derived_id() const { return handoff.id == derived_id; }
};

}  // namespace bailiff
