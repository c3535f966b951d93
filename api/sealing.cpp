#include "api/sealing.hpp"

#include "persistence/store.hpp"
#include "rules/reviews/sealing.hpp"

namespace bailiff::api {
namespace {

using SeatIds = std::set<std::string>;

/// A measurement, or another gate's seat, may have been carried a sealed vote. An item's own verdict is
/// there to be acted on, wherever it came from.
bool tells_a_sealed_vote(Store& store, std::string id, const Caller& caller,
                         const std::vector<Route>& routes) {
  for (SeatIds seen; seen.insert(id).second;) {
    const auto key = store.find(id);
    if (!key) return false;
    const Handoff handoff = store.with_kin(store.handoff(*key));
    if (rules::is_sealed_from(caller, handoff, routes)) return true;
    if (seen.size() == 1 && !handoff.aside() && !handoff.is_seat()) return false;
    if (handoff.result) id = handoff.attempts.back().provenance.carried_from.value_or(id);
  }
  return false;
}

SeatIds sealed_among(Store& store, SeatIds ids, const Caller& caller, const std::vector<Route>& routes) {
  std::erase_if(ids, [&](const std::string& id) {
    bool is_sealed = false;
    // Damage is reported by whoever reads that one.
    damage_in([&] { is_sealed = tells_a_sealed_vote(store, id, caller, routes); });
    return !is_sealed;
  });
  return ids;
}

void respond_sealed(const Exchange& exchange, bool must_be_whole, Response response) {
  SeatIds shown = response.ok() ? rules::seats_shown_in(response.body) : SeatIds();
  if (shown.empty()) return exchange.respond(std::move(response));
  exchange.read([shown = std::move(shown), caller = exchange.caller, &routes = exchange.services().routes](
                    Store& store) { return sealed_among(store, shown, caller, routes); },
                [respond = exchange.respond, must_be_whole,
                 held = std::make_shared<Response>(std::move(response))](const SeatIds& sealed) {
                  if (!sealed.empty() && must_be_whole) return respond(refusal(rules::vote_is_sealed()));
                  if (!sealed.empty()) rules::seal(held->body, sealed);
                  respond(std::move(*held));
                });
}

// Before the receipt is written, or its result would be lost to that consumer.
void consume_unless_sealed(const Operation& operation, const Exchange& exchange) {
  const auto is_sealed = [handoff_id = json::string_at(exchange.body, "handoff_id"),
                          event_id = json::optional_string_at(exchange.body, "event_id"),
                          caller = exchange.caller, &routes = exchange.services().routes](Store& store) {
    const auto event = event_id ? store.find_event(*event_id) : std::nullopt;
    const auto announced = event ? store.event(*event).handoff : std::nullopt;
    return !sealed_among(store, {announced ? store.handoff(*announced).id : handoff_id}, caller, routes)
                .empty();
  };
  exchange.read(is_sealed, [&operation, exchange](bool is_refused) {
    Exchange admitted = exchange;
    is_refused ? exchange.respond(refusal(rules::vote_is_sealed())) : operation.handle(admitted);
  });
}

}  // namespace

void handle_with_votes_sealed(const Operation& operation, Exchange& exchange) {
  const bool reads_results = operation.scope == Scope::observe || operation.scope == Scope::manage;
  if (!reads_results || !rules::could_vote(exchange.caller, exchange.services().routes))
    return operation.handle(exchange);
  const Exchange plain{.api = exchange.api,
                       .executor = exchange.executor,
                       .caller = exchange.caller,
                       .respond = exchange.respond};
  exchange.respond = [plain, must_be_whole = operation.output == "Bundle"](Response response) {
    respond_sealed(plain, must_be_whole, std::move(response));
  };
  operation.output == "Consumed" ? consume_unless_sealed(operation, exchange) : operation.handle(exchange);
}

}  // namespace bailiff::api
