#pragma once

#include "persistence/store.hpp"

namespace bailiff {

/// The server that took the seat.
struct Occupant {
  std::string name;
  /// Random, so that it tells one run of that server from another.
  std::string process;
  /// Where other servers reach it; empty if they cannot.
  std::string address;
  /// How long it goes on serving after each confirmation.
  Millis tenure{};

  bool operator==(const Occupant&) const = default;
};

struct SeatState {
  std::int64_t epoch = 0;
  /// It only grows. While it does, the occupant is alive.
  std::int64_t confirmations = 0;
  /// None if the seat was never taken, or was left in good order.
  std::optional<Occupant> occupant;

  bool operator==(const SeatState&) const = default;
};

/// The record, in a shared store, of which server is active. One thread uses it at a time, on a connection of
/// its own, so that no commit holds it up.
///
/// Each function returns, or throws StoreError, within a few seconds. A change that throws may have been made,
/// or may yet be. What returns is as durable as a commit.
class Seat {
 public:
  virtual ~Seat() = default;

  virtual SeatState look() = 0;

  /// Raises the epoch by one, unless the seat is no longer as it was `seen`. Once this is true, no commit under
  /// an earlier epoch can land. A lock that a frozen server holds does not stop it.
  virtual bool take(const SeatState& seen, const Occupant& occupant) = 0;

  /// False if the epoch has passed.
  virtual bool confirm(std::int64_t epoch) = 0;

  /// Lets the next server take it at once. It does nothing if the epoch has passed.
  virtual void leave(std::int64_t epoch) = 0;
};

}  // namespace bailiff
