#include "actors/manager/manager.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff {
namespace {

constexpr std::int64_t accounts_per_page = 1000;

}  // namespace

void ManagerActor::learn(const RouteNews& news) {
  const bool has_changed = dispatcher_.learn(news.route, news.key, news.trouble, now().steady);
  const Route& route = dispatcher_.routes()[news.route].route;
  const std::string name = route.node.empty() ? route.name : route.name + " on node " + route.node;
  rules::Experience& experience = dispatcher_.experience(news.route);
  experience.end_call(news.key, news.lesson.was_read ? std::optional(now().steady) : std::nullopt);
  if (experience.learn(news.lesson)) log::warn("judge {}: {}", name, way_around(news.lesson.refused.value()));
  const std::optional<rules::Pause>& pause = dispatcher_.routes()[news.route].pause;
  if (has_changed && pause) {
    log::warn("judge {} is paused for {} s. {}", name,
              std::chrono::ceil<std::chrono::seconds>(pause->until - now().steady).count(), pause->reason);
  } else if (has_changed) {
    log::info("judge {} is open again", name);
  }
  if (has_changed && pause && pause->needs_mending) refresh_awaited();
  dispatch();
}

void ManagerActor::learn(const NodeChanged& news) {
  if (news.presence != Presence::here) {
    dispatcher_.withdraw_node(news.node, news.presence);
  } else if (dispatcher_.admit_node(news.node, news.routes)) {
    load({.state = State::queued}, [this] { dispatch(); });
  }
  if (news.presence == Presence::gone) refresh_awaited();
  dispatch();
}

void ManagerActor::stop_awaiting_nodes() {
  if (!nodes_due_ || now().steady < *nodes_due_) return;
  nodes_due_.reset();
  refresh_awaited();
}

// Some waits end once only a person could get the work going.
void ManagerActor::refresh_awaited() {
  for (const HandoffKey key : waiters_.keys()) refresh(key);
}

void ManagerActor::recall_refusals(const std::function<void()>& then) {
  store_.read([](Store& store) { return store.observations(); },
              [this, then](const Expected<std::vector<Observation>>& observed) {
                if (!observed) return give_up(observed.error());
                for (std::size_t place = 0; place < environment_.routes.size(); ++place) {
                  const Route& route = environment_.routes[place];
                  if (const auto own = std::ranges::find(*observed, route.name, &Observation::route);
                      own != observed->end())
                    dispatcher_.experience(place).recall(own->refusals, route, now().wall);
                }
                then();
              });
}

void ManagerActor::load_accounts(std::int64_t after, const std::function<void()>& then) {
  store_.read([after](Store& store) { return store.accounts(after, accounts_per_page); },
              [this, then](const Expected<std::vector<Account>>& page) {
                if (!page) return give_up(page.error());
                for (const Account& account : *page) dispatcher_.treasury().update(account);
                std::ssize(*page) < accounts_per_page ? then() : load_accounts(page->back().budget.key, then);
              });
}

void ManagerActor::update(const Account& account) {
  if (!dispatcher_.treasury().update(account)) return;
  HandoffFilter its_own{.state = State::queued};
  if (!token_of_account(account.budget.id)) its_own.source_session_id = account.budget.id;
  load(its_own, [this] { dispatch(); });
}

// While a session has calls running, one of them ends soon, and brings us here again.
void ManagerActor::end_waits_at_cap(const std::vector<Account>& accounts) {
  const auto is_at_rest = [this](const Account& account) {
    return dispatcher_.treasury().is_at_rest(account.budget.id);
  };
  if (std::ranges::none_of(accounts, is_at_rest)) return;
  for (const HandoffKey key : waiters_.keys()) {
    if (dispatcher_.is_over_budget(key)) refresh(key);
  }
  for (const auto& [origin, followers] : followers_) {
    if (dispatcher_.is_over_budget(origin)) refresh(origin);
  }
  for (const auto& [seat, panel] : awaited_through_) {
    if (is_awaited(panel) && dispatcher_.is_over_budget(seat)) refresh(seat);
  }
}

// A reservation can also go with no commit, as when a claim is refused. And a batch's stays for hours.
void ManagerActor::review_waits_if_idle() {
  if (!has_freed_a_slot_ || std::ranges::any_of(dispatcher_.routes(), &rules::RouteStatus::is_calling))
    return;
  has_freed_a_slot_ = false;
  for (const HandoffKey key :
       dispatcher_.treasury().is_empty() ? std::vector<HandoffKey>() : waiters_.keys()) {
    if (!leases_.contains(key)) refresh(key);
  }
}

void ManagerActor::list(const ListRoutes& call) {
  store_.read(
      [id = call.handoff_id](Store& store) {
        const auto key = id ? store.find(*id) : std::nullopt;
        return std::pair(store.observations(),
                         key ? std::optional(store.with_kin(store.handoff(*key))) : std::nullopt);
      },
      [this, call](const auto& found) {
        if (!found) return call.respond(found.error());
        const auto& [observed, handoff] = *found;
        if (call.handoff_id && !handoff) return call.respond(no_such_handoff(*call.handoff_id));
        if (auto problem = handoff ? rules::check_reach(call.caller, *handoff) : std::nullopt)
          return call.respond(*problem);
        call.respond(rules::describe_routes(observed, handoff ? &*handoff : nullptr, situation(0)));
      });
}

std::optional<std::size_t> ManagerActor::place_of_route(const Attempt& attempt) {
  if (const auto& node = attempt.provenance.node)
    return dispatcher_.place_on_node(*node, attempt.provenance.route.value_or(""));
  const auto& routes = environment_.routes;
  const auto route = std::ranges::find(routes, attempt.provenance.route.value_or(""), &Route::name);
  return route != routes.end() ? std::optional<std::size_t>(route - routes.begin()) : std::nullopt;
}

rules::Situation ManagerActor::situation(HandoffKey key) const {
  return {dispatcher_.routes(), roster_, dispatcher_.treasury(), is_wanted(key),
          environment_.listens, now(),   nodes_due_.has_value(), stranded_ > 0};
}

}  // namespace bailiff
