#include <ranges>

#include "api/operations/handlers.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/intake.hpp"
#include "rules/spend/estimate.hpp"
#include "rules/spend/spend.hpp"

namespace bailiff::api {
namespace {

bool reaches_account(Store& store, const Caller& caller, const Account& account) {
  const std::string& id = account.budget.id;
  // A token's spend is that of its sessions once more, so it is of interest only beside a cap.
  if (const auto token = token_of_account(id))
    return account.budget.cap.is_set() && (token == caller.name || !caller.limits.narrow_the_view());
  return !rules::check_session(caller, id) &&
         !(rules::owner_to_check(caller, id) && rules::check_session_owner(caller, store.owner_of(id)));
}

struct Budgets {
  /// By what they have spent.
  std::vector<Account> accounts;
  /// The places of those that have a cap and queued work, and have yet to be asked about.
  std::vector<std::size_t> doubtful;
  std::set<std::string> stopped;
};

HandoffFilter queued_for(const Account& account, const Caller& caller) {
  constexpr std::int64_t handoffs_looked_at = 1000;
  HandoffFilter filter{.state = State::queued, .limits = caller.limits, .limit = handoffs_looked_at};
  if (!token_of_account(account.budget.id)) filter.source_session_id = account.budget.id;
  return filter;
}

void respond_with_page(const Exchange& exchange, Budgets& budgets) {
  const auto is_stopped = [&](const Account& account) { return budgets.stopped.contains(account.budget.id); };
  std::ranges::stable_partition(budgets.accounts, is_stopped);
  json::Object reply{{"total", budgets.accounts.size()}};
  json::Array& views = reply["budgets"].emplace_array();
  for (const Account& account : budgets.accounts |
                                    std::views::drop(json::integer_at(exchange.body, "offset")) |
                                    std::views::take(exchange.limit()))
    views.emplace_back(view_of(account)).get_object()["is_stopped"] = is_stopped(account);
  exchange.respond({200, std::move(reply)});
}

/// A cap stops work well before it is spent if the next call could cost more than is left. Only the manager
/// knows that, and says so of each handoff that waits.
void find_stopped(const Exchange& exchange, const std::shared_ptr<Budgets>& budgets) {
  if (budgets->doubtful.empty()) return respond_with_page(exchange, *budgets);
  const Account& account = budgets->accounts[budgets->doubtful.back()];
  budgets->doubtful.pop_back();
  const auto note = [exchange, budgets, id = account.budget.id](const HandoffPage& queued) {
    if (std::ranges::any_of(queued.sightings, [&](const Sighting& one) {
          return one.waiting && one.waiting->capped_account == id;
        }))
      budgets->stopped.insert(id);
    find_stopped(exchange, budgets);
  };
  exchange.send(ListHandoffs{queued_for(account, exchange.caller), exchange.continuing<HandoffPage>(note)});
}

}  // namespace

void list_budgets(Exchange& exchange) {
  const auto read = [caller = exchange.caller](Store& store) {
    auto budgets = std::make_shared<Budgets>();
    const bool has_a_queue = store.count(State::queued) > 0;
    for (Account& account : store.largest_accounts(INT64_MAX)) {
      if (!reaches_account(store, caller, account)) continue;
      if (has_a_queue && account.budget.cap.is_set() && !store.list(queued_for(account, caller)).keys.empty())
        budgets->doubtful.push_back(budgets->accounts.size());
      budgets->accounts.push_back(std::move(account));
    }
    return budgets;
  };
  exchange.read(read,
                [exchange](const std::shared_ptr<Budgets>& budgets) { find_stopped(exchange, budgets); });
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
