#include "cli/commands/measuring/sheets.hpp"

#include <cmath>
#include <ranges>

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

using gates::percent;
using gates::ratio;

std::vector<std::string> row_of_score(bool passes, const gates::Score& score, double risk) {
  const std::int64_t wrong = score.count - score.right;
  return {passes ? "pass" : "reject", std::to_string(passes ? score.right : wrong),
          std::to_string(passes ? wrong : score.right),
          score.count > 0 ? percent(ratio(score.right, score.count)) : "-",
          score.count > 0 ? percent(score.lower(risk)) : "-"};
}

Sheet sheet_of_judge(const gates::Measurement& all, const Rung& judge, std::size_t most_named) {
  const gates::Confusion confusion = confusion_of(judge, all.items);
  Sheet sheet{all.name_of(judge),
              {{"IT SAYS", "YOU SAY PASS", "YOU SAY REJECT", "RIGHT", "AT LEAST"},
               row_of_score(true, confusion.passes, all.risk()),
               row_of_score(false, confusion.rejects, all.risk())}};
  if (const std::int64_t open = confusion.labelled - confusion.decided(); open > 0) {
    const std::int64_t should_pass = confusion.labelled_pass - confusion.passes.right -
                                     (confusion.rejects.count - confusion.rejects.right);
    sheet.rows.push_back(
        {"neither", std::to_string(should_pass), std::to_string(open - should_pass), "-", "-"});
  }
  if (const auto accuracy = confusion.accuracy()) {
    const auto kappa = confusion.kappa();
    sheet.sentences.push_back(fmt::format(
        "It agrees with the label on {} of the {} that it decides{}. Always saying {} would score {}.",
        percent(*accuracy), confusion.decided(), kappa ? fmt::format(" (kappa {:.2f})", *kappa) : "",
        confusion.mostly_passes() ? "pass" : "reject", percent(confusion.base_rate())));
  }
  if (const std::string cost = cost_of_an_item(all, judge); !cost.empty() && confusion.decided() > 0)
    sheet.sentences.push_back(fmt::format("It costs {} an item.", cost));
  const gates::Measurement::Class& alone = all.classes[judge.seats.front()];
  for (const bool passes : {true, false}) {
    std::vector<std::size_t> places = all.disagreements_of(judge);
    std::erase_if(places, [&](std::size_t place) { return all.items[place].label == passes; });
    if (places.empty()) continue;
    sheet.sentences.push_back(fmt::format("It {} {} that you labelled {}:", passes ? "passes" : "rejects",
                                          count_of(std::ssize(places), "item"), passes ? "reject" : "pass"));
    for (const std::size_t place : places | std::views::take(most_named))
      sheet.sentences.push_back("- " + all.names[place] +
                                (judge.seats.size() == 1 ? ": " + alone.reasons.at(place) : ""));
    if (places.size() > most_named)
      sheet.sentences.push_back(fmt::format("- and {} more", places.size() - most_named));
  }
  if (judge.seats.size() == 1 && !alone.models.empty() && alone.models != std::set{alone.name})
    sheet.heading += fmt::format(" ({})", text::joined({alone.models.begin(), alone.models.end()}, ", "));
  return sheet;
}

std::string sentence_on(const gates::Measurement& all, const Rung& first, const Rung& second) {
  const gates::Contrast contrast = contrast_of(first, second, all.items);
  if (contrast.only_first_right < contrast.only_second_right) return sentence_on(all, second, first);
  const std::string one = all.name_of(first);
  const std::string other = all.name_of(second);
  const auto both_decide = [&](const gates::Labelled& item) {
    return rules::verdict_of(first, item.votes) && rules::verdict_of(second, item.votes);
  };
  if (std::ranges::none_of(all.items, both_decide))
    return fmt::format("{} and {} cannot be compared, as no item has a verdict from both.", one, other);
  if (contrast.only_first_right == 0)
    return fmt::format("{} and {} give the same verdict wherever both decide.", one, other);
  const double chance = contrast.chance();
  return fmt::format("{}: where they differ, {} is right on {} and {} on {} (McNemar, {}).",
                     chance < all.risk() ? fmt::format("{} is better than {}", one, other)
                                         : fmt::format("{} and {} may be equally good", one, other),
                     one, contrast.only_first_right, other, contrast.only_second_right,
                     chance < 0.001 ? "p < 0.001" : fmt::format("p = {:.3f}", chance));
}

Sheet sheet_of_ladder(const gates::Measurement& all) {
  const gates::Ladder ladder = all.ladder();
  const auto share = [&](std::int64_t count) { return percent(ratio(count, std::ssize(all.items))); };
  const auto bound = [&](const gates::Score& score) {
    return score.count == 0 ? "none"
                            : fmt::format("{}/{}, at least {}", score.right, score.count,
                                          percent(score.lower(ladder.risk)));
  };
  Sheet sheet{
      fmt::format("The ladder for a target of {}", all.target.value().text()),
      {{"JUDGE", "PASSES RIGHT", "REJECTS RIGHT", "MAY GIVE", "TAKES"}},
      {"Each judge is tested on the items that reach it, and more strictly than above, since each further "
       "test is another chance of a lucky result."}};
  for (const gates::Earning& earning : ladder.earnings) {
    sheet.rows.push_back(
        {all.name_of(earning.rung), bound(earning.tested.passes), bound(earning.tested.rejects),
         earning.has_any() ? text::joined(json::strings_of(verdicts_of(earning.rung)), ", ") : "nothing",
         share(earning.taken())});
  }
  sheet.rows.push_back({all.last, "-", "-", "pass, reject", share(ladder.left)});
  return sheet;
}

}  // namespace

std::string cost_of_an_item(const gates::Measurement& all, const Rung& judge) {
  const Total total = all.cost_of(judge);
  if (total.is_priced) {
    const double dollars = ratio(total.amount.micros, std::ssize(all.items)) / 1e6;
    // Two digits that count, however small it is.
    const int places = dollars > 0 ? std::max(2, 1 - static_cast<int>(std::floor(std::log10(dollars)))) : 0;
    return fmt::format("${:.{}f}", dollars, places);
  }
  return total.amount.tokens > 0
             ? fmt::format("{:.0f} tokens", ratio(total.amount.tokens, std::ssize(all.items)))
             : "";
}

std::vector<Sheet> sheets_of(const gates::Measurement& all, std::size_t most_named) {
  const std::int64_t passes = std::ranges::count(all.items, true, &gates::Labelled::label);
  std::vector<Sheet> sheets{
      {.sentences = {fmt::format(R"({}: {} pass, {} reject. "At least" holds with {} confidence.)",
                                 count_of(std::ssize(all.items), "labelled item"), passes,
                                 std::ssize(all.items) - passes, all.confidence.text())}}};
  Sheet contrasts{"Do they differ?"};
  for (std::size_t i = 0; i < all.judges.size(); ++i) {
    sheets.push_back(sheet_of_judge(all, all.judges[i], most_named));
    for (std::size_t j = i + 1; j < all.judges.size(); ++j)
      contrasts.sentences.push_back(sentence_on(all, all.judges[i], all.judges[j]));
  }
  if (!contrasts.sentences.empty()) sheets.push_back(std::move(contrasts));
  if (all.target) sheets.push_back(sheet_of_ladder(all));
  return sheets;
}

}  // namespace bailiff::cli
