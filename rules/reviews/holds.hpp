#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/clock.hpp"

namespace bailiff::rules {

/// Who has which review open. A hold only keeps people out of each other's way, so it is not stored: an open
/// page renews it.
class Holds {
 public:
  /// The ids of attempts, of which a person needs any one. The first that will do is taken.
  using Seats = std::vector<std::string>;

  /// A browser may run a hidden tab's timers only once a minute.
  static constexpr Millis lasts = 90s;

  /// Renews the caller's own, or takes a free one. False if others have them all, unless it `takes_over`.
  bool take(const Seats& seats, const std::string& caller, bool takes_over, Instant now);

  /// Always gives a seat. It is not let go while the answer may be on its way to the store.
  std::string take_to_answer(const Seats& seats, const std::string& caller, Instant now);

  void release(const Seats& seats, const std::string& caller, Instant now);

  /// By seat; empty for a free one.
  [[nodiscard]] std::vector<std::string> holders(const Seats& seats, Instant now) const;

 private:
  struct Hold {
    std::string holder;
    Instant until;
    Instant answers_until = Instant::min();
  };

  [[nodiscard]] const Hold* hold_on(const std::string& seat, Instant now) const;
  std::optional<std::string> choose(const Seats& seats, const std::string& caller, bool takes_over,
                                    Instant now);

  std::map<std::string, Hold> holds_;
  Instant next_sweep_ = Instant::min();
};

}  // namespace bailiff::rules
