#pragma once

#include "json/value.hpp"
#include "messages/names.hpp"
#include "platform/fallible.hpp"

namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(Code, malformed_json, malformed_request, unauthenticated, forbidden,
                        authority_required, not_found, method_not_allowed, request_timeout,
                        idempotency_conflict, already_asked, version_conflict, lease_lost,
                        result_hash_conflict, fingerprint_mismatch, wrong_state, pruned, too_large,
                        invalid_request, unsupported_schema, unknown_event_type, semantic_invalid, overloaded,
                        store_damaged, store_unavailable)

/// A refusal. The code is for programs; the detail tells a person what happened and what to do next.
struct Problem {
  Code code = Code::invalid_request;
  std::string detail;
  /// The request's field at fault, if one is.
  std::optional<std::string> pointer;
  /// More members for programs, such as the existing `handoff_id`.
  json::Object extra;
};

template <class T>
using Expected = Fallible<T, Problem>;

[[nodiscard]] int http_status(Code code);

/// As RFC 9457 has it.
[[nodiscard]] json::Object to_json(const Problem& problem);

/// "`field` `demand`.", pointing at the field.
[[nodiscard]] Problem field_problem(Code code, const std::string& pointer, std::string_view demand);

[[nodiscard]] Problem no_such_handoff(std::string_view id);

/// `action` is what the handoff can no longer be, such as "retried".
[[nodiscard]] Problem pruned_handoff(std::string_view id, std::string_view action);

[[nodiscard]] Problem reused_request_key();

/// The runtime stopped or restarted while it held the call.
[[nodiscard]] Problem interrupted();

/// A commit failed, and wrote nothing.
[[nodiscard]] Problem cannot_write();

}  // namespace bailiff
