#include "api/operations/handlers.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/intake.hpp"
#include "rules/spend/estimate.hpp"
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

void put_budget(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "session_id");
  if (exchange.refuses(rules::check_session(exchange.caller, id))) return;
  exchange.amend(NewCap{id, cap_from(exchange.body)});
}

void get_budget(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "session_id");
  const auto token = token_of_account(id);
  if (token != exchange.caller.name &&
      exchange.refuses(token ? exchange.check_whole_view() : rules::check_session(exchange.caller, id)))
    return;
  const Lookup lookup{.account_of = id, .owner_of = rules::owner_to_check(exchange.caller, id)};
  exchange.read([lookup](Store& store) { return store.look_up(lookup); },
                [exchange](const Found& found) {
                  if (!exchange.refuses(rules::check_session_owner(exchange.caller, found.owner)))
                    exchange.respond({200, view_of(found.account)});
                });
}

void estimate(Exchange& exchange) {
  const json::Value supposed = json::member(exchange.body, "budget");
  if (exchange.body.is_object()) exchange.body.get_object().stable_erase("budget");
  auto given = rules::intake(std::move(exchange.body), exchange.caller.name);
  if (!given) return exchange.respond(refusal(given.error()));
  if (exchange.refuses(rules::check_authority(*given, exchange.caller))) return;

  Lookup lookup{.handoff = {given->handoff.id},
                .parts = Parts::all_but_question,
                .account_of = given->handoff.source_session_id(),
                .limits = exchange.caller.limits,
                .answers_at = given->handoff.gate};
  if (given->handoff.semantic) {
    lookup.handoff.push_back(given->derived_id);
    lookup.submission = std::make_shared<const Submission>(*given);
  }
  exchange.read([lookup](Store& store) { return store.look_up(lookup); },
                [exchange, supposed, submission = std::move(*given)](Found found) {
                  if (!supposed.is_null()) found.account.budget.cap = cap_from(supposed);
                  exchange.send(GetRouteTable{exchange.rendering<RouteTable>(
                      [submission, found = std::move(found)](const RouteTable& routes) {
                        const auto reply = rules::estimate(found, submission, *routes);
                        return reply ? Response{200, *reply} : refusal(reply.error());
                      })});
                });
}

}  // namespace bailiff::api
