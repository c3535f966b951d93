#include "gates/measure/measurement.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "json/write.hpp"
#include "json/yaml.hpp"
#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

json::Value number_or_null(std::optional<double> number) {
  return number ? json::Value(*number) : json::Value();
}

json::Object score_view(const Score& score, double risk) {
  return {{"count", score.count}, {"right", score.right}, {"lower", score.lower(risk)}};
}

json::Object judge_view(const Measurement& all, const Rung& judge) {
  const Confusion confusion = confusion_of(judge, all.items);
  const Total total = all.cost_of(judge);
  json::Object cost = total.view();
  cost["usd_per_item"] = number_or_null(
      total.is_priced ? std::optional(ratio(total.amount.micros, confusion.labelled) / 1e6) : std::nullopt);
  cost["tokens_per_item"] = ratio(total.amount.tokens, confusion.labelled);
  json::Array against;
  for (const Rung& other : all.judges) {
    if (&other == &judge) continue;
    const Contrast contrast = contrast_of(judge, other, all.items);
    against.emplace_back(json::Object{{"judge", all.name_of(other)},
                                      {"only_this_right", contrast.only_first_right},
                                      {"only_that_right", contrast.only_second_right},
                                      {"p", contrast.chance()}});
  }
  json::Array disagrees;
  for (const std::size_t place : all.disagreements_of(judge)) disagrees.emplace_back(all.names[place]);
  return {{"judge", all.name_of(judge)},
          {"labelled", confusion.labelled},
          {"decided", confusion.decided()},
          {"accuracy", number_or_null(confusion.accuracy())},
          {"kappa", number_or_null(confusion.kappa())},
          {"base_rate", confusion.base_rate()},
          {"passes", score_view(confusion.passes, all.risk())},
          {"rejects", score_view(confusion.rejects, all.risk())},
          {"cost", std::move(cost)},
          {"against", std::move(against)},
          {"disagrees", std::move(disagrees)}};
}

/// As a gate file has it.
json::Object panel_of(const Measurement& all, const Ladder& ladder) {
  json::Array rungs;
  std::set<std::int64_t> seated;
  for (const Earning& earning : ladder.earnings) {
    if (!earning.has_any()) continue;
    json::Array seats;
    for (const std::int64_t seat : earning.rung.seats) seats.emplace_back(all.classes[seat].name);
    seated.insert(earning.rung.seats.begin(), earning.rung.seats.end());
    rungs.emplace_back(json::Object{{"seats", std::move(seats)}, {"decides", verdicts_of(earning.rung)}});
  }
  rungs.emplace_back(json::Object{{"seats", json::array_of({all.last})}});
  json::Object panel{{"rungs", std::move(rungs)}};
  // They were measured so, and a panel would not seat one model twice.
  std::set<std::string> models;
  for (const std::int64_t seat : seated) {
    for (const std::string& model : all.classes[seat].models) {
      if (!models.insert(model).second) panel["different_models"] = false;
    }
  }
  return panel;
}

std::string yaml_list(const json::Value& strings) {
  std::vector<std::string> words;
  for (const json::Value& word : json::elements(strings)) {
    const auto bare = json::parse_yaml(fmt::format("[{}]", json::string_of(word)));
    const bool reads_back = bare && bare->size() == 1 && bare->front().value == json::Array(1, word);
    words.push_back(reads_back ? std::string(json::string_of(word)) : json::write(word));
  }
  return "[" + text::joined(words, ", ") + "]";
}

/// Of the verdicts that look good enough and are not yet shown to be, the one that needs fewest labels.
std::optional<std::string> advice_on_labels(const Measurement& all, const Ladder& ladder) {
  std::optional<std::pair<double, std::string>> nearest;
  for (const Earning& earning : ladder.earnings) {
    for (const bool passes : {false, true}) {
      const Score& score = passes ? earning.tested.passes : earning.tested.rejects;
      const auto growth = score.growth_to_reach(all.target.value().value(), ladder.risk);
      if ((passes ? earning.rung.may_pass : earning.rung.may_reject) || !growth ||
          (nearest && nearest->first <= *growth))
        continue;
      const auto tens = std::ceil((*growth - 1) * static_cast<double>(all.items.size()) / 10);
      nearest = {*growth,
                 fmt::format("Label about {:.0f} more items, and {} could earn its {}, if {} of them are "
                             "still right.",
                             tens * 10, all.name_of(earning.rung), passes ? "passes" : "rejects",
                             percent(ratio(score.right, score.count)))};
    }
  }
  return nearest ? std::optional(nearest->second) : std::nullopt;
}

}  // namespace

std::string Measurement::name_of(const Rung& judge) const {
  std::vector<std::string> parts;
  parts.reserve(judge.seats.size());
  for (const std::int64_t seat : judge.seats) parts.push_back(classes[seat].name);
  return text::joined(parts, "+");
}

Total Measurement::cost_of(const Rung& judge) const {
  Total total;
  for (const std::int64_t seat : judge.seats)
    total.add(classes[seat].cost.amount, classes[seat].cost.is_priced);
  return total;
}

std::vector<std::size_t> Measurement::disagreements_of(const Rung& judge) const {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (rules::verdict_of(judge, items[i].votes) == !items[i].label) places.push_back(i);
  }
  return places;
}

Ladder Measurement::ladder() const {
  return ladder_for(judges, items, target.value().value(), confidence.value());
}

std::string Measurement::panel_text() const {
  const json::Object panel = panel_of(*this, ladder());
  std::string yaml =
      panel.contains("different_models") ? "panel:\n  different_models: false\n  rungs:" : "panel:\n  rungs:";
  for (const json::Value& rung : panel.at("rungs").as_array()) {
    const json::Value* decides = json::find(rung, "decides");
    yaml += fmt::format("\n    - {{seats: {}{}}}", yaml_list(rung.at("seats")),
                        decides != nullptr ? ", decides: " + yaml_list(*decides) : "");
  }
  return yaml;
}

json::Array Measurement::views() const {
  json::Array lines;
  for (const Rung& judge : judges) lines.emplace_back(judge_view(*this, judge));
  if (!target) return lines;
  const Ladder earned = ladder();
  lines.emplace_back(panel_of(*this, earned)).as_object()["share_to_last"] =
      ratio(earned.left, std::ssize(items));
  return lines;
}

std::string Measurement::advice() const {
  if (!target) {
    const auto beats_base_rate = [&](const Rung& judge) {
      const Confusion confusion = confusion_of(judge, items);
      return Score{confusion.decided(), confusion.right()}.lower(risk()) > confusion.base_rate();
    };
    return std::ranges::any_of(judges, beats_base_rate)
               ? "Add a target, such as --target 85%, to see which verdicts each judge has earned."
               : "These labels do not show that any judge beats always giving the same verdict. Read where "
                 "it disagrees with you, and then sharpen the rubric, try another judge or label more items.";
  }
  const Ladder earned = ladder();
  if (auto more = earned.left > 0 ? advice_on_labels(*this, earned) : std::nullopt) return *more;
  if (earned.left == std::ssize(items))
    return fmt::format(
        "No judge is right {} of the time, so more labels will not help: sharpen the rubric, or try "
        "another judge.",
        target->text());
  return fmt::format("Paste the ladder into the gate file, and {} will get about {} of the items.", last,
                     percent(ratio(earned.left, std::ssize(items))));
}

}  // namespace bailiff::gates
