// The operations by which a question is pasted into another chat, and its reply pasted back.

#include <fmt/core.h>

#include "adapters/prompt.hpp"
#include "api/operations/attempts.hpp"
#include "api/operations/handlers.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/store.hpp"
#include "rules/attempts/by_hand.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

constexpr Millis usual_relay_lease = std::chrono::days(7);

std::string relay_text(const json::Value& exported, const Texts& texts) {
  const Hash fingerprint = json::string_at(exported, "fingerprint");
  const Prompt prompt = render_prompt(read_part(texts.question), fingerprint);
  return fmt::format(
      "{}\n\n{}\n\n{} Put your JSON in place of OUTPUT in this envelope, and change nothing else in it. "
      "Write the "
      "envelope once, in one code block, with no other JSON.\n\n"
      R"({{"attempt_id": "{}", "fingerprint": "{}", "output": OUTPUT}})"
      "\n\n{}\n",
      rules::start_of_packet, prompt.instructions, prompt.message(), json::string_at(exported, "attempt_id"),
      fingerprint, rules::end_of_packet);
}

/// If only one relay is out, a reject can be about no other, and is noted there before it is refused.
void refuse_unaddressed(const Exchange& exchange, Answer answer) {
  answer.flaw = answer.flaw.value_or("its attempt_id is not a string");
  const HandoffFilter out{.state = State::leased,
                          .transport = std::string(relay_transport),
                          .limits = exchange.caller.limits,
                          .limit = 2};
  const auto read = [out](Store& store) {
    const auto keys = store.gather(&Store::list, out);
    return keys.size() == 1 ? std::optional(store.dossier(keys.front(), Parts::all)) : std::nullopt;
  };
  exchange.read(read, [exchange, answer = std::move(answer)](const std::optional<Dossier>& only) {
    if (only && answer.fingerprint.empty() &&
        !rules::check_worker_class(exchange.caller, only->handoff.worker_class) &&
        rules::note_of_partial(answer.text, *only).polarity == Polarity::negative) {
      Answer addressed = answer;
      addressed.fingerprint = only->handoff.fingerprint;
      return send_by_hand(exchange, only->handoff, only->handoff.attempts.back(), std::move(addressed));
    }
    exchange.respond(
        refusal({.code = Code::semantic_invalid,
                 .detail = fmt::format("The paste names no attempt: {}. Paste the chat's whole reply, or ask "
                                       "it to use the envelope. Nothing was stored.",
                                       answer.flaw.value()),
                 .extra = {{"reasons", json::array_of({answer.flaw.value()})}}}));
  });
}

}  // namespace

void relay_export(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "handoff_id");
  const Millis lease(json::integer_at(exchange.body, "lease_ms", usual_relay_lease.count()));
  exchange.amend(RelayExport{id, lease},
                 [](Reply& reply) { reply.body["text"] = relay_text(reply.body, *reply.texts); });
}

void relay_import(Exchange& exchange) {
  const json::Value& body = exchange.body;
  const std::string_view text = json::string_of(json::member(body, "text"));
  if (text.size() > max_text_bytes)
    return exchange.respond(
        refusal(field_problem(Code::too_large, "/text", "must be at most 4 MiB. Paste only the reply")));
  rules::Paste paste = rules::read_paste(text, exchange.services().plane.identity());
  const std::string id = json::optional_string_at(body, "attempt_id").value_or(paste.attempt_id);
  if (!paste.attempt_id.empty() && paste.attempt_id != id)
    return exchange.respond(refusal(field_problem(Code::invalid_request, "/attempt_id",
                                                  "is not the one that the paste names. Leave it out")));
  paste.answer.signer = {json::string_at(body, "reviewer"), json::string_at(body, "worker_session_id"),
                         Attestation::declared};
  paste.answer.provider = json::optional_string_at(json::member(body, "provenance"), "provider");
  paste.answer.model = json::optional_string_at(json::member(body, "provenance"), "model");
  if (id.empty()) return refuse_unaddressed(exchange, std::move(paste.answer));

  const Problem absent{
      Code::not_found,
      "The paste's attempt_id is not that of a relay in this store. Check that the chat copied it exactly."};
  with_attempt(exchange, id, Parts::all_but_question, absent,
               [exchange, absent, answer = std::move(paste.answer)](const Dossier& dossier,
                                                                    const Attempt& attempt) mutable {
                 const Handoff& handoff = dossier.handoff;
                 if (attempt.provenance.transport != relay_transport)
                   return exchange.respond(refusal(absent));
                 if (exchange.refuses(rules::check_reach(exchange.caller, handoff)) ||
                     exchange.refuses(rules::check_worker_class(exchange.caller, handoff.worker_class)))
                   return;
                 // It is invalid either way, and its verdict is about this question unless it says otherwise.
                 if (answer.flaw && answer.fingerprint.empty()) answer.fingerprint = handoff.fingerprint;
                 send_by_hand(exchange, handoff, attempt, std::move(answer));
               });
}

}  // namespace bailiff::api
