#include <fmt/core.h>

#include "api/handlers.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "rules/authority.hpp"
#include "rules/outcome.hpp"
#include "rules/validation.hpp"
#include "persistence/store.hpp"

namespace bailiff::api {
namespace {

constexpr std::size_t max_text_bytes = std::size_t{4} << 20;
constexpr std::size_t max_usage_bytes = 2048;

json::Value lease_view(const Grant& grant) {
  json::Value view = read_part(to_text(grant.packet));
  view.as_object().insert({{"lease_token", grant.lease_token}, {"lease_ms", grant.lease.count()}, {"expires_at", to_rfc3339(grant.expires_at)}});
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
  if (!place) return exchange.respond(refusal(no_such_attempt(id)));
  if (!same_secret(json::string_at(exchange.body, "lease_token"), rules::lease_token(store, id))) {
    return exchange.respond(refusal(field_problem(
        Code::lease_lost, "/lease_token", "is not this attempt's. Use the one that came with its claim")));
  }
  exchange.send(AttemptCall{exchange.caller.name, place->first, place->second,
                            outcome ? std::make_shared<const Outcome>(std::move(*outcome)) : nullptr,
                            exchange.write().respond});
}

Expected<std::string> reply_in(const json::Value& body) {
  const json::Value* output = json::find(body, "output");
  const auto text = json::optional_string_at(body, "text");
  if (text ? output != nullptr && !output->is_null() : output == nullptr) {
    return field_problem(Code::invalid_request, "/output", "or text must be given, and not both");
  }
  return text ? *text : json::write(*output);
}

}  // namespace

void claim(Exchange& exchange) {
  const json::Value& body = exchange.body;
  Worker worker{exchange.caller, json::string_at(body, "worker_session_id"),
                json::string_at(body, "worker_class"), json::strings_of(json::member(body, "capabilities"))};
  if (exchange.refuses(rules::check_worker_class(exchange.caller, worker.worker_class))) return;
  const std::int64_t lease_ms = json::integer_at(body, "lease_ms");
  exchange.send(Claim{.worker = std::make_shared<const Worker>(std::move(worker)),
                      .request_key = exchange.request_key,
                      .lease = lease_ms > 0 ? std::optional(Millis(lease_ms)) : std::nullopt,
                      .wait = Millis(json::integer_at(body, "wait_ms")),
                      .max = static_cast<std::size_t>(json::integer_at(body, "max", 1)),
                      .respond = exchange.rendering<std::vector<Grant>>(granted)});
}

void get_attempt(Exchange& exchange) {
  const StoreIdentity& identity = exchange.services().plane.identity();
  const std::string id = json::string_at(exchange.body, "attempt_id");
  const auto place = rules::read_attempt_id(id, identity);
  if (!place) return exchange.respond(refusal(no_such_attempt(id)));
  exchange.read(
      [key = place->first](Store& store) {
        const bool exists = store.list({.after = key - 1, .limit = 1}) == std::vector{key};
        return exists ? store.dossier(key, Parts::all) : Dossier();
      },
      [exchange, id, identity, number = place->second](const Dossier& dossier) {
        const Handoff& handoff = dossier.handoff;
        if (number > std::ssize(handoff.attempts) || handoff.attempt(number).owner != exchange.caller.name)
          return exchange.respond(refusal(no_such_attempt(id)));
        if (exchange.refuses(rules::check_reach(exchange.caller, handoff))) return;
        const Attempt& attempt = handoff.attempt(number);
        if (attempt.status != AttemptStatus::active) return exchange.respond(refusal(rules::lease_lost(attempt)));
        exchange.respond({200, lease_view(rules::grant_of(dossier, attempt, identity))});
      });
}

void heartbeat(Exchange& exchange) {
  send_about_attempt(exchange, std::nullopt);
}

void complete(Exchange& exchange) {
  const json::Value& body = exchange.body;
  auto text = reply_in(body);
  if (!text) return exchange.respond(refusal(text.error()));
  if (json::write(json::member(body, "usage")).size() > max_usage_bytes) {
    return exchange.respond(
        refusal(field_problem(Code::too_large, "/usage", "must be at most 2048 bytes as JSON")));
  }
  const bool is_oversized =
      text->size() > (json::member(body, "text").is_null() ? rules::max_output_bytes : max_text_bytes);
  const json::Value& provenance = json::member(body, "provenance");
  send_about_attempt(exchange,
                     Answer{.text = std::move(*text),
                            .fingerprint = json::string_at(body, "fingerprint"),
                            .job_id = json::optional_string_at(body, "job_id"),
                            .subject_id = json::optional_string_at(body, "subject_id"),
                            .permissions_used = json::strings_of(json::member(body, "permissions_used")),
                            .provider = json::optional_string_at(provenance, "provider"),
                            .model = json::optional_string_at(provenance, "model"),
                            .usage = json::member(body, "usage"),
                            .is_oversized = is_oversized});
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
