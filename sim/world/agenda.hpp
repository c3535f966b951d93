#pragma once

#include <functional>
#include <map>

#include "platform/clock.hpp"

namespace bailiff::sim {

/// Virtual time, and what is to happen outside the server. The story starts at 0, after the set-up.
class Agenda {
 public:
  using Event = std::function<void()>;

  [[nodiscard]] Millis now() const { return now_; }
  void move_to(Millis time) { now_ = std::max(now_, time); }

  /// Events of one moment happen in the order given.
  void at(Millis time, Event event) { events_.emplace(std::max(time, now_), std::move(event)); }
  void after(Millis delay, Event event) { at(now_ + delay, std::move(event)); }

  [[nodiscard]] Millis next_time() const { return events_.empty() ? Millis::max() : events_.begin()->first; }
  void run_next() { events_.extract(events_.begin()).mapped()(); }
  void clear() { events_.clear(); }

 private:
  Millis now_ = -1min;
  std::multimap<Millis, Event> events_;
};

}  // namespace bailiff::sim
