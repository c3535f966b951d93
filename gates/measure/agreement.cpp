#include "gates/measure/agreement.hpp"

namespace bailiff::gates {

Confusion confusion_of(const Rung& judge, std::span<const Labelled> items) {
  Confusion confusion;
  for (const Labelled& item : items) confusion.add(rules::verdict_of(judge, item.votes), item.label);
  return confusion;
}

Contrast contrast_of(const Rung& first, const Rung& second, std::span<const Labelled> items) {
  Contrast contrast;
  for (const Labelled& item : items) {
    const auto one = rules::verdict_of(first, item.votes);
    const auto other = rules::verdict_of(second, item.votes);
    if (one && other && one != other)
      ++(one == item.label ? contrast.only_first_right : contrast.only_second_right);
  }
  return contrast;
}

Ladder ladder_for(std::span<const Rung> judges, std::vector<Labelled> items, double target,
                  double confidence) {
  Ladder ladder{.risk = (1 - confidence) / static_cast<double>(2 * judges.size())};
  for (const Rung& judge : judges) {
    const Confusion tested = confusion_of(judge, items);
    const Rung rung{judge.seats, tested.passes.lower(ladder.risk) >= target,
                    tested.rejects.lower(ladder.risk) >= target};
    std::erase_if(items,
                  [&](const Labelled& item) { return rules::verdict_of(rung, item.votes).has_value(); });
    ladder.earnings.push_back({rung, tested});
  }
  ladder.left = std::ssize(items);
  return ladder;
}

}  // namespace bailiff::gates
