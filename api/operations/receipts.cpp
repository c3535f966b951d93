#include <algorithm>

#include "api/operations/handlers.hpp"
#include "messages/views.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/effects/effects.hpp"

namespace bailiff::api {
namespace {

void consume_source(const Exchange& exchange, Lookup lookup, const Problem& if_absent) {
  const json::Value& body = exchange.body;
  auto checkpoint = exchange.checkpoint(json::member(body, "checkpoint"), "/checkpoint");
  if (!checkpoint) return exchange.respond(refusal(checkpoint.error()));
  rules::ConsumeTerms terms{exchange.caller,
                            json::string_at(body, "consumer"),
                            json::optional_string_at(body, "fingerprint"),
                            json::optional_string_at(body, "result_hash"),
                            json::member(body, "hold") == true,
                            std::move(*checkpoint)};
  if (std::ranges::count(exchange.services().consumers, terms.consumer, &Consumer::name) > 0)
    return exchange.respond(refusal(rules::reserved_consumer()));
  if (terms.checkpoint) {
    lookup.session_id = terms.checkpoint->session_id;
    lookup.owner_of = rules::owner_to_check(exchange.caller, terms.checkpoint->session_id);
  }
  exchange.send(Amend{exchange.write(add_contents), std::move(lookup),
                      [terms = std::move(terms), if_absent, &store = exchange.services().plane.identity()](
                          const Found& found, WallTime now) -> Expected<Decision> {
                        if (!found.dossier && !found.event) return if_absent;
                        if (auto problem = rules::check_session_owner(terms.caller, found.owner))
                          return *problem;
                        return rules::consume(found, terms, store, now);
                      }});
}

}  // namespace

void consume(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "handoff_id");
  consume_source(exchange, {{id}}, no_such_handoff(id));
}

void consume_event(Exchange& exchange) {
  consume_source(exchange, {.event_id = json::string_at(exchange.body, "event_id")},
                 {Code::not_found, "There is no such event. `bailiff event list` shows the ids."});
}

void ack(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "receipt_id");
  exchange.send(Amend{exchange.write(),
                      {.parts = Parts::all_but_question, .receipt_id = id},
                      [id, caller = exchange.caller](const Found& found, WallTime now) {
                        return rules::acknowledge(found, id, caller, now);
                      }});
}

void settle_effect(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "receipt_id");
  const bool applied = json::member(exchange.body, "applied") == true;
  exchange.send(Amend{exchange.write(),
                      {.parts = Parts::all_but_question, .receipt_id = id, .with_call = true},
                      [id, applied, call = json::integer_at(exchange.body, "call", 1),
                       caller = exchange.caller](const Found& found, WallTime now) {
                        return rules::settle(found, {id, call, applied}, caller, now);
                      }});
}

void list_effects(Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  const EffectFilter filter{named<Effect>(json::string_at(exchange.body, "effect")),
                            json::optional_string_at(exchange.body, "consumer"),
                            json::optional_string_at(exchange.body, "session_id"),
                            exchange.caller.limits,
                            *after,
                            exchange.limit()};
  exchange.read(
      [filter](Store& store) {
        const Listed listed = store.list_open_effects(filter);
        std::vector<OpenEffect> effects;
        effects.reserve(listed.keys.size());
        for (const std::int64_t number : listed.keys) effects.push_back(store.open_effect(number));
        return std::pair(std::move(effects), listed.resume_after);
      },
      [exchange](const auto& page) {
        exchange.respond(exchange.page(
            "effects", page.first, [](const OpenEffect& effect) { return view_of(effect); }, page.second));
      });
}

}  // namespace bailiff::api
