#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "platform/clock.hpp"
#include "platform/random.hpp"

namespace bailiff::sim {

/// A time between two bounds, both included.
struct Span {
  Millis least{};
  Millis most{};
};

/// SplitMix64. All draws are integers, because the standard's distributions differ between libraries.
class Dice final : public Random {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() override { return scrambled(state_ += 0x9E3779B97F4A7C15); }

  std::size_t below(std::size_t bound) { return next() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(most - least + 1));
  }
  Millis within(Span span) { return Millis(between(span.least.count(), span.most.count())); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  static constexpr std::uint64_t scrambled(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

 private:
  std::uint64_t state_;
};

}  // namespace bailiff::sim
