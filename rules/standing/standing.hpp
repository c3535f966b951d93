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

/// Who gave its result, for a person to read.
[[nodiscard]] std::string judge_of(const Handoff& answered);

[[nodiscard]] inline bool is_a_verdict(std::optional<Standing> standing) {
  return standing == Standing::pass || standing == Standing::reject || standing == Standing::flagged;
}

/// Whether a standing, as its view has it, is another verdict than before the last change.
[[nodiscard]] bool is_flipped(const json::Value& view);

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
