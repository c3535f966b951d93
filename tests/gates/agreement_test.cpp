#include "gates/measure/agreement.hpp"

#include <algorithm>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "gates/share.hpp"
#include "sim/world/dice.hpp"

namespace bailiff::test {
namespace {

using gates::Labelled;

constexpr double target = 0.8;
constexpr int trials = 2000;

/// Judges that are each right this often in a thousand, whichever verdict they give and whatever the others
/// say.
std::vector<Labelled> made_up(sim::Dice& dice, std::size_t judges, std::int64_t right_in_1000,
                              std::size_t count) {
  std::vector<Labelled> items(count);
  for (Labelled& item : items) {
    item.label = dice.one_in(2);
    for (std::size_t i = 0; i < judges; ++i)
      item.votes.emplace_back((dice.between(1, 1000) <= right_in_1000) == item.label);
  }
  return items;
}

/// Each of three judges decides only its own third, so that their tests are independent: the worst case.
std::vector<Labelled> in_thirds(sim::Dice& dice, std::int64_t right_in_1000) {
  std::vector<Labelled> items = made_up(dice, 3, right_in_1000, 600);
  for (std::size_t i = 0; i < items.size(); ++i) {
    for (std::size_t judge = 0; judge < 3; ++judge) {
      if (judge != i % 3) items[i].votes[judge].reset();
    }
  }
  return items;
}

int trials_that_admit(const std::vector<Rung>& judges,
                      const std::function<std::vector<Labelled>(sim::Dice&)>& draw) {
  int admitting = 0;
  for (int seed = 1; seed <= trials; ++seed) {
    sim::Dice dice(seed);
    const gates::Ladder ladder = gates::ladder_for(judges, draw(dice), target, 0.9);
    admitting += std::ranges::any_of(ladder.earnings, &gates::Earning::has_any) ? 1 : 0;
  }
  return admitting;
}

std::vector<Labelled> repeated(std::initializer_list<std::pair<int, Labelled>> groups) {
  std::vector<Labelled> items;
  for (const auto& [count, item] : groups) items.insert(items.end(), count, item);
  return items;
}

}  // namespace

TEST_CASE("a judge just under the target is admitted in no more than the stated share of trials") {
  const std::vector<Rung> one{{{0}}};
  const std::vector<Rung> three{{{0}}, {{1}}, {{2}}};
  const int alone = trials_that_admit(one, [](sim::Dice& dice) { return made_up(dice, 1, 799, 300); });
  const int of_three = trials_that_admit(three, [](sim::Dice& dice) { return made_up(dice, 3, 799, 300); });
  const int apart = trials_that_admit(three, [](sim::Dice& dice) { return in_thirds(dice, 799); });
  INFO(fmt::format("{}, {} and {} of {}", alone, of_three, apart, trials));
  CHECK(std::max({alone, of_three, apart}) <= trials / 10);
  // A rule that admits nobody would pass that too.
  CHECK(std::min({alone, of_three, apart}) > trials / 100);
}

TEST_CASE("a judge well over the target earns both verdicts") {
  sim::Dice dice(1);
  const gates::Ladder ladder =
      gates::ladder_for(std::vector<Rung>{{{0}}}, made_up(dice, 1, 930, 300), target, 0.9);
  CHECK(ladder.earnings.at(0).rung == Rung{{0}, true, true});
  CHECK(ladder.left == 0);
}

TEST_CASE("a judge is tested on the items that reach it, and not on the easy ones that it never sees") {
  const auto items =
      repeated({{200, {false, {false, false}}}, {20, {true, {true, false}}}, {20, {false, {true, false}}}});
  const std::vector<Rung> judges{{{0}}, {{1}}};
  REQUIRE(gates::confusion_of(judges[1], items).rejects.lower(0.025) > target);

  const gates::Ladder ladder = gates::ladder_for(judges, items, target, 0.9);
  CHECK(ladder.earnings.at(0).rung == Rung{{0}, false, true});
  CHECK_FALSE(ladder.earnings.at(1).has_any());
  CHECK(ladder.left == 40);
}

TEST_CASE("the bound, kappa and McNemar's test have their textbook values") {
  // With no error, the bound is the risk's nth root.
  CHECK(gates::Score{29, 29}.lower(0.05) == Approx(std::pow(0.05, 1.0 / 29)));
  CHECK(gates::Score{10, 0}.lower(0.1) == 0);
  CHECK(gates::Score{0, 0}.lower(0.1) == 0);
  CHECK(gates::Confusion{{25, 20}, {25, 15}}.kappa() == Approx(0.4));
  CHECK_FALSE(gates::Confusion{{25, 25}}.kappa());
  CHECK(gates::chance_of_split(1, 7) == Approx(2 * 9.0 / 256));
  CHECK(gates::chance_of_split(0, 0) == 1);
}

TEST_CASE("as many labels as are advised do reach the target, and none are advised below it") {
  const double growth = gates::Score{20, 18}.growth_to_reach(target, 0.05).value();
  const auto times = static_cast<std::int64_t>(std::ceil(growth));
  CHECK(gates::Score{20 * times, 18 * times}.lower(0.05) >= target);
  CHECK(gates::Score{20 * (times - 1), 18 * (times - 1)}.lower(0.05) < target);
  CHECK_FALSE(gates::Score{20, 16}.growth_to_reach(target, 0.05));
}

TEST_CASE("a few spot checks that all agree do not make the pass rate certain") {
  const gates::Estimate estimate = gates::corrected_rate({{5, 5}}, {95, 95}, 0.1);
  CHECK(estimate.rate == 1);
  CHECK(estimate.low == Approx(std::pow(0.05, 1.0 / 5)));
}

TEST_CASE("the interval of the corrected rate holds the true one nine times in ten") {
  int held = 0;
  for (int seed = 1; seed <= trials; ++seed) {
    sim::Dice dice(seed);
    gates::Confusion sample;
    gates::Score rest;
    for (int i = 0; i < 500; ++i) {
      const bool label = dice.between(1, 10) <= 4;
      const bool verdict = dice.between(1, 10) <= (label ? 9 : 3);
      i < 100 ? sample.add(verdict, label) : void(rest = {rest.count + 1, rest.right + (verdict ? 1 : 0)});
    }
    const gates::Estimate estimate = gates::corrected_rate(sample, rest, 0.1);
    held += estimate.low <= 0.4 && 0.4 <= estimate.high ? 1 : 0;
  }
  CHECK(held == Approx(0.9 * trials).margin(0.025 * trials));
}

TEST_CASE("a share is exact, and one that could mean two things is refused") {
  CHECK(gates::share_in("95%").value().is_reached_by(19, 20));
  CHECK(gates::share_in("0.07").value().is_reached_by(7, 100));
  CHECK_FALSE(gates::share_in("66.67%").value().is_reached_by(2, 3));
  for (const auto* text : {"", "%", "1", "95", "101%", "-1%", "nan", "9 5%"})
    CHECK_FALSE(gates::share_in(text));
}

}  // namespace bailiff::test
