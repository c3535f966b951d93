#include "rules/standing/board.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>

#include "rules/standing/judges.hpp"
#include "rules/standing/standing.hpp"

namespace bailiff::rules {
namespace {

/// A larger book's picture has no names.
constexpr std::size_t most_named_cells = 500;

using Cells = std::map<Cell::Place, Cell>;

Cell::Place place_in_the_book(const Item& item) {
  const json::Value places = item.places;
  const json::Value& own = json::member(places, "text");
  const json::Array& lines = json::elements(json::member(own, "lines"));
  return {json::optional_string_at(own, "file").value_or(item.resource_id),
          json::integer_at(own, "row", lines.size() > 1 ? lines[1].as_int64() : 0), item.key};
}

/// `checker` gave the label, and would only agree with themselves.
void add_verdicts(Cell& cell, const Item& item, const Docket& docket, const Handoff* checker) {
  for (const Dossier& one : docket.cases) {
    const Handoff& answered = one.handoff;
    if (!answered.result || answered.result->polarity == Polarity::neutral || answered.panel() != nullptr ||
        answered.base_gate() != item.gate || answered.aside() == Aside::spot_check)
      continue;
    // A person's name in the sums would give their sealed vote away. A model's votes are all counted, or the
    // hard items, which wait for a person, would drop out of its figures.
    const Handoff* panel = answered.seated_on();
    if (answered.attempts.back().provenance.reviewer && answered.is_seat() &&
        (panel == nullptr || !panel->result))
      continue;
    std::string judge = judge_of(answered);
    if ((checker == nullptr || judge != judge_of(*checker)) &&
        std::ranges::count(cell.verdicts | std::views::keys, judge) == 0)
      cell.verdicts.emplace_back(std::move(judge), answered.result->polarity == Polarity::positive);
  }
}

void add_ladder(Cell& cell, const Dossier& ruling, const Panel& panel, const Docket& docket) {
  Cell::Ladder ladder;
  for (const Rung& rung : panel.rungs) {
    std::vector<std::string>& names = ladder.emplace_back();
    for (const std::int64_t place : rung.seats) names.push_back(panel.seats.at(place).name);
  }
  cell.ladder = std::make_shared<const Cell::Ladder>(std::move(ladder));
  if (!ruling.handoff.result) return;
  std::vector<std::int64_t> seats;
  for (const Dossier* decider : deciders_of(ruling, docket))
    seats.push_back(std::ranges::find(panel.seats, decider->handoff.id, &PanelSeat::handoff_id) -
                    panel.seats.begin());
  const bool passes = ruling.handoff.result->polarity == Polarity::positive;
  // Its output names the rung too, but may have been erased.
  const auto rung = std::ranges::find_if(panel.rungs, [&](const Rung& one) {
    return std::ranges::is_permutation(one.seats, seats) && (passes ? one.may_pass : one.may_reject);
  });
  if (rung != panel.rungs.end()) cell.decision.emplace(rung - panel.rungs.begin(), passes);
}

char letter_of(const Cell& cell) {
  const char letter = cell.standing == Standing::flagged ? 'g' : name_of(cell.standing).front();
  return cell.is_flipped ? static_cast<char>(std::toupper(letter)) : letter;
}

constexpr std::size_t ranks_of_attention = 7;

std::size_t attention_to(const Cell& cell) {
  switch (cell.standing) {
    case Standing::reject: return 0;
    case Standing::flagged: return 1;
    case Standing::failed: return 2;
    case Standing::waiting: return 4;
    case Standing::unasked: return 5;
    default: return cell.is_flipped ? 3 : 6;
  }
}

void add_agreement(json::Object& summary, const Cells& cells) {
  struct Given {
    std::int64_t count = 0;
    std::int64_t right = 0;
  };
  // Each pair is by whether it passes.
  std::array<std::int64_t, 2> labels{};
  std::map<std::string_view, std::array<Given, 2>> judges;
  for (const Cell& cell : std::views::values(cells)) {
    if (!cell.label) continue;
    ++labels.at(*cell.label ? 1 : 0);
    for (const auto& [judge, passes] : cell.verdicts) {
      Given& given = judges[judge].at(passes ? 1 : 0);
      ++given.count;
      given.right += passes == *cell.label ? 1 : 0;
    }
  }
  summary["labels"] = json::Object{{"pass", labels[1]}, {"reject", labels[0]}};
  const auto view_of = [](Given given) {
    return json::Object{{"count", given.count}, {"right", given.right}};
  };
  json::Array& views = summary["judges"].emplace_array();
  for (const auto& [judge, given] : judges)
    views.emplace_back(
        json::Object{{"judge", judge}, {"passes", view_of(given[1])}, {"rejects", view_of(given[0])}});
}

json::Array rungs_of(const Cells& cells) {
  std::map<const Cell::Ladder*, std::vector<std::array<std::int64_t, 2>>> by_ladder;
  for (const Cell& cell : std::views::values(cells)) {
    if (!cell.ladder) continue;
    auto& counts = by_ladder.try_emplace(cell.ladder.get(), cell.ladder->size()).first->second;
    if (cell.decision) ++counts.at(cell.decision->first).at(cell.decision->second ? 1 : 0);
  }
  std::map<std::pair<std::size_t, std::vector<std::string>>, std::array<std::int64_t, 2>> taken;
  for (const auto& [ladder, counts] : by_ladder) {
    for (std::size_t rung = 0; rung < counts.size(); ++rung) {
      auto& sums = taken[{rung + 1, ladder->at(rung)}];
      sums = {sums[0] + counts[rung][0], sums[1] + counts[rung][1]};
    }
  }
  json::Array views;
  for (const auto& [rung, counts] : taken) {
    views.emplace_back(json::Object{{"rung", rung.first},
                                    {"seats", json::array_of(rung.second)},
                                    {"pass", counts[1]},
                                    {"reject", counts[0]}});
  }
  return views;
}

}  // namespace

bool Cell::Place::operator<(const Place& other) const {
  if (file != other.file) return strverscmp(file.c_str(), other.file.c_str()) < 0;
  return std::pair(line, item) < std::pair(other.line, other.item);
}

Cell cell_of(const Item& item, const Docket& docket) {
  const json::Value view = standing_view(item, docket).view;
  Cell cell{place_in_the_book(item), item.resource_id,
            named<Standing>(json::string_at(view, "standing")).value(), is_flipped(view)};
  const json::Value& check = json::member(view, "spot_check");
  const Dossier* checked = nullptr;
  if (item.label) {
    cell.label = item.label == Standing::pass;
  } else if (json::member(check, "verdict").is_string()) {
    cell.label = json::member(check, "verdict") == "pass";
    checked = docket.find(json::string_at(check, "handoff_id"));
  }
  if (cell.label) add_verdicts(cell, item, docket, checked != nullptr ? &checked->handoff : nullptr);
  const Dossier* ruling = docket.find(item.handoff_id);
  if (const Panel* panel = ruling != nullptr ? ruling->handoff.panel() : nullptr;
      panel != nullptr && !panel->rungs.empty())
    add_ladder(cell, *ruling, *panel, docket);
  return cell;
}

void Board::put(Cell cell) {
  if (cell.ladder)
    (latest_ladder_ && *latest_ladder_ == *cell.ladder) ? cell.ladder = latest_ladder_
                                                        : latest_ladder_ = cell.ladder;
  Cell::Place place = cell.place;
  cells_.insert_or_assign(std::move(place), std::move(cell));
}

json::Object Board::totals() const {
  std::map<Standing, std::int64_t> counts;
  std::int64_t flips = 0;
  for (const Cell& cell : std::views::values(cells_)) {
    ++counts[cell.standing];
    flips += cell.is_flipped ? 1 : 0;
  }
  json::Object totals;
  using enum Standing;
  for (const Standing one : {pass, reject, flagged, neutral, waiting, failed, unasked})
    totals[name_of(one)] = counts[one];
  return {{"totals", std::move(totals)}, {"flips", flips}};
}

json::Object Board::summary() const {
  json::Object summary = totals();
  std::string letters;
  json::Array names;
  for (const Cell& cell : std::views::values(cells_)) {
    letters += letter_of(cell);
    if (cells_.size() <= most_named_cells) names.emplace_back(cell.name);
  }
  summary["cells"] = letters;
  summary["names"] = names.empty() ? json::Value() : json::Value(std::move(names));
  add_agreement(summary, cells_);
  summary["rungs"] = rungs_of(cells_);
  return summary;
}

Board::Selection Board::select(const BoardQuery& query) const {
  Selection selection;
  std::array<decltype(selection.page), ranks_of_attention> ranks;
  std::int64_t place = 0;
  for (const Cell& cell : std::views::values(cells_)) {
    if (cell.standing == query.standing.value_or(cell.standing) && (cell.is_flipped || !query.only_flipped) &&
        query.name_part.is_in(cell.name))
      ranks.at(query.in_book_order ? 0 : attention_to(cell)).emplace_back(cell.place.item, place);
    ++place;
  }
  for (const auto& match : ranks | std::views::join) {
    if (selection.matches++ >= query.offset && std::ssize(selection.page) < query.limit)
      selection.page.push_back(match);
  }
  return selection;
}

}  // namespace bailiff::rules
