#include "rules/by_hand.hpp"

#include <fmt/core.h>

#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/authority.hpp"
#include "rules/consumption.hpp"
#include "rules/lifecycle.hpp"
#include "rules/unwrap.hpp"

namespace bailiff::rules {
namespace {

Reply reply_about(const Dossier& dossier, const Attempt& attempt) {
  return {200,
          {{"handoff_id", dossier.handoff.id},
           {"attempt_id", attempt.id},
           {"fingerprint", dossier.handoff.fingerprint},
           {"expires_at", to_rfc3339(attempt.expires_at)}},
          dossier.texts};
}

Problem cannot_export(const Handoff& handoff) {
  const std::string id = text::shell_word(handoff.id);
  if (handoff.result)
    return {Code::wrong_state,
            fmt::format("Handoff '{}' has a valid result, which stands. `bailiff show {}` prints it.",
                        handoff.id, id)};
  if (handoff.state == State::leased) {
    return {Code::wrong_state, fmt::format("Handoff '{0}' has an attempt running. Wait for it, or `bailiff "
                                           "cancel {1}` and `bailiff retry {1}`.",
                                           handoff.id, id)};
  }
  return {Code::wrong_state, fmt::format("Handoff '{}' is {}. `bailiff retry {}` queues it again.",
                                         handoff.id, name_of(handoff.state), id)};
}

/// Empty unless the text names exactly one.
std::string only_attempt_in(std::string_view text, const StoreIdentity& store) {
  const std::string prefix = "a_" + store.incarnation + "_";
  std::string_view found;
  for (auto at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at + 1)) {
    const std::string_view id =
        text.substr(at, text.find_first_not_of("0123456789_", at + prefix.size()) - at);
    if (!found.empty() && found != id) return {};
    found = id;
  }
  return std::string(found);
}

std::optional<std::string> flaw_in(const json::Value& reply) {
  for (const auto* name : {"attempt_id", "fingerprint", "output"}) {
    if (json::find(reply, name) == nullptr)
      return fmt::format("the reply has no {}, and must be {{attempt_id, fingerprint, output}}", name);
  }
  if (json::members(reply).size() > 3)
    return "the reply has members beside attempt_id, fingerprint and output";
  return std::nullopt;
}

}  // namespace

Expected<Decision> export_relay(const Dossier& dossier, Millis lease, const StoreIdentity& store,
                                const Occasion& occasion) {
  const Handoff& handoff = dossier.handoff;
  if (!question_is_intact(dossier))
    return Problem{
        Code::store_damaged,
        "The stored question does not match its fingerprint, so it was not sent. Run `bailiff check`."};
  if (const Attempt* active = handoff.active_attempt();
      active != nullptr && active->provenance.transport == relay_transport)
    return Decision{reply_about(dossier, *active)};
  if (handoff.state != State::queued) return cannot_export(handoff);

  const std::string id = next_attempt_id(handoff, store);
  Change change = claim(handoff,
                        {.id = id,
                         .owner = occasion.caller,
                         .provenance = {.worker_session_id = "relay/" + id,
                                        .transport = std::string(relay_transport),
                                        .attested_by = Attestation::declared},
                         .lease = lease,
                         .is_handed_over = true},
                        occasion);
  Reply reply = reply_about(dossier, change.after.attempts.back());
  return Decision{std::move(reply), {std::move(change)}};
}

Paste read_paste(std::string_view text, const StoreIdentity& store) {
  if (const auto end = text.rfind(end_of_packet); end != std::string_view::npos)
    text.remove_prefix(end + end_of_packet.size());
  const auto reply = unwrap(text);
  if (!reply)
    return {only_attempt_in(text, store), {.text = std::string(text), .flaw = reply.error().reason}};
  const auto flaw = flaw_in(*reply);
  return {json::optional_string_at(*reply, "attempt_id").value_or(only_attempt_in(text, store)),
          {.text = json::write(flaw ? *reply : json::member(*reply, "output")),
           .fingerprint = json::string_at(*reply, "fingerprint"),
           .flaw = flaw}};
}

bool may_review(const Caller& caller, const Handoff& handoff, const Attempt& attempt,
                const std::vector<Route>& routes) {
  if (attempt.provenance.transport != name_of(RouteKind::human)) return false;
  if (is_attempt_caller(caller.name)) return caller.name == attempt.owner;
  const auto route = std::ranges::find(routes, attempt.provenance.route.value_or(""), &Route::name);
  const bool is_listed = route != routes.end() &&
                         (route->reviewers.empty() || std::ranges::count(route->reviewers, caller.name) > 0);
  const bool is_author =
      handoff.independent && std::ranges::count(handoff.askers, caller.name, &Asker::caller) > 0;
  return is_listed && !is_author && !check_worker_class(caller, handoff.worker_class) &&
         !check_reach(caller, handoff);
}

}  // namespace bailiff::rules
