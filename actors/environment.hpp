#pragma once

#include "actors/outcomes_in_hand.hpp"
#include "adapters/adapter.hpp"
#include "adapters/services/last_words.hpp"
#include "adapters/services/outlet.hpp"
#include "persistence/store.hpp"
#include "platform/executor.hpp"
#include "platform/metrics.hpp"
#include "platform/random.hpp"

namespace bailiff {

/// Everything outside the actors. It outlives them, and they reach the world through nothing else.
struct Environment {
  const Clock& clock;
  Random& random;
  Store& store;
  /// The thread on which the store is used.
  Executor& store_executor;
  Metrics& metrics;

  std::vector<Route> routes;
  /// One for each route.
  std::vector<std::unique_ptr<Adapter>> adapters;
  Dispatch dispatch = Dispatch::none;
  std::vector<Consumer> consumers;
  /// One for each consumer.
  std::vector<Outlet> outlets;

  /// Others can reach this process over HTTP.
  bool listens = true;
  /// Leases beyond this many doze: between requests they hold neither their handoff nor its texts.
  std::size_t most_awake_leases = 1024;
  /// How many handoffs the manager reads at a time. It is ready after the first page of the queue.
  std::int64_t queue_page = 500;
  /// Its name in a cluster; empty unless worker nodes can join it.
  std::string member_name;
  /// Other servers may use the store too, so the actors run only under a tenure.
  bool shares_store = false;
  std::unique_ptr<OutcomesInHand> in_hand = std::make_unique<OutcomesInHand>();
  std::shared_ptr<LastWords> last_words = std::make_shared<LastWords>();
  std::vector<std::pair<Notice, Outlet>> notices;

  // These make the adapters and the outlets, which take what they name from `variables`.

  void connect_routes(Processes& processes, Http& http, const Variables& variables) {
    for (Route& route : routes) {
      route.obstacle = obstacle_to(route, variables, listens);
      adapters.push_back(make_adapter(route, processes, http, variables));
    }
  }
  void connect_consumers(Processes& processes, Http& http, const Variables& variables) {
    for (const Consumer& consumer : consumers) outlets.emplace_back(consumer, processes, http, variables);
  }
  void connect_notice(const Notice& notice, Processes& processes, Http& http, const Variables& variables) {
    notices.emplace_back(notice, Outlet(notice.recipient, processes, http, variables));
  }
};

}  // namespace bailiff
