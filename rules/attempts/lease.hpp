#pragma once

#include "rules/attempts/lifecycle.hpp"

// How long an attempt may run. All of it is on the steady clock, so setting the wall clock changes nothing.
namespace bailiff::rules {

/// The most that a lease gains from an outage. A renewal no longer than this need not be stored, because
/// the grace after a restart would cover it.
inline constexpr Millis max_grace = 60s;

struct Term {
  Millis lease{};
  Instant expires_at;
  /// No heartbeat takes it past this.
  Instant deadline;
  /// It has been given grace, and has shown no sign of life since.
  bool in_grace = false;
};

[[nodiscard]] Term begin_term(Millis lease, Millis attempt_timeout, Instant now);

[[nodiscard]] Term renewed(Term term, Instant now);

/// Whether a renewal must be stored before it is granted.
[[nodiscard]] bool renewal_needs_storing(const Attempt& attempt);

/// The term that is left of an attempt, by the store.
[[nodiscard]] Term as_stored(const Attempt& attempt, Millis attempt_timeout, Now now);

/// The term of an outside worker's attempt after a restart, during which it could not renew.
[[nodiscard]] Term after_restart(const Attempt& attempt, Millis attempt_timeout, Now now);

/// Its time is up, but the store cannot record that, so its worker could not have answered either.
[[nodiscard]] Term during_outage(Term term, Instant now);

/// This process slept or stalled for `stall`, so the worker could not renew.
[[nodiscard]] Term after_stall(Term term, Millis stall, Instant now);

/// How the attempt ends, if its time is up. It is never a verdict.
[[nodiscard]] std::optional<Ending> lapse(const Term& term, Instant now);

/// The same for a person's attempt, whose lease alone sets its end.
[[nodiscard]] Ending unanswered(const Attempt& attempt);

/// Why a running attempt was lost, other than by its lease.
enum class Loss {
  restart,
  shutdown,
  undelivered,
  lease_actor_died,
  worker_died,
  node_lost,
  question_damaged,
  restore
};

[[nodiscard]] Ending ending_for(Loss loss);

/// Whether an active attempt goes on under a new lease actor. It does if someone outside has it.
[[nodiscard]] bool survives(const Attempt& attempt, Loss loss);

}  // namespace bailiff::rules
