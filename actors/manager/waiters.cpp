#include "actors/manager/waiters.hpp"

#include <algorithm>

namespace bailiff {

void Waiters::add(HandoffKey key, GetHandoff call, Instant until) {
  const Id id{key, serial_++};
  waiters_.emplace(id, Waiter{std::move(call), until});
  deadlines_.emplace(until, id);
}

bool Waiters::awaits(HandoffKey key) const {
  return std::any_of(waiters_.lower_bound({key, 0}), waiters_.lower_bound({key + 1, 0}),
                     [](const auto& entry) { return !entry.second.call.respond.is_abandoned(); });
}

Waiters::Calls Waiters::take(HandoffKey key, const std::function<bool(const GetHandoff&)>& is_over) {
  Calls taken;
  for (auto entry = waiters_.lower_bound({key, 0}); entry != waiters_.end() && entry->first.first == key;) {
    const GetHandoff& call = entry->second.call;
    entry = call.respond.is_abandoned() || is_over(call) ? move_out(entry, taken) : std::next(entry);
  }
  return taken;
}

Waiters::Calls Waiters::take_overdue(Instant now) {
  Calls taken;
  while (!deadlines_.empty() && deadlines_.begin()->first <= now)
    move_out(waiters_.find(deadlines_.begin()->second), taken);
  return taken;
}

std::vector<HandoffKey> Waiters::keys() const {
  std::vector<HandoffKey> all;
  for (const auto& [id, waiter] : waiters_) {
    if (all.empty() || all.back() != id.first) all.push_back(id.first);
  }
  return all;
}

std::optional<Instant> Waiters::next_deadline() const {
  return deadlines_.empty() ? std::nullopt : std::optional(deadlines_.begin()->first);
}

Waiters::Entry Waiters::move_out(Entry entry, Calls& into) {
  deadlines_.erase({entry->second.until, entry->first});
  if (!entry->second.call.respond.is_abandoned()) into.push_back(std::move(entry->second.call));
  return waiters_.erase(entry);
}

}  // namespace bailiff
