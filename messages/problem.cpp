#include "messages/problem.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff {

int http_status(Code code) {
  switch (code) {
    case Code::malformed_json:
    case Code::malformed_request: return 400;
    case Code::unauthenticated: return 401;
    case Code::forbidden:
    case Code::authority_required: return 403;
    case Code::not_found: return 404;
    case Code::method_not_allowed: return 405;
    case Code::request_timeout: return 408;
    case Code::idempotency_conflict:
    case Code::version_conflict:
    case Code::lease_lost:
    case Code::already_asked:
    case Code::result_hash_conflict:
    case Code::fingerprint_mismatch:
    case Code::wrong_state: return 409;
    case Code::pruned: return 410;
    case Code::too_large: return 413;
    case Code::invalid_request:
    case Code::unsupported_schema:
    case Code::unknown_event_type:
    case Code::semantic_invalid: return 422;
    case Code::overloaded: return 429;
    case Code::store_damaged: return 500;
    case Code::store_unavailable: return 503;
  }
  return 500;
}

json::Object to_json(const Problem& problem) {
  json::Object body;
  body["type"] = fmt::format("urn:bailiff:problem:{}", name_of(problem.code));
  body["title"] = text::replaced(name_of(problem.code), "_", " ");
  body["status"] = http_status(problem.code);
  body["code"] = name_of(problem.code);
  body["detail"] = problem.detail;
  if (problem.pointer) body["pointer"] = *problem.pointer;
  body.insert(problem.extra.begin(), problem.extra.end());
  return body;
}

Problem field_problem(Code code, const std::string& pointer, std::string_view demand) {
  const std::string field = pointer.empty() ? "The whole" : json::field_name(pointer);
  return {code,
          fmt::format("{} {}{}", field, demand, demand.ends_with('?') || demand.ends_with('.') ? "" : "."),
          pointer};
}

Problem no_such_handoff(std::string_view id) {
  return {Code::not_found, fmt::format("There is no handoff '{}'. `bailiff list` shows the ids.", id)};
}

Problem pruned_handoff(std::string_view id, std::string_view action) {
  return {Code::pruned, fmt::format("The text of handoff '{}' has been erased, so it cannot be {}. To go on, "
                                    "submit its question again at another gate.",
                                    id, action)};
}

Problem interrupted() {
  return {Code::store_unavailable,
          "The runtime was restarting or stopping, so the call may or may not have taken effect. Repeat it."};
}

Problem cannot_write() {
  return {Code::store_unavailable,
          "The store cannot be written, so nothing was changed. Free some space on its disk, or mend the "
          "disk or the way to its database, and repeat the call."};
}

Problem reused_request_key() {
  return field_problem(
      Code::idempotency_conflict, "/request_key",
      "was used before with another request. Nothing was changed; use a new key for each request");
}

}  // namespace bailiff
