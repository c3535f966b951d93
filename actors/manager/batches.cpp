#include "actors/manager/manager.hpp"

namespace bailiff {

void ManagerActor::note_batch(Lease& lease, HandoffKey key, const Attempt& attempt) {
  if (!attempt.is_in_a_batch() || lease.in_batch) return;
  lease.in_batch = std::make_shared<const BatchEntry>(BatchEntry{key, attempt.number, attempt.id});
  ++(lease.route ? dispatcher_.batching(*lease.route).attempts : stranded_);
  if (collects_) enlist(lease);
}

// A wait for an attempt in a batch is cut short only once the clerk has dealt with all that it was given.
void ManagerActor::enlist(Lease& lease) {
  if (!lease.in_batch || !lease.route || lease.is_enlisted || !environment_.routes.at(*lease.route).is_api())
    return;
  lease.is_enlisted = true;
  const bool is_new = std::exchange(lease.is_bound_for_a_batch, false);
  if (!is_new) ++dispatcher_.batching(*lease.route).unsettled;
  tell(staff_.clerk, Enlist{*lease.route, *lease.in_batch, is_new});
}

void ManagerActor::begin_collecting() {
  if (!staff_.clerk || std::exchange(collects_, true)) return;
  for (auto& [key, lease] : leases_) enlist(lease);
}

void ManagerActor::learn(const BatchesAtRest& news) {
  rules::Batching& batching = dispatcher_.batching(news.route);
  batching.unsettled -= news.enlisted;
  batching.trouble = news.trouble;
  // Its answer would take too long to show that the route is open.
  if (const auto probe = dispatcher_.routes()[news.route].probe; probe && news.has_ordered)
    learn(RouteNews{news.route, *probe});
  if (batching.unsettled == 0) refresh_awaited();
}

}  // namespace bailiff
