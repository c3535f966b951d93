#pragma once

#include "gates/measure/statistics.hpp"
#include "rules/panels/count.hpp"

// How far judges agree with labels, and which verdicts that earns them. A judge is a rung, and so decides by
// the very rule that a ladder goes by.
namespace bailiff::gates {

struct Labelled {
  bool label = false;
  rules::Votes votes;
};

[[nodiscard]] Confusion confusion_of(const Rung& judge, std::span<const Labelled> items);

/// Over the items that both decide.
struct Contrast {
  std::int64_t only_first_right = 0;
  std::int64_t only_second_right = 0;

  [[nodiscard]] double chance() const { return chance_of_split(only_first_right, only_second_right); }
};
[[nodiscard]] Contrast contrast_of(const Rung& first, const Rung& second, std::span<const Labelled> items);

struct Earning {
  /// With the verdicts that it has earned, which may be none.
  Rung rung;
  /// On the items that reach it.
  Confusion tested;

  [[nodiscard]] bool has_any() const { return rung.may_pass || rung.may_reject; }
  [[nodiscard]] std::int64_t taken() const {
    return (rung.may_pass ? tested.passes.count : 0) + (rung.may_reject ? tested.rejects.count : 0);
  }
};

struct Ladder {
  /// One for each judge, in order.
  std::vector<Earning> earnings;
  /// How many of the items none of them takes.
  std::int64_t left = 0;
  /// That of each test. They share one, so that all hold at once.
  double risk = 0;
};

/// With `confidence`, each verdict that is earned is right at least as often as `target`.
[[nodiscard]] Ladder ladder_for(std::span<const Rung> judges, std::vector<Labelled> items, double target,
                                double confidence);

}  // namespace bailiff::gates
