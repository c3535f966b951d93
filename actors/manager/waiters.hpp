#pragma once

#include <map>
#include <set>

#include "messages/calls.hpp"

namespace bailiff {

/// The calls that are waiting for a handoff to settle.
class Waiters {
 public:
  using Calls = std::vector<GetHandoff>;

  void add(HandoffKey key, GetHandoff call, Instant until);

  /// Whether anyone is still there to hear of it.
  [[nodiscard]] bool awaits(HandoffKey key) const;

  /// Removes the calls about one handoff for which `is_over` holds, and those that were abandoned.
  Calls take(HandoffKey key, const std::function<bool(const GetHandoff&)>& is_over);
  Calls take_overdue(Instant now);

  [[nodiscard]] std::vector<HandoffKey> keys() const;
  [[nodiscard]] std::optional<Instant> next_deadline() const;

 private:
  /// A handoff and a serial number.
  using Id = std::pair<HandoffKey, std::uint64_t>;
  struct Waiter {
    GetHandoff call;
    Instant until;
  };
  using Entry = std::map<Id, Waiter>::iterator;

  Entry move_out(Entry entry, Calls& into);

  std::map<Id, Waiter> waiters_;
  std::set<std::pair<Instant, Id>> deadlines_;
  std::uint64_t serial_ = 0;
};

}  // namespace bailiff
