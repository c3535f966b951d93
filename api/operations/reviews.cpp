// The operations by which a person answers: through a relay, or on a human route.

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
#include "rules/panels/seating.hpp"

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

void send_by_hand(const Exchange& exchange, const Handoff& handoff, const Attempt& attempt, Answer answer) {
  exchange.send(AttemptCall{exchange.caller.name, handoff.key, attempt.number,
                            std::make_shared<const Outcome>(std::move(answer)),
                            exchange
                                .write([id = handoff.id, resource = handoff.resource_id](Reply& reply) {
                                  reply.body.insert({{"handoff_id", id}, {"resource_id", resource}});
                                })
                                .respond});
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

void with_review(const Exchange& exchange, Parts parts, WithAttempt then) {
  const std::string id = json::string_at(exchange.body, "attempt_id");
  const Problem absent{Code::not_found,
                       fmt::format("You have no review '{}'. Choose one from your inbox.", id)};
  with_attempt(exchange, id, parts, absent,
               [exchange, absent, then = std::move(then)](const Dossier& dossier, const Attempt& attempt) {
                 rules::may_review(exchange.caller, dossier.handoff, attempt, exchange.services().routes)
                     ? then(dossier, attempt)
                     : exchange.respond(refusal(absent));
               });
}

json::Object inbox_view(const Handoff& handoff) {
  const Attempt& attempt = handoff.attempts.back();
  return {{"attempt_id", attempt.id},
          {"handoff_id", handoff.id},
          {"resource_id", handoff.resource_id},
          {"task_or_gate", handoff.gate},
          {"question_bytes", handoff.question_bytes},
          {"claimed_at", to_rfc3339(attempt.claimed_at)},
          {"expires_at", to_rfc3339(attempt.expires_at)}};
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

void list_reviews(Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  const HandoffFilter filter{.state = State::leased,
                             .transport = std::string(name_of(RouteKind::human)),
                             .limits = exchange.caller.limits,
                             .after = *after,
                             .limit = exchange.limit()};
  exchange.read(
      [filter](Store& store) {
        const Listed listed = store.list(filter);
        std::vector<Handoff> handoffs;
        handoffs.reserve(listed.keys.size());
        for (const HandoffKey key : listed.keys) handoffs.push_back(store.with_kin(store.handoff(key)));
        return std::pair(std::move(handoffs), listed.resume_after);
      },
      [exchange](const auto& page) {
        const auto& [handoffs, resume_after] = page;
        json::Object reply{
            {"next_cursor", resume_after ? exchange.cursor_after(*resume_after) : json::Value()}};
        json::Array& reviews = reply["reviews"].emplace_array();
        for (const Handoff& handoff : handoffs) {
          if (rules::may_review(exchange.caller, handoff, handoff.attempts.back(),
                                exchange.services().routes) &&
              !rules::has_voted(exchange.caller.name, handoff))
            reviews.emplace_back(inbox_view(handoff));
        }
        exchange.respond({200, std::move(reply)});
      });
}

void get_review(Exchange& exchange) {
  with_review(exchange, Parts::all,
              [respond = exchange.respond](const Dossier& dossier, const Attempt& attempt) {
                if (attempt.status != AttemptStatus::active)
                  return respond(refusal(rules::lease_lost(attempt)));
                json::Value view = read_part(to_text(rules::packet_for(dossier, attempt)));
                view.as_object()["expires_at"] = to_rfc3339(attempt.expires_at);
                respond({200, std::move(view)});
              });
}

void answer_review(Exchange& exchange) {
  auto answer = answer_in(exchange.body);
  if (!answer) return exchange.respond(refusal(answer.error()));
  const std::string& name = exchange.caller.name;
  if (is_attempt_caller(name)) {
    const auto reviewer = json::optional_string_at(exchange.body, "reviewer");
    if (!reviewer)
      return exchange.respond(refusal(
          field_problem(Code::invalid_request, "/reviewer", "is required with a link: say who you are")));
    answer->signer = {*reviewer, "link/" + json::string_at(exchange.body, "attempt_id"),
                      Attestation::declared};
  } else {
    answer->signer = {name, "person/" + name, Attestation::token};
  }
  with_review(
      exchange, Parts::all_but_question,
      [exchange, answer = std::move(*answer)](const Dossier& dossier, const Attempt& attempt) mutable {
        send_by_hand(exchange, dossier.handoff, attempt, std::move(answer));
      });
}

void review_link(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "handoff_id");
  exchange.read(
      [id](Store& store) { return store.look_up({{id}, Parts::all_but_question}).dossier; },
      [exchange, id](const std::optional<Dossier>& dossier) {
        if (!dossier) return exchange.respond(refusal(no_such_handoff(id)));
        if (exchange.refuses(rules::check_reach(exchange.caller, dossier->handoff)) ||
            exchange.refuses(rules::check_worker_class(exchange.caller, dossier->handoff.worker_class)))
          return;
        if (dossier->handoff.panel() != nullptr)
          return exchange.respond(refusal(rules::answered_by_its_seats(dossier->handoff)));
        const Attempt* attempt = dossier->handoff.active_attempt();
        if (attempt == nullptr || attempt->provenance.transport != name_of(RouteKind::human)) {
          return exchange.respond(refusal(
              {Code::wrong_state,
               fmt::format("Handoff '{}' is not with a person. A route of the kind human must have taken it; "
                           "`bailiff show` says where it stands.",
                           id)}));
        }
        const std::string token =
            rules::attempt_credential(exchange.services().plane.identity(), attempt->id);
        exchange.respond({200, json::Object{{"attempt_id", attempt->id},
                                            {"token", token},
                                            {"url", exchange.api.url() + "/#link=" + token},
                                            {"expires_at", to_rfc3339(attempt->expires_at)}}});
      });
}

}  // namespace bailiff::api
