#include "rules/authority/authority.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

constexpr std::string_view grant_prefix = "grant:";

Problem out_of_reach(const Caller& caller) {
  return {
      Code::forbidden,
      fmt::format("That is outside the limits of the token '{}', which are {}. Use a token that covers it.",
                  caller.name, json::write(to_json(caller.limits)))};
}

bool is_within(const Limits& inner, const Limits& outer) {
  const auto is_allowed = [&](const auto& name) {
    return std::ranges::count(outer.worker_classes, name) > 0;
  };
  return inner.resource_prefix.starts_with(outer.resource_prefix) &&
         inner.session_prefix.starts_with(outer.session_prefix) &&
         (outer.worker_classes.empty() ||
          (!inner.worker_classes.empty() && std::ranges::all_of(inner.worker_classes, is_allowed)));
}

std::optional<Problem> check_scopes(const Token& token, const Caller& maker) {
  for (std::size_t i = 0; i < token.scopes.size(); ++i) {
    const std::string& scope = token.scopes[i];
    const std::string pointer = json::pointer_to("/scopes", i);
    if (named<Scope>(scope)) continue;
    if (!scope.starts_with(grant_prefix) || scope == grant_prefix) {
      return field_problem(Code::invalid_request, pointer,
                           "must be manage, work, relay, observe, admin or grant:PERMISSION");
    }
    if (maker.name != local_caller().name) {
      return field_problem(Code::authority_required, pointer,
                           "is a grant, which only `bailiff token create` on the data folder can give");
    }
  }
  return std::nullopt;
}

Decision recorded(Token token, std::string action, int status, const Occasion& occasion) {
  Reply reply{status, view_of(token)};
  json::Object facts = token_facts(token);
  return {std::move(reply),
          {.token = step_to(std::move(token), std::move(action), std::move(facts), occasion)}};
}

}  // namespace

std::optional<Problem> check_authority(const Submission& submission, const Caller& caller) {
  if (auto problem = check_reach(caller, submission.handoff)) return problem;
  if (!submission.recorded.empty() && !caller.may(Scope::admin)) {
    return field_problem(Code::forbidden, "/item/ledger",
                         "brings verdicts that no judge gave here, so it needs the scope admin");
  }
  if (token_of_account(submission.handoff.paying_session())) {
    return field_problem(
        Code::invalid_request, "/source_session_id",
        fmt::format("starts with {}, which is kept for tokens' caps. Choose another", token_account_prefix));
  }
  for (const auto& permission : submission.permissions) {
    if (std::ranges::count(caller.grants, permission) > 0) continue;
    const std::string remedy = caller.name == local_caller().name
                                   ? "pass --grant " + text::shell_word(permission)
                                   : fmt::format("use a token with the scope {}{}", grant_prefix, permission);
    return field_problem(Code::authority_required, json::pointer_to("/permissions", permission),
                         "needs a grant. If you mean to allow it, " + remedy);
  }
  return std::nullopt;
}

bool reaches(const Limits& limits, std::string_view resource_id, const std::vector<Asker>& askers) {
  return resource_id.starts_with(limits.resource_prefix) &&
         std::ranges::any_of(
             askers, [&](const Asker& asker) { return asker.session_id.starts_with(limits.session_prefix); });
}

std::optional<Problem> check_reach(const Caller& caller, const Handoff& handoff) {
  if (reaches(caller.limits, handoff.resource_id, handoff.askers)) return std::nullopt;
  return out_of_reach(caller);
}

std::optional<Problem> check_reach(const Caller& caller, const Event& event) {
  if (reaches(caller.limits, event.resource_id.value_or(""), {{event.session_id.value_or("")}}))
    return std::nullopt;
  return out_of_reach(caller);
}

std::optional<Problem> check_session(const Caller& caller, std::string_view session_id) {
  if (session_id.starts_with(caller.limits.session_prefix)) return std::nullopt;
  return out_of_reach(caller);
}

std::optional<std::string> owner_to_check(const Caller& caller, const std::string& session_id) {
  if (caller.limits.resource_prefix.empty() || !caller.limits.session_prefix.empty()) return std::nullopt;
  return session_id;
}

std::optional<Problem> check_session_owner(const Caller& caller, const std::optional<Caller>& owner) {
  if (!owner || owner->limits.resource_prefix.starts_with(caller.limits.resource_prefix)) return std::nullopt;
  return Problem{
      Code::forbidden,
      fmt::format("That session was begun outside the limits of the token '{}', which are {}. Use a "
                  "session of your own, or a token whose session_prefix covers it.",
                  caller.name, json::write(to_json(caller.limits)))};
}

std::optional<Problem> check_worker_class(const Caller& caller, std::string_view worker_class) {
  if (is_attempt_caller(caller.name))
    return Problem{Code::forbidden, "This credential is for one attempt, and claims no other. Use a token."};
  const auto& allowed = caller.limits.worker_classes;
  if (allowed.empty() || std::ranges::count(allowed, worker_class) > 0) return std::nullopt;
  return out_of_reach(caller);
}

std::optional<Problem> check_control(const Caller& caller, const Handoff& handoff) {
  if (reaches(caller.limits, handoff.resource_id, {handoff.askers.at(0)})) return std::nullopt;
  return out_of_reach(caller);
}

Caller caller_with(const Token& token) {
  Caller caller{.name = token.id, .limits = token.limits, .transport = "http"};
  for (const std::string& scope : token.scopes) {
    if (const auto known = named<Scope>(scope)) caller.scopes.insert(*known);
    if (scope.starts_with(grant_prefix)) caller.grants.push_back(scope.substr(grant_prefix.size()));
  }
  return caller;
}

Expected<Decision> create_token(const Found& found, Token token, const Caller& maker, WallTime now) {
  if (token.id == runtime_name || is_local({token.id}) || is_attempt_caller(token.id) ||
      token.id.starts_with(webhook_caller("").name) || token.id.starts_with(node_caller_name(""))) {
    return field_problem(Code::invalid_request, "/name",
                         "is reserved for bailiff's own callers; choose another");
  }
  if (auto problem = check_scopes(token, maker)) return *problem;
  if (!is_within(token.limits, maker.limits)) return out_of_reach(maker);
  if (found.token) {
    return field_problem(Code::idempotency_conflict, "/name",
                         "is taken, even if that token was revoked. A secret is shown once: if it was lost, "
                         "revoke that token and choose a new name");
  }
  token.created_at = now;
  return recorded(std::move(token), "token_created", 201, {now, maker.name});
}

Expected<Decision> revoke_token(const Found& found, const Caller& caller, WallTime now) {
  if (!found.token)
    return Problem{Code::not_found, "There is no token of that name. `bailiff token list` shows them."};
  Token token = *found.token;
  if (!is_within(token.limits, caller.limits)) return out_of_reach(caller);
  if (token.revoked_at) return Decision{{200, view_of(token)}};
  token.revoked_at = now;
  return recorded(std::move(token), "token_revoked", 200, {now, caller.name});
}

json::Object token_facts(const Token& token) {
  return {{"scopes", json::array_of(token.scopes)},
          {"limits", to_json(token.limits)},
          {"revoked", token.revoked_at.has_value()},
          {"seal", hash_of(token.id + token.secret_hash)}};
}

}  // namespace bailiff::rules
