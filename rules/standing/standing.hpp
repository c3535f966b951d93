#pragma once

#include "messages/item.hpp"

// Where an item stands at a gate.
namespace bailiff::rules {

struct Reading {
  Standing standing = Standing::unasked;
  /// The handoff or the appeal whose verdict it is; null if there is none.
  const Dossier* decided = nullptr;
  /// What that handoff does not show by itself; mostly empty.
  std::string note;
};

/// `ruling` is in `docket`. A spot check that rejects outranks it.
[[nodiscard]] Reading read_standing(const Dossier& ruling, const Docket& docket);

/// An item's standing, and what is needed to add its findings to it.
struct StandingView {
  json::Object view;
  /// A `{quote, fault}` for each, to be found in the question of `quoted`.
  json::Array quotes;
  HandoffKey quoted = 0;
};

/// `docket` has the item's handoff, unless that is lost.
[[nodiscard]] StandingView standing_view(const Item& item, const Docket& docket);

}  // namespace bailiff::rules
