#pragma once

#include "rules/occasion.hpp"

// Erasing users' text for good. Ids, hashes, verdicts and receipts stay, so that a question is still asked
// once, and a result still applied once.
namespace bailiff::rules {

/// `needed`: it is among those meant, but its text is still to be answered, consumed or delivered.
enum class Fate { not_meant, needed, erased };

/// A panel has its kin, and shares one fate with its seats. A resource's handoff must be settled first.
[[nodiscard]] Fate fate_of(const Handoff& handoff, const PruneTerms& terms);
[[nodiscard]] Fate fate_of(const Event& event, const PruneTerms& terms);

/// Its effects that are owed, or not yet confirmed.
[[nodiscard]] std::int64_t open_effects_of(const std::vector<std::string>& owed,
                                           const std::vector<Receipt>& receipts);

/// Erases the texts of a handoff and its seats, or the payload of an event. `found` has the question.
/// If a handoff is being forgotten, `copies` has the hashes of the strings elsewhere that hold its text.
[[nodiscard]] Transaction prune(const Found& found, const Occasion& occasion,
                                const std::optional<std::set<Hash>>& copies = {});

/// Mends the remembered reply to a consume, if the event has lost its payload since. Whoever is told
/// `consumed` acts on that. A handoff's remembered replies are erased with its texts.
void allow_for_pruning(Reply& remembered, const Event& event);

/// The hash by which one input is known, whichever gates it went to. The question is loaded, or pruned.
[[nodiscard]] Hash input_hash_of(const Dossier& dossier);

/// What the journal records of a pruned handoff, as its question can no longer show it.
[[nodiscard]] json::Object pruning_facts(const Handoff& handoff);

/// Erases the texts of this handoff alone.
[[nodiscard]] Change without_texts(Handoff handoff, const Hash& input_hash, const Occasion& occasion,
                                   const std::optional<std::set<Hash>>& copies = {});

}  // namespace bailiff::rules
