#include "rules/attempts/lease.hpp"

#include <fmt/core.h>

#include "platform/ensure.hpp"

namespace bailiff::rules {

Term begin_term(Millis lease, Millis attempt_timeout, Instant now) {
  return {.lease = lease, .expires_at = now + lease, .deadline = now + std::max(lease, attempt_timeout)};
}

Term renewed(Term term, Instant now) {
  term.expires_at = std::max(term.expires_at, std::min(now + term.lease, term.deadline));
  term.in_grace = false;
  return term;
}

bool renewal_needs_storing(const Attempt& attempt) {
  return attempt.lease > max_grace || attempt.in_grace;
}

Term as_stored(const Attempt& attempt, Millis attempt_timeout, Now now) {
  // The upper bounds are for a clock that has been set back.
  const Millis longest = std::max(attempt.lease, attempt_timeout);
  return {.lease = attempt.lease,
          .expires_at = now.steady + std::min(attempt.expires_at - now.wall, attempt.lease),
          .deadline = now.steady + std::min(attempt.claimed_at + longest - now.wall, longest),
          .in_grace = attempt.in_grace};
}

Term after_restart(const Attempt& attempt, Millis attempt_timeout, Now now) {
  return after_stall(as_stored(attempt, attempt_timeout, now), 0ms, now.steady);
}

Term during_outage(Term term, Instant now) {
  term.in_grace = false;
  return after_stall(term, std::min(term.lease, max_grace), now);
}

Term after_stall(Term term, Millis stall, Instant now) {
  const Instant grace_ends = now + std::min(term.lease, max_grace);
  if (!term.in_grace && term.expires_at < grace_ends) {
    term.expires_at = grace_ends;
    term.in_grace = true;
  }
  term.deadline = std::max(term.deadline + stall, term.expires_at);
  return term;
}

std::optional<Ending> lapse(const Term& term, Instant now) {
  if (now < term.expires_at) return std::nullopt;
  if (term.in_grace) {
    return Ending{AttemptStatus::released, "outage",
                  "The runtime was away for a while, and the worker was not heard from afterwards."};
  }
  if (term.expires_at >= term.deadline) {
    return Ending{AttemptStatus::expired, "timeout",
                  "The attempt reached its deadline, policy.attempt_timeout_ms, with no answer."};
  }
  return Ending{AttemptStatus::expired, "lease_expired",
                fmt::format("The worker was not heard from for {} ms.", term.lease.count())};
}

Ending unanswered(const Attempt& attempt) {
  return {AttemptStatus::expired, "lease_expired",
          fmt::format("Nobody had answered by {}.", to_rfc3339(attempt.expires_at))};
}

bool survives(const Attempt& attempt, Loss loss) {
  const bool never_reached_its_person =
      loss == Loss::restart && attempt.is_by_hand() && !attempt.is_handed_over;
  return attempt.is_outside() && !never_reached_its_person && loss != Loss::question_damaged;
}

Ending ending_for(Loss loss) {
  switch (loss) {
    case Loss::restart:
      return {AttemptStatus::released, "restart",
              "The process that ran this attempt died, or lost its store."};
    case Loss::shutdown:
      return {AttemptStatus::released, "shutdown", "The command that ran this attempt was stopped."};
    case Loss::undelivered:
      return {AttemptStatus::released, "undelivered",
              "The worker had gone before its claim could be answered."};
    case Loss::lease_actor_died:
      return {AttemptStatus::failed, "actor_died", "The actor that kept this attempt's lease died."};
    case Loss::worker_died:
      return {AttemptStatus::failed, "actor_died", "The actor that ran this attempt died."};
    case Loss::node_lost:
      return {AttemptStatus::released, "node_lost",
              "The node that ran this attempt died, froze or was cut off."};
    case Loss::restore:
      return {AttemptStatus::released, "restore",
              "The store was restored from a backup that was taken while this attempt ran."};
    case Loss::question_damaged:
      return {AttemptStatus::failed, "store_damaged",
              "The stored question does not match its fingerprint, so no answer to it can count. Run "
              "`bailiff check`."};
  }
  broken_invariant("every loss has an ending");
}

}  // namespace bailiff::rules
