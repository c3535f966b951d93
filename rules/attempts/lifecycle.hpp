#pragma once

#include "messages/calls.hpp"
#include "messages/route.hpp"
#include "rules/occasion.hpp"
#include "rules/spend/booking.hpp"

// How a handoff moves between its states. Each function returns the change to commit, and alters nothing.
namespace bailiff::rules {

/// Attempts that were lost through no fault of the job are not counted against it, but they are not endless.
inline constexpr std::int64_t max_released_attempts = 100;
inline constexpr Millis max_backoff = 5min;

/// Makes `after` the next revision, with its journal entry. Every change is made here.
[[nodiscard]] Change record(Handoff after, std::string action, json::Object facts, const Occasion& occasion);

/// As `record`, for a handoff that is not stored yet.
[[nodiscard]] Change record_new(Handoff handoff, std::shared_ptr<const Texts> texts,
                                const Occasion& occasion);

/// As `record`, for a change that gives it other ties.
[[nodiscard]] Change record_ties(Handoff after, Ties ties, std::string action, json::Object facts,
                                 const Occasion& occasion);

/// As `record`, for a change to one attempt: the last, unless `number` names another.
[[nodiscard]] Change record_attempt(Handoff after, std::string action, json::Object facts,
                                    const Occasion& occasion, std::optional<std::int64_t> number = {});

/// What the journal records of an attempt.
[[nodiscard]] json::Object attempt_facts(const Attempt& attempt);

/// The hashes by which the journal pins an attempt's provenance, and a class and a policy.
[[nodiscard]] Hash provenance_hash(const Provenance& provenance);
[[nodiscard]] Hash routing_hash(const Handoff& handoff);

[[nodiscard]] std::string next_attempt_id(const Handoff& handoff, const StoreIdentity& store);

/// The next attempt at a handoff, as a fresh call that the runtime makes over `route`. Only a process that
/// `listens` can let a service answer later. The booking is by default that of a first call with no cap.
[[nodiscard]] Attempt attempt_over(const Route& route, const Handoff& handoff, const StoreIdentity& store,
                                   bool listens = true, const std::optional<Booking>& booking = {});

/// The next attempt at a handoff, by an outside worker.
[[nodiscard]] Attempt attempt_for(const Claim& claim, const Handoff& handoff, const StoreIdentity& store);

/// The handoff and the number that an attempt's id stands for, if it is an id of this store's.
[[nodiscard]] std::optional<std::pair<HandoffKey, std::int64_t>> read_attempt_id(std::string_view id,
                                                                                 const StoreIdentity& store);

/// Whether it is an attempt's id from before a restore, or from another store.
[[nodiscard]] bool is_of_another_incarnation(std::string_view attempt_id, const StoreIdentity& store);

/// Starts `attempt`, whose id, owner, provenance and lease are given. The handoff is queued.
[[nodiscard]] Change claim(Handoff handoff, Attempt attempt, const Occasion& occasion);

/// Stores another expiry for the active attempt.
[[nodiscard]] Change extend(Handoff handoff, WallTime expires_at, bool as_grace, const Occasion& occasion);

/// The active attempt's call was taken, and its answer has `lease` to come.
[[nodiscard]] Change hand_over(Handoff handoff, Millis lease, const Occasion& occasion);

/// How an attempt ends without a result.
struct Ending {
  AttemptStatus status = AttemptStatus::failed;
  std::string code;
  std::string detail;
  std::optional<AnswerNote> answer;
  /// The least time before the next attempt.
  Millis retry_after{};
  /// There is to be no next attempt.
  bool is_final = false;
};

/// Ends the active attempt. The handoff goes back to the queue, or fails if its attempts are used up.
[[nodiscard]] Change end_attempt(Handoff handoff, Ending ending, const Occasion& occasion);

/// Notes an answer that came after its attempt had ended. Nothing else changes.
[[nodiscard]] Change note_late_answer(Handoff handoff, std::int64_t number, AnswerNote answer,
                                      const Occasion& occasion);

/// No change if it is cancelled already. Refused once there is a result.
[[nodiscard]] Expected<std::optional<Change>> cancel(Handoff handoff, const Occasion& occasion);

/// Queues it now, with a fresh count of attempts. Refused once there is a result, and while an attempt runs.
[[nodiscard]] Expected<Change> retry(const Dossier& dossier, const Rerouting& rerouting, const Caller& caller,
                                     WallTime now);

/// Whether an attempt counts toward `max_attempts`, and as a try of its route.
[[nodiscard]] bool counts(const Handoff& handoff, const Attempt& attempt);

}  // namespace bailiff::rules
