#pragma once

#include "rules/effects/consumption.hpp"

// What becomes of an effect outside the store, once it has a receipt.
namespace bailiff::rules {

/// The caller that held this receipt has carried its effect out.
[[nodiscard]] Expected<Decision> acknowledge(const Found& found, const std::string& receipt_id,
                                             const Caller& caller, WallTime now);

/// A person says whether an effect in doubt took place. If it did not, its consumer is called again,
/// unless there is no text left to send it. What is said of one call settles no other.
[[nodiscard]] Expected<Decision> settle(const Found& found, const Settlement& settlement,
                                        const Caller& caller, WallTime now);

inline constexpr const char* called_since_backup =
    "The store was restored from a backup, and the consumer may have been called since that was taken.";

/// Leaves a configured consumer's effect for a person to settle.
[[nodiscard]] Transaction hold_in_doubt(const Found& found, const std::string& consumer,
                                        const std::string& why, const StoreIdentity& store, WallTime now);

/// What must be committed before a configured consumer is called. The reply is what to send it, and is empty
/// if it must not be called: a call that may not be repeated is in doubt after a crash or a restore, and so
/// is one whose text has been erased.
[[nodiscard]] Expected<Decision> begin_delivery(const Found& found, const Consumer& consumer,
                                                const StoreIdentity& store, WallTime now);

/// Records how that call ended. The reply's `effect` is `pending` if it should be made again.
[[nodiscard]] Decision end_delivery(const Found& found, const Consumer& consumer,
                                    const DeliveryOutcome& outcome, WallTime now);

}  // namespace bailiff::rules
