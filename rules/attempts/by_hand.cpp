#include "rules/attempts/by_hand.hpp"

#include <fmt/core.h>

#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/answers/unwrap.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "rules/effects/consumption.hpp"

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

// Under its own class, a route would take it again at once.
Problem cannot_export(const Handoff& handoff) {
  const std::string id = text::shell_word(handoff.id);
  if (handoff.result)
    return {Code::wrong_state,
            fmt::format("Handoff '{}' has a valid result, which stands. `bailiff show {}` prints it.",
                        handoff.id, id)};
  const std::string retry =
      fmt::format("`bailiff retry {} --class by-hand` queues it where no route takes it", id);
  if (handoff.state != State::leased)
    return {Code::wrong_state,
            fmt::format("Handoff '{}' is {}. {}.", handoff.id, name_of(handoff.state), retry)};
  return {Code::wrong_state,
          fmt::format("Handoff '{}' has an attempt running. Wait for it; or after `bailiff cancel {}`, {}.",
                      handoff.id, id, retry)};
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

struct Replies {
  /// That of the last packet in a paste of a whole chat.
  std::string attempt_id;
  /// All that follows that packet, each time that it was sent, so that no reply is chosen by its position.
  std::string text;
};

Replies replies_in(std::string_view paste, const StoreIdentity& store) {
  // A packet names its attempt just before its end.
  constexpr std::size_t envelope_bytes = 200;
  Replies replies{.text = std::string(paste)};
  for (auto end = paste.find(end_of_packet); end != std::string_view::npos;
       end = paste.find(end_of_packet, end + 1)) {
    const std::size_t from = end - std::min(end, envelope_bytes);
    const std::string id = only_attempt_in(paste.substr(from, end - from), store);
    if (id.empty()) continue;
    if (std::exchange(replies.attempt_id, id) != id) replies.text.clear();
    const std::string_view rest = paste.substr(end + end_of_packet.size());
    replies.text += rest.substr(0, std::min(rest.find(start_of_packet), rest.find(end_of_packet)));
  }
  return replies;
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

Problem answered_by_its_seats(const Handoff& panel) {
  return {Code::wrong_state,
          fmt::format("A panel is answered by its seats. Name one of those, which `bailiff show {}` lists.",
                      text::shell_word(panel.id))};
}

Expected<Decision> export_relay(const Dossier& dossier, Millis lease, const StoreIdentity& store,
                                const Occasion& occasion) {
  const Handoff& handoff = dossier.handoff;
  if (handoff.pruned) return pruned_handoff(handoff.id, "relayed");
  if (handoff.is_following()) {
    return Problem{
        Code::wrong_state,
        fmt::format("Another handoff has the same question, and its verdict will be carried to this "
                    "one. Relay that: {}",
                    text::shell_word(handoff.ties->follows.value()))};
  }
  if (handoff.panel() != nullptr) return answered_by_its_seats(handoff);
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
  Replies replies = replies_in(text, store);
  const bool has_packet = !replies.attempt_id.empty();
  const std::string named = only_attempt_in(replies.text, store);
  const std::string& id = named.empty() ? replies.attempt_id : named;
  const auto reply = unwrap(replies.text);
  if (!reply) {
    const bool is_packet = has_packet && text::trimmed(replies.text).empty();
    return {
        id,
        {.text = std::move(replies.text),
         .flaw = is_packet ? "this is the question, and not the chat's reply to it" : reply.error().reason}};
  }
  const json::Value& envelope = reply->output;
  const auto flaw = flaw_in(envelope);
  const json::Value& output = flaw ? envelope : json::member(envelope, "output");
  // What the chat said around the envelope may contradict it.
  return {
      json::optional_string_at(envelope, "attempt_id").value_or(id),
      {.text = (output.is_object() && !reply->prose.empty() ? reply->prose + "\n" : "") + json::write(output),
       .fingerprint = json::string_at(envelope, "fingerprint"),
       .flaw = flaw}};
}

}  // namespace bailiff::rules
