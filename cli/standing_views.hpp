#pragma once

#include "cli/output/verdicts.hpp"
#include "runtime/links/client.hpp"

// From an item's standing to the handoffs behind it.
namespace bailiff::cli {

/// An item's handoff, and then that one's appeals.
using Entries = std::vector<RunEntry>;

/// Its handoff has nothing to add.
[[nodiscard]] bool is_clean_pass(const json::Value& standing);

/// It stands by a spot check, which has rejected what its judge did not.
[[nodiscard]] bool is_overruled(const json::Value& standing);

/// Gives each entry its view, and adds one for each appeal that has none.
void read_views(Client& client, std::span<Entries> items, const Leniency& accepts, bool with_questions);

/// The appeal against a view's verdict, unless there is none or it was withdrawn.
[[nodiscard]] const json::Value* appeal_in(const json::Value& view);

/// Gives an item's first entry what its standing says of it.
void take_note(Entries& entries, const json::Value& standing);

/// A standing without what only a preview has.
[[nodiscard]] json::Object shown(json::Value standing);

[[nodiscard]] json::Value unasked(const std::string& resource_id, const std::string& gate,
                                  const Hash& fingerprint);
/// For plain work.
[[nodiscard]] json::Value standing_in(const json::Value& view);

}  // namespace bailiff::cli
