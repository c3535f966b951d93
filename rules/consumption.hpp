#pragma once

#include "rules/lifecycle.hpp"

namespace bailiff::rules {

/// Writes the one receipt of this consumer, or answers `already_consumed` if it has one.
///
/// Either way the fingerprint and the result hash are first recomputed from what is stored, which takes time
/// in proportion to its size.
[[nodiscard]] Expected<Decision> consume(const Dossier& dossier, const ConsumeTerms& terms,
                                         const StoreIdentity& store, const Occasion& occasion);

/// The same after a restore too, so that it can serve as the idempotency key of an effect.
[[nodiscard]] std::string receipt_id(const StoreIdentity& store, const std::string& handoff_id,
                                     const std::string& consumer);

[[nodiscard]] Hash seal_of(const Handoff& handoff, const Result& result);

/// Whether the stored question still has its fingerprint.
[[nodiscard]] bool question_is_intact(const Dossier& dossier);

/// Whether the stored output still has its hash, and gives the stored verdict. True if there is no result.
[[nodiscard]] bool result_is_intact(const Dossier& dossier);

}  // namespace bailiff::rules
