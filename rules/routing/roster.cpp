#include "rules/routing/roster.hpp"

#include <algorithm>

#include "rules/authority/authority.hpp"
#include "rules/panels/seating.hpp"

namespace bailiff::rules {
namespace {

constexpr Millis memory = 1min;

}  // namespace

bool has_all(const std::vector<std::string>& declared, const std::vector<std::string>& needed) {
  return std::ranges::all_of(
      needed, [&](const auto& capability) { return std::ranges::count(declared, capability) > 0; });
}

bool is_among(const Claimant& worker, const std::vector<Asker>& askers) {
  return std::ranges::any_of(askers, [&](const Asker& asker) {
    return asker.session_id == worker.session_id || asker.caller == worker.caller.name;
  });
}

void Roster::note(const std::shared_ptr<const Claimant>& worker, Instant time, Instant now) {
  seen_[{worker->worker_class, worker->caller.name, worker->session_id}] = {worker, time};
  if (now < next_sweep_) return;
  next_sweep_ = now + memory;
  std::erase_if(seen_, [&](const auto& entry) { return entry.second.at + memory < now; });
}

Roster::Match Roster::best_for(const Handoff& handoff, Instant now) const {
  Match best = Match::nobody;
  const std::vector<Asker> voters = seated_elsewhere(handoff);
  for (auto entry = seen_.lower_bound({handoff.worker_class, "", ""});
       best != Match::someone && entry != seen_.end() && std::get<0>(entry->first) == handoff.worker_class;
       ++entry) {
    const Claimant& worker = *entry->second.worker;
    if (entry->second.at + memory < now ||
        !reaches(worker.caller.limits, handoff.resource_id, handoff.askers))
      continue;
    if (!has_all(worker.capabilities, handoff.policy.capabilities)) {
      best = std::max(best, Match::lacks_capability);
    } else if (handoff.independent && is_among(worker, handoff.askers)) {
      best = std::max(best, Match::only_askers);
    } else {
      best = is_among(worker, voters) ? Match::only_voters : Match::someone;
    }
  }
  return best;
}

}  // namespace bailiff::rules
