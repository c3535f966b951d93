#pragma once

#include "messages/seat.hpp"
#include "state/store_error.hpp"

namespace bailiff {

/// The record, in a shared store, of which server is active. One thread uses it at a time, on a connection of
/// its own, so that no commit holds it up.
///
/// Each function returns, or throws StoreError, within a few seconds. A change that throws may have been
/// made, or may yet be. What returns is as durable as a commit.
class Seat {
 public:
  virtual ~Seat() = default;

  virtual SeatState look() = 0;

  /// Raises the epoch by one, unless the seat is no longer as it was `seen`. Once this is true, no commit
  /// under an earlier epoch can land. A lock that a frozen server holds does not stop it.
  virtual bool take(const SeatState& seen, const Occupant& occupant) = 0;

  /// False if the epoch has passed.
  virtual bool confirm(std::int64_t epoch) = 0;

  /// Lets the next server take it at once. It does nothing if the epoch has passed.
  virtual void leave(std::int64_t epoch) = 0;
};

}  // namespace bailiff
