#pragma once

#include "rules/attempts/lifecycle.hpp"

namespace bailiff::rules {

/// What a receipt is for: a handoff's result, or an event from outside.
/// An event that announces a result is that result, so the two share one receipt.
class Source {
 public:
  /// `found` has a handoff or an event, and outlives this.
  explicit Source(const Found& found) : found_(found) {}

  [[nodiscard]] const Receipt* receipt_of(std::string_view consumer) const;
  [[nodiscard]] const std::vector<Receipt>& receipts() const;
  [[nodiscard]] bool is_owed_to(std::string_view consumer) const;
  [[nodiscard]] bool is_pruned() const;
  [[nodiscard]] std::optional<Problem> check_reach(const Caller& caller) const;

  /// Recomputes its hashes from what is stored, which takes time in proportion to its size.
  [[nodiscard]] std::optional<Problem> check_intact() const;

  /// Its id comes from the store's identity, the source and the consumer, so a restore cannot change it.
  [[nodiscard]] Receipt new_receipt(const std::string& consumer, const StoreIdentity& store,
                                    WallTime now) const;

  /// Adds the receipt, or replaces that of its consumer.
  [[nodiscard]] Transaction put(Receipt receipt, std::string action, const Occasion& occasion) const;

  /// What its consumer is told.
  [[nodiscard]] Reply reply_with(const Receipt& receipt) const;

 private:
  const Found& found_;
};

/// Writes the one receipt of this consumer, with its checkpoint, or answers `already_consumed` if it has one.
/// Either way the source is first checked to be intact. One that is pruned takes no new consumer.
[[nodiscard]] Expected<Decision> consume(const Found& found, const Consumption& terms, const Caller& caller,
                                         const StoreIdentity& store, WallTime now);

/// The same after a restore too, so that it can serve as the idempotency key of an effect.
[[nodiscard]] std::string receipt_id(const StoreIdentity& store, SubjectKind kind,
                                     const std::string& source_id, const std::string& consumer);

/// What the journal records of a receipt, beside its id.
[[nodiscard]] json::Object receipt_facts(const Receipt& receipt);

[[nodiscard]] Problem reserved_consumer();

[[nodiscard]] Hash seal_of(const Handoff& handoff, const Result& result);

/// Whether the stored question still has its fingerprint.
[[nodiscard]] bool question_is_intact(const Dossier& dossier);

/// Whether the stored output still has its hash, and gives the stored verdict; and a tally's votes have
/// theirs. True if there is no result. Of a pruned one, only the seal is left to check.
[[nodiscard]] bool result_is_intact(const Dossier& dossier);

}  // namespace bailiff::rules
