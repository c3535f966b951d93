#pragma once

#include "rules/occasion.hpp"

// Each run records which question it asked of each item. An item goes where its text goes.
namespace bailiff::rules {

/// The one whose record a submission goes on with; null if it is new.
[[nodiscard]] const Item* item_continued(const Namesakes& namesakes, const Submission& submission);

/// Adds the steps that make the handoff of the reply, which is at `gate`, the one that stands for the
/// submission's item. If that is another question or judge than before, the reply says what `changed`.
void record_item(Decision& decision, const Found& found, const Submission& submission, std::string_view gate,
                 const Occasion& occasion);

[[nodiscard]] Decision note_gone(const Namesakes& namesakes, const Departure& departure,
                                 const Occasion& occasion);

/// What the journal records of an item.
[[nodiscard]] json::Object item_facts(const Item& item);

/// Stands in for the fingerprint of a reject whose text was erased before a migration could even it.
[[nodiscard]] Hash erased_mark(std::string_view gate, std::string_view resource_id);

}  // namespace bailiff::rules
