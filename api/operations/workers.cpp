#include <fmt/core.h>

#include "api/operations/attempts.hpp"
#include "api/operations/handlers.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

json::Value lease_view(const Grant& grant) {
  json::Object view = head_of(grant.packet);
  view["question"] = read_part(grant.packet.question);
  view["lease_token"] = grant.lease_token;
  view["lease_ms"] = grant.lease.count();
  view["expires_at"] = to_rfc3339(grant.expires_at);
  return view;
}

Response granted(const std::vector<Grant>& grants) {
  json::Object reply;
  json::Array& attempts = reply["attempts"].emplace_array();
  for (const Grant& grant : grants) attempts.push_back(lease_view(grant));
  return {200, std::move(reply)};
}

Problem no_such_attempt(std::string_view id) {
  return {Code::not_found, fmt::format("You have no attempt '{}'. Use the attempt_id of your claim.", id)};
}

/// A lease token is derived from its attempt's id, so a wrong one is refused without troubling an actor.
void send_about_attempt(const Exchange& exchange, std::optional<Outcome> outcome) {
  const StoreIdentity& store = exchange.services().plane.identity();
  const std::string id = json::string_at(exchange.body, "attempt_id");
  const auto place = rules::read_attempt_id(id, store);
  if (!place) return exchange.respond(refusal(void_or_absent(id, store, no_such_attempt(id))));
  if (!same_secret(json::string_at(exchange.body, "lease_token"), rules::lease_token(store, id))) {
    return exchange.respond(refusal(field_problem(
        Code::lease_lost, "/lease_token", "is not this attempt's. Use the one that came with its claim")));
  }
  exchange.send(AttemptCall{exchange.caller.name, place->first, place->second,
                            outcome ? std::make_shared<const Outcome>(std::move(*outcome)) : nullptr,
                            exchange.write().respond});
}

}  // namespace

void claim(Exchange& exchange) {
  const json::Value& body = exchange.body;
  Claimant worker{exchange.caller, json::string_at(body, "worker_session_id"),
                  json::string_at(body, "worker_class"),
                  json::strings_of(json::member(body, "capabilities"))};
  if (exchange.refuses(rules::check_worker_class(exchange.caller, worker.worker_class))) return;
  const std::int64_t lease_ms = json::integer_at(body, "lease_ms");
  exchange.send(Claim{.worker = std::make_shared<const Claimant>(std::move(worker)),
                      .request_key = exchange.request_key,
                      .lease = lease_ms > 0 ? std::optional(Millis(lease_ms)) : std::nullopt,
                      .wait = Millis(json::integer_at(body, "wait_ms")),
                      .max = static_cast<std::size_t>(json::integer_at(body, "max", 1)),
                      .respond = exchange.rendering<std::vector<Grant>>(granted)});
}

void get_attempt(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "attempt_id");
  with_attempt(exchange, id, Parts::all, no_such_attempt(id),
               [exchange](const Dossier& dossier, const Attempt& attempt) {
                 if (attempt.owner != exchange.caller.name || attempt.is_by_hand())
                   return exchange.respond(refusal(no_such_attempt(attempt.id)));
                 if (exchange.refuses(rules::check_reach(exchange.caller, dossier.handoff))) return;
                 if (attempt.status != AttemptStatus::active)
                   return exchange.respond(refusal(rules::lease_lost(attempt)));
                 exchange.respond({200, lease_view(rules::grant_of(dossier, attempt,
                                                                   exchange.services().plane.identity()))});
               });
}

void heartbeat(Exchange& exchange) {
  send_about_attempt(exchange, std::nullopt);
}

void complete(Exchange& exchange) {
  auto answer = answer_in(exchange.body);
  answer ? send_about_attempt(exchange, std::move(*answer)) : exchange.respond(refusal(answer.error()));
}

void fail(Exchange& exchange) {
  send_about_attempt(exchange,
                     Failure{.code = "worker_failed",
                             .detail = json::string_at(exchange.body, "reason"),
                             .partial_reply = json::string_at(exchange.body, "partial_text"),
                             .retry_after = Millis(json::integer_at(exchange.body, "retry_after_ms"))});
}

void release(Exchange& exchange) {
  send_about_attempt(exchange, Failure{.blame = Blame::runtime,
                                       .code = "released",
                                       .detail = "The worker gave its lease back.",
                                       .partial_reply = json::string_at(exchange.body, "partial_text")});
}

}  // namespace bailiff::api
