#include "actors/manager/claims.hpp"

namespace bailiff {

Claims::Id Claims::open(Claim call, Instant until) {
  const Id id = ++last_id_;
  if (call.request_key) {
    const auto earlier = by_key_.find(call.request_key->key);
    if (earlier != by_key_.end() && at(earlier->second).awaited == 0)
      close(earlier->second).call.respond(std::vector<Grant>());
    by_key_[call.request_key->key] = id;
  }
  open_.emplace(id, Open{std::move(call), until});
  return id;
}

Claims::Open Claims::close(Id id) {
  unpark(id);
  Open closed = std::move(open_.extract(id).mapped());
  if (const auto& request_key = closed.call.request_key) {
    if (const auto latest = by_key_.find(request_key->key); latest != by_key_.end() && latest->second == id)
      by_key_.erase(latest);
  }
  return closed;
}

void Claims::park(Id id) {
  parked_.emplace(at(id).call.worker->worker_class, id);
  deadlines_.emplace(at(id).until, id);
}

void Claims::unpark(Id id) {
  parked_.erase({at(id).call.worker->worker_class, id});
  deadlines_.erase({at(id).until, id});
}

std::optional<Claims::Id> Claims::next_parked(const std::string& worker_class, Id after) const {
  const auto next = parked_.upper_bound({worker_class, after});
  return next != parked_.end() && next->first == worker_class ? std::optional(next->second) : std::nullopt;
}

std::optional<std::pair<Instant, Claims::Id>> Claims::first_deadline() const {
  return deadlines_.empty() ? std::nullopt : std::optional(*deadlines_.begin());
}

std::vector<Claims::Id> Claims::abandoned() const {
  std::vector<Id> ids;
  for (const auto& [worker_class, id] : parked_) {
    if (open_.at(id).call.respond.is_abandoned()) ids.push_back(id);
  }
  return ids;
}

}  // namespace bailiff
