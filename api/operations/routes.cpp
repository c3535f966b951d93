#include "api/operations/handlers.hpp"
#include "persistence/store.hpp"
#include "rules/spend/spend.hpp"

namespace bailiff::api {

void get_overview(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  exchange.read(
      [](Store& store) {
        constexpr std::int64_t most_sessions = 50;
        const Backlog backlog = store.backlog();
        json::Object counts{{"consumed", store.count(State::consumed)},
                            {"cancelled", store.count(State::cancelled)}};
        for (const auto& [state, count] : backlog.handoffs_by_state) counts[state] = count;
        json::Object overview{{"handoffs", std::move(counts)},
                              {"deliveries_owed", backlog.undelivered},
                              {"effects_in_doubt", backlog.in_doubt}};
        json::Array& sessions = overview["sessions"].emplace_array();
        for (const Account& account : store.largest_accounts(most_sessions)) {
          if (!token_of_account(account.budget.id)) sessions.emplace_back(view_of(account));
        }
        return overview;
      },
      [respond = exchange.respond](json::Object overview) { respond({200, std::move(overview)}); });
}

void list_routes(Exchange& exchange) {
  exchange.send(ListRoutes{exchange.caller, json::optional_string_at(exchange.body, "handoff_id"),
                           exchange.rendering<json::Array>([](json::Array routes) {
                             json::Object reply;
                             reply["routes"] = std::move(routes);
                             return Response{200, std::move(reply)};
                           })});
}

void get_cluster(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  exchange.send(
      ListNodes{exchange.rendering<json::Array>([peers = exchange.services().peers](json::Array nodes) {
        const std::int64_t epoch = peers != nullptr ? peers->epoch().value_or(0) : 0;
        json::Object reply{{"epoch", epoch > 0 ? json::Value(epoch) : json::Value()}};
        reply["servers"] = peers != nullptr ? peers->servers() : json::Array();
        reply["nodes"] = std::move(nodes);
        return Response{200, std::move(reply)};
      })});
}

}  // namespace bailiff::api
