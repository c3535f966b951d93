#include "api/operations/handlers.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/intake.hpp"
#include "rules/spend/estimate.hpp"
#include "rules/spend/spend.hpp"

namespace bailiff::api {
namespace {

bool reaches_account(Store& store, const Caller& caller, const std::string& id) {
  if (const auto token = token_of_account(id)) return token == caller.name;
  return !rules::check_session(caller, id) &&
         !(rules::owner_to_check(caller, id) && rules::check_session_owner(caller, store.owner_of(id)));
}

struct BudgetPage {
  std::vector<Account> accounts;
  std::int64_t total = 0;
  json::Array views;
};

/// A cap stops a session well before it is spent if the next call could cost more than is left. Only the
/// manager knows that, and says so of each handoff that waits.
void add_views(const Exchange& exchange, const std::shared_ptr<BudgetPage>& page) {
  constexpr std::int64_t handoffs_looked_at = 20;
  while (page->views.size() < page->accounts.size()) {
    const Account& account = page->accounts[page->views.size()];
    page->views.emplace_back(view_of(account)).get_object()["is_stopped"] = false;
    if ((!account.budget.cap.micros && !account.budget.cap.tokens) || token_of_account(account.budget.id))
      continue;
    const HandoffFilter queued{
        .state = State::queued, .source_session_id = account.budget.id, .limit = handoffs_looked_at};
    return exchange.send(ListHandoffs{
        queued, exchange.continuing<HandoffPage>([exchange, page](const HandoffPage& found) {
          page->views.back().at("is_stopped") = std::ranges::any_of(found.sightings, [](const Sighting& one) {
            return one.waiting && one.waiting->cause == WaitCause::budget_reached;
          });
          add_views(exchange, page);
        })});
  }
  json::Object reply{{"total", page->total}};
  reply["budgets"] = std::move(page->views);
  exchange.respond({200, std::move(reply)});
}

}  // namespace

void list_budgets(Exchange& exchange) {
  const auto read = [caller = exchange.caller, offset = json::integer_at(exchange.body, "offset"),
                     limit = exchange.limit()](Store& store) {
    auto page = std::make_shared<BudgetPage>();
    for (Account& account : store.largest_accounts(INT64_MAX)) {
      if (reaches_account(store, caller, account.budget.id) && page->total++ >= offset &&
          std::ssize(page->accounts) < limit)
        page->accounts.push_back(std::move(account));
    }
    return page;
  };
  exchange.read(read, [exchange](const std::shared_ptr<BudgetPage>& page) { add_views(exchange, page); });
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
