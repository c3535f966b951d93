#include "gates/measure/statistics.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>

namespace bailiff::gates {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

double lower_bound_of(double right, double count, double risk) {
  return right > 0 ? boost::math::ibeta_inv(right, count - right + 1, risk, InDoubles()) : 0;
}

}  // namespace

double Score::lower(double risk) const {
  return lower_bound_of(static_cast<double>(right), static_cast<double>(count), risk);
}

std::optional<double> Score::growth_to_reach(double target, double risk) const {
  constexpr double step = 1.02;
  constexpr int most_steps = 300;
  for (int steps = 0; steps < most_steps && right > 0 && ratio(right, count) > target; ++steps) {
    const double growth = std::pow(step, steps);
    if (lower_bound_of(growth * static_cast<double>(right), growth * static_cast<double>(count), risk) >=
        target)
      return growth;
  }
  return std::nullopt;
}

void Confusion::add(std::optional<bool> verdict, bool label) {
  ++labelled;
  labelled_pass += label ? 1 : 0;
  if (!verdict) return;
  Score& score = *verdict ? passes : rejects;
  ++score.count;
  score.right += *verdict == label ? 1 : 0;
}

std::optional<double> Confusion::accuracy() const {
  return decided() > 0 ? std::optional(ratio(right(), decided())) : std::nullopt;
}

std::optional<double> Confusion::kappa() const {
  const std::int64_t all = decided();
  const std::int64_t should_pass = passes.right + rejects.count - rejects.right;
  const std::int64_t by_chance = passes.count * should_pass + rejects.count * (all - should_pass);
  return by_chance < all * all ? std::optional(ratio(all * right() - by_chance, all * all - by_chance))
                               : std::nullopt;
}

double Confusion::base_rate() const {
  return ratio(std::max(labelled_pass, labelled - labelled_pass), labelled);
}

double chance_of_split(std::int64_t only_one, std::int64_t only_other) {
  if (only_one == only_other) return 1;
  const auto [fewer, more] = std::minmax(only_one, only_other);
  return std::min(1.0, 2 * boost::math::ibeta(static_cast<double>(more), static_cast<double>(fewer + 1), 0.5,
                                              InDoubles()));
}

Estimate corrected_rate(const Confusion& sample, const Score& rest, double risk) {
  const std::int64_t checked = sample.decided();
  const double labelled = ratio(sample.passes.right + sample.rejects.count - sample.rejects.right, checked);
  if (rest.count == 0) return {labelled, labelled, labelled};
  const auto variance_of = [](double share) { return share * (1 - share); };
  const double judged = ratio(sample.passes.count, checked);
  const double judged_rest = ratio(rest.right, rest.count);
  const std::int64_t all = checked + rest.count;
  const double covariance = ratio(sample.passes.right, checked) - labelled * judged;
  const double spread = variance_of(ratio(sample.passes.count + rest.right, all)) * ratio(all, all - 1);
  // A judge that says nothing about the labels gets no weight, and the sample then speaks alone.
  const double weight = spread > 0 ? std::clamp(covariance / (ratio(all, rest.count) * spread), 0.0, 1.0) : 0;
  const double rate = labelled + weight * (judged_rest - judged);
  const double unexplained =
      variance_of(labelled) - 2 * weight * covariance + weight * weight * variance_of(judged);
  const double variance = weight * weight * variance_of(judged_rest) / static_cast<double>(rest.count) +
                          std::max(unexplained, 0.0) / static_cast<double>(checked);
  // That is zero if the sample shows no error, and this many may well be there unseen.
  const double unseen = 1 - std::pow(risk / 2, ratio(1, checked));
  const double margin = std::max(std::sqrt(2 * variance) * boost::math::erfc_inv(risk, InDoubles()), unseen);
  const auto as_share = [](double value) { return std::clamp(value, 0.0, 1.0); };
  return {as_share(rate), as_share(rate - margin), as_share(rate + margin)};
}

}  // namespace bailiff::gates
