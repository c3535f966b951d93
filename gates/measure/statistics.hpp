#pragma once

#include <cstdint>
#include <optional>

namespace bailiff::gates {

/// How often one verdict was given, and how often the label was the same.
struct Score {
  std::int64_t count = 0;
  std::int64_t right = 0;

  /// The one-sided Clopper-Pearson bound: the true share of right ones is below it with at most this `risk`.
  [[nodiscard]] double lower(double risk) const;
  /// How many times as many it would take for that bound to reach `target`, if the share stayed as it is.
  [[nodiscard]] std::optional<double> growth_to_reach(double target, double risk) const;
};

/// Verdicts against labels.
struct Confusion {
  Score passes;
  Score rejects;
  /// With those that got no verdict.
  std::int64_t labelled = 0;
  std::int64_t labelled_pass = 0;

  void add(std::optional<bool> verdict, bool label);

  [[nodiscard]] std::int64_t decided() const { return passes.count + rejects.count; }
  [[nodiscard]] std::int64_t right() const { return passes.right + rejects.right; }
  // These two are over the decided items, and nothing where that is not defined.
  [[nodiscard]] std::optional<double> accuracy() const;
  [[nodiscard]] std::optional<double> kappa() const;
  [[nodiscard]] bool mostly_passes() const { return 2 * labelled_pass >= labelled; }
  /// What always giving the commoner label would score.
  [[nodiscard]] double base_rate() const;
};

/// McNemar's exact test: the chance of so uneven a split, if two judges were equally good. Each argument
/// counts the items that only one of them got right.
[[nodiscard]] double chance_of_split(std::int64_t only_one, std::int64_t only_other);

struct Estimate {
  double rate = 0;
  double low = 0;
  double high = 0;
};

/// The share of items that the labeller would pass, by prediction-powered inference with a tuned weight
/// (PPI++). `sample` is a random one with at least one item, and `rest` counts the judge's passes, as
/// `right`, among all the others.
[[nodiscard]] Estimate corrected_rate(const Confusion& sample, const Score& rest, double risk);

[[nodiscard]] inline double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace bailiff::gates
