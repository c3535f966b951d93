#include <algorithm>

#include "api/operations/handlers.hpp"
#include "messages/views.hpp"
#include "persistence/store.hpp"
#include "rules/effects/consumption.hpp"

namespace bailiff::api {
namespace {

void consume_source(const Exchange& exchange, SubjectKind kind, std::string_view id_member) {
  const json::Value& body = exchange.body;
  auto checkpoint = exchange.checkpoint(json::member(body, "checkpoint"), "/checkpoint");
  if (!checkpoint) return exchange.respond(refusal(checkpoint.error()));
  Consumption terms{json::string_at(body, "consumer"),
                    json::optional_string_at(body, "fingerprint"),
                    json::optional_string_at(body, "result_hash"),
                    json::member(body, "hold") == true,
                    std::move(*checkpoint),
                    kind,
                    json::string_at(body, id_member)};
  if (std::ranges::count(exchange.services().consumers, terms.consumer, &Consumer::name) > 0)
    return exchange.respond(refusal(rules::reserved_consumer()));
  exchange.amend(std::move(terms), add_contents);
}

}  // namespace

void consume(Exchange& exchange) {
  consume_source(exchange, SubjectKind::handoff, "handoff_id");
}

void consume_event(Exchange& exchange) {
  consume_source(exchange, SubjectKind::event, "event_id");
}

void ack(Exchange& exchange) {
  exchange.amend(Acknowledgement{json::string_at(exchange.body, "receipt_id")});
}

void settle_effect(Exchange& exchange) {
  exchange.amend(Settlement{json::string_at(exchange.body, "receipt_id"),
                            json::integer_at(exchange.body, "call", 1),
                            json::member(exchange.body, "applied") == true});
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
        const auto with_words = [&](const OpenEffect& effect) {
          json::Object view = view_of(effect);
          const auto said = exchange.services().last_words->about(effect.receipt.id);
          view["said"] = json::string_or_null(effect.is_pruned ? std::nullopt : said);
          return view;
        };
        exchange.respond(exchange.page("effects", page.first, with_words, page.second));
      });
}

}  // namespace bailiff::api
