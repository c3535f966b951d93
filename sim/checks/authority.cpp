#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

/// Written apart from the table of operations, so that a mistake there is not repeated here.
bool allows(const json::Array& scopes, const std::string& operation) {
  static const std::set<std::string> reads{
      "get_handoff",  "list_handoffs",  "get_session",        "list_events", "list_effects", "journal",
      "get_budget",   "list_routes",    "get_overview",       "get_cluster", "get_history",  "export",
      "check_bundle", "get_standing",   "preview_standing",   "list_items",  "list_gates",   "get_board",
      "list_budgets", "preview_submit", "get_handoff_journal"};
  static const std::set<std::string> writes{
      "submit",      "cancel",     "retry",      "consume",  "consume_event", "ack",      "settle_effect",
      "put_session", "post_event", "put_budget", "estimate", "appeal",        "mark_gone"};
  static const std::set<std::string> work{
      "claim", "get_attempt", "list_reviews", "get_review",  "answer_review", "heartbeat",     "complete",
      "fail",  "release",     "get_inbox",    "next_review", "hold_review",   "release_review"};
  if (operation == "get_caller" ||
      ((operation.starts_with("relay_") || operation == "review_link") && has(scopes, "relay")))
    return true;
  if (reads.contains(operation) && has(scopes, "observe")) return true;
  if ((reads.contains(operation) || writes.contains(operation)) && has(scopes, "manage")) return true;
  return has(scopes, "admin") || (work.contains(operation) && has(scopes, "work"));
}

bool is_local(const std::string& caller) {
  return caller == "local";
}

const json::Value& token_of(const Observations& observed, const std::string& caller) {
  static const json::Value none;
  const Observations::Entries made = observed.entries(caller, "token_created");
  return made.empty() ? none : at(*made.front(), "/facts");
}

void check_call(const Observations& observed, Findings& findings, const CallRecord& call) {
  if (call.caller.starts_with("attempt/")) {
    findings.require(call.caller == "attempt/" + text_at(call.request, "/attempt_id"),
                     "The credential of one attempt made a {} beyond it.", call.operation);
    return;
  }
  const json::Value& token = token_of(observed, call.caller);
  findings.require(allows(list_at(token, "/scopes"), call.operation),
                   "{} made a {}, which its scopes do not allow.", call.caller, call.operation);
  for (const CallRecord* revocation : observed.calls("revoke_token")) {
    findings.require(!revocation->succeeded() || text_at(revocation->request, "/name") != call.caller ||
                         call.began <= revocation->ended,
                     "{} made a {} after its token was revoked.", call.caller, call.operation);
  }
  auto reached = views_in(call);
  if (call.operation == "claim") {
    for (const json::Value& packet : list_at(call.reply, "/attempts")) reached.push_back(&packet);
  }
  for (const json::Value* view : reached) {
    const std::string resource = text_at(observed.source(text_at(*view, "/handoff_id")), "/resource_id");
    findings.require(resource.starts_with(text_at(token, "/limits/resource_prefix")),
                     "{} reached {} with a {}, outside its limits.", call.caller, resource, call.operation);
  }
}

void check_handoff(const Observations& observed, Findings& findings, const json::Value& handoff) {
  const std::string name = text_at(handoff, "/resource_id");
  const std::string author = text_at(handoff, "/askers/0/caller");
  for (const json::Value& permission : list_at(handoff, "/question/permissions")) {
    const std::string grant = fmt::format("grant:{}", json::string_of(permission));
    findings.require(
        is_local(author) || has(list_at(token_of(observed, author), "/scopes"), json::Value(grant)),
        "{} set a permission on {} without the scope {}.", author, name, grant);
  }
  if (at(handoff, "/question/independent_gate") != true) return;
  findings.require((at(handoff, "/result/provenance/attested_by") == "declared") ==
                       has(list_at(handoff, "/flags"), "independence_declared"),
                   "{} is not flagged as its reviewer's independence was shown or only declared.", name);
  for (const json::Value* entry : observed.entries(text_at(handoff, "/handoff_id"), "claimed")) {
    // An author may carry a relay, though not answer it.
    const Trail& trail = observed.trails().at(text_at(*entry, "/facts/attempt_id"));
    findings.require(
        text_at(*entry, "/facts/owner") != author || at(*trail.attempt, "/provenance/transport") == "relay",
        "{} was handed its own job, {}, at an independent gate.", author, name);
  }
}

void check_secrets(const Observations& observed, Findings& findings) {
  std::map<std::string, std::set<std::string>> keepers;
  for (const CallRecord* call : observed.calls("submit")) {
    for (const auto& secret : json::strings_of(at(call->request, "/forbidden_text")))
      keepers[secret].insert(call->caller);
  }
  for (const auto& [secret, callers] : keepers) {
    for (const CallRecord& call : observed.history.calls) {
      const bool may_see = call.operation == "get_handoff" && callers.contains(call.caller);
      findings.require(may_see || !json::mentions(call.reply, secret),
                       "{} was shown withheld text, in the reply to a {}.", call.caller, call.operation);
    }
    for (const ReviewRecord& review : observed.history.reviews)
      findings.require(!json::mentions(review.packet, secret), "{} was sent withheld text.", review.route);
    for (const json::Value& entry : observed.stored.journal)
      findings.require(!json::mentions(entry, secret), "The journal holds withheld text.");
  }
}

}  // namespace

void check_authority(const Observations& observed, Findings& findings) {
  for (const CallRecord& call : observed.history.calls) {
    if (call.succeeded() && !is_local(call.caller)) check_call(observed, findings, call);
  }
  for (const json::Value& handoff : observed.stored.handoffs) check_handoff(observed, findings, handoff);
  for (const CallRecord* call : observed.acknowledged("create_token")) {
    const std::string name = text_at(call->request, "/name");
    findings.require(at(token_of(observed, name), "/scopes") == at(call->request, "/scopes"),
                     "The token {} has other scopes than it was given.", name);
  }
  check_secrets(observed, findings);
}

}  // namespace bailiff::sim
