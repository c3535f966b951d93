#pragma once

#include "messages/calls.hpp"
#include "messages/work.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/lifecycle.hpp"

// The two ends of an attempt: what its worker is sent, and what becomes of what it brings back.
namespace bailiff::rules {

/// Makes a valid answer the result, and ends the last attempt with it.
[[nodiscard]] Change accept(Handoff handoff, Assessment assessment, const std::vector<Consumer>& consumers,
                            const Occasion& occasion, json::Object facts = {});

[[nodiscard]] Packet packet_for(const Dossier& dossier, const Attempt& attempt);

/// The secret that shows a worker owns an attempt. It is derived, so it is never stored.
[[nodiscard]] std::string lease_token(const StoreIdentity& store, const std::string& attempt_id);

/// A token for the calls about one attempt, and no others. It too is derived.
[[nodiscard]] std::string attempt_credential(const StoreIdentity& store, const std::string& attempt_id);
[[nodiscard]] std::optional<Caller> caller_with_credential(std::string_view secret,
                                                           const StoreIdentity& store);

[[nodiscard]] Grant grant_of(const Dossier& dossier, const Attempt& attempt, const StoreIdentity& store);

/// The change that the outcome of attempt `number` makes, if any.
///
/// A valid answer becomes the result, whatever its verdict. Anything else ends the attempt and leaves no
/// verdict. Once the attempt has ended, an outcome can only be noted on it.
[[nodiscard]] std::optional<Change> conclude(const Dossier& dossier, std::int64_t number,
                                             const Outcome& outcome, const std::vector<Consumer>& consumers,
                                             const Occasion& occasion);

/// What an outside worker is told of its outcome, given the dossier once `conclude` has been committed.
/// So a repeat gets the first reply again. `was_first`: the attempt was active when this outcome came.
[[nodiscard]] Expected<Reply> reply_to(const Handoff& handoff, std::int64_t number, const Outcome& outcome,
                                       bool was_first);

/// Refuses a call from another than its attempt's owner, or about a running attempt other than number `kept`.
[[nodiscard]] std::optional<Problem> check_owner(const Handoff& handoff, const AttemptCall& call,
                                                 std::int64_t kept);

[[nodiscard]] Problem lease_lost(const Attempt& attempt);

}  // namespace bailiff::rules
