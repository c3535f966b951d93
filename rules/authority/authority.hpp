#pragma once

#include "messages/problem.hpp"
#include "messages/submission.hpp"
#include "rules/occasion.hpp"

// Who may do what. Authority comes from the caller alone: nothing that arrives adds to it.
namespace bailiff::rules {

/// Refuses a submission outside the caller's limits, or one that sets a permission which it has not been
/// granted.
[[nodiscard]] std::optional<Problem> check_authority(const Submission& submission, const Caller& caller);

/// Whether a handoff about this resource, with these askers, is within `limits`.
[[nodiscard]] bool reaches(const Limits& limits, std::string_view resource_id,
                           const std::vector<Asker>& askers);

// Each of these refuses what lies outside the caller's limits.
[[nodiscard]] std::optional<Problem> check_reach(const Caller& caller, const Handoff& handoff);
[[nodiscard]] std::optional<Problem> check_reach(const Caller& caller, const Event& event);
[[nodiscard]] std::optional<Problem> check_session(const Caller& caller, std::string_view session_id);
[[nodiscard]] std::optional<Problem> check_worker_class(const Caller& caller, std::string_view worker_class);

/// What to look up as `owner_of`, for `check_session_owner`. Nothing for a caller whose limits alone say
/// which sessions are its own.
[[nodiscard]] std::optional<std::string> owner_to_check(const Caller& caller, const std::string& session_id);

/// A checkpoint and a cap are about no one resource. So a token that is limited to some resources, and names
/// no sessions, reaches only those sessions which it began, or a token within its limits did.
[[nodiscard]] std::optional<Problem> check_session_owner(const Caller& caller,
                                                         const std::optional<Caller>& owner);

/// As `check_reach`, to cancel or retry. Asking a question again earns its verdict, but no say over it.
[[nodiscard]] std::optional<Problem> check_control(const Caller& caller, const Handoff& handoff);

[[nodiscard]] Caller caller_with(const Token& token);

/// Makes a token that can do no more than its maker. Only `local` can make one that has a grant.
/// A name is never used twice, because it is an identity: of an asker, and of who may read private material.
[[nodiscard]] Expected<Decision> create_token(const Found& found, Token token, const Caller& maker,
                                              WallTime now);

[[nodiscard]] Expected<Decision> revoke_token(const Found& found, const Caller& caller, WallTime now);

/// What the journal records of a token.
[[nodiscard]] json::Object token_facts(const Token& token);

}  // namespace bailiff::rules
