#include <algorithm>

#include <fmt/core.h>

#include "cli/commands/measuring/sheets.hpp"
#include "cli/output/report_file.hpp"
#include "platform/markup.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t most_named_on_a_page = 1000;

constexpr std::string_view chart_style = R"html(<style>
.wide { overflow-x: auto; } table { border-collapse: collapse; white-space: nowrap; }
th, td { text-align: left; padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid var(--rule); }
th { color: var(--faint); font-size: .8rem; } pre { overflow-x: auto; }
svg { width: 100%; max-width: 40rem; min-width: 30rem; font-size: 13px; } text { fill: currentColor; }
.faint { fill: var(--faint); } line { stroke: var(--rule); } line.mark { stroke: var(--warning); stroke-dasharray: 5 4; }
circle, .pass { fill: var(--good); } .reject { fill: var(--bad); } .last { fill: var(--faint); }
</style>
)html";

std::string svg_text(double x, double y, std::string_view words, std::string_view more = {}) {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" {}>{}</text>)", x, y, more, markup_escaped(words));
}

std::string figure(std::string_view title, double height, const std::string& shapes) {
  return fmt::format(
      "<h2>{0}</h2><div class=wide><svg role=img aria-label=\"{0}\" viewBox=\"0 0 640 "
      "{1:.0f}\">{2}</svg></div>\n",
      title, height, shapes);
}

std::string agreement_against_cost(const gates::Measurement& all) {
  const bool is_priced =
      std::ranges::all_of(all.judges, [&](const Rung& one) { return all.cost_of(one).is_priced; });
  const auto cost_of = [&](const Rung& judge) {
    return is_priced ? all.cost_of(judge).amount.micros : all.cost_of(judge).amount.tokens;
  };
  const double base_rate = confusion_of(all.judges.front(), all.items).base_rate();
  std::int64_t dearest = 0;
  double lowest = std::min(base_rate, all.target ? all.target->value() : 1);
  std::vector<std::pair<double, const Rung*>> points;
  for (const Rung& judge : all.judges) {
    dearest = std::max(dearest, cost_of(judge));
    if (const auto accuracy = confusion_of(judge, all.items).accuracy())
      lowest = std::min(lowest, points.emplace_back(*accuracy, &judge).first);
  }
  const int floor = std::clamp(static_cast<int>(lowest * 10 - 0.2), 0, 9);
  const auto y_of = [&](double share) { return 20 + 260 * (1 - share) / (1 - floor / 10.0); };
  const auto level = [&](double share, std::string_view style) {
    return fmt::format(R"(<line x1="50" x2="630" y1="{0:.0f}" y2="{0:.0f}" {1}/>)", y_of(share), style);
  };
  std::string shapes;
  for (int tenth = floor; tenth <= 10; ++tenth)
    shapes += level(tenth / 10.0, "") + svg_text(44, y_of(tenth / 10.0) + 4, fmt::format("{}%", tenth * 10),
                                                 R"(class="faint" text-anchor="end")");
  shapes +=
      level(base_rate, R"(class="mark")") +
      svg_text(630, y_of(base_rate) + 14, "always the commoner label", R"(class="faint" text-anchor="end")");
  if (all.target)
    shapes += level(all.target->value(), R"(class="mark")") +
              svg_text(630, y_of(all.target->value()) - 4, "target", R"(class="faint" text-anchor="end")");
  std::ranges::sort(points, std::greater());
  // Each name goes below the last, so that none covers another.
  double name_y = 0;
  for (const auto& [accuracy, judge] : points) {
    const double x = 70 + (dearest > 0 ? 330 * gates::ratio(cost_of(*judge), dearest) : 0);
    const std::string cost = cost_of_an_item(all, *judge);
    name_y = std::max(name_y + 15, y_of(accuracy) + 4);
    shapes += fmt::format(R"(<circle cx="{:.0f}" cy="{:.0f}" r="5"/>)", x, y_of(accuracy)) +
              svg_text(x + 10, name_y,
                       fmt::format("{}: {}{}", text::head(all.name_of(*judge), 30), gates::percent(accuracy),
                                   cost.empty() ? "" : ", " + cost));
  }
  const double bottom = std::max(name_y, 280.0) + 22;
  shapes += svg_text(50, bottom,
                     dearest > 0 ? "The cost of an item, from nothing on the left" : "No judge has a cost.",
                     R"(class="faint")");
  return figure("Agreement against cost", bottom + 10, shapes);
}

std::string shares_of_rungs(const gates::Measurement& all) {
  const gates::Ladder ladder = all.ladder();
  std::string shapes;
  double y = 0;
  const auto add_bar = [&](const std::string& name, std::string_view style, std::int64_t count) {
    const double share = gates::ratio(count, std::ssize(all.items));
    shapes += svg_text(0, y + 16, name) +
              fmt::format(R"(<rect x="240" y="{:.0f}" width="{:.1f}" height="20" class="{}"/>)", y + 2,
                          340 * share, style) +
              svg_text(246 + 340 * share, y + 16, gates::percent(share));
    y += 28;
  };
  for (const gates::Earning& earning : ladder.earnings) {
    const std::string name = text::head(all.name_of(earning.rung), 26);
    if (earning.rung.may_pass) add_bar(name + " passes", "pass", earning.tested.passes.count);
    if (earning.rung.may_reject) add_bar(name + " rejects", "reject", earning.tested.rejects.count);
  }
  add_bar(text::head(all.last, 26) + " decides", "last", ladder.left);
  return figure("The share that each rung takes", y, shapes);
}

std::string html_of(const Sheet& sheet) {
  std::string html = sheet.heading.empty() ? "" : "<h2>" + markup_escaped(sheet.heading) + "</h2>";
  std::string rows;
  for (const auto& row : sheet.rows) {
    rows += "<tr>";
    for (const std::string& cell : row)
      rows += (&row == sheet.rows.data() ? "<th>" : "<td>") + markup_escaped(cell);
  }
  if (!rows.empty()) html += "<div class=wide><table>" + rows + "</table></div>";
  for (const std::string& sentence : sheet.sentences) html += "<p>" + markup_escaped(sentence) + "</p>";
  return html + '\n';
}

}  // namespace

std::string page_about(const gates::Measurement& all) {
  const std::vector<Sheet> sheets = sheets_of(all, most_named_on_a_page);
  std::string page = fmt::format("{}{}<h1>Judges</h1>\n{}<p><b>{}</b></p>\n{}{}", start_of_page(),
                                 chart_style, html_of(sheets.front()), markup_escaped(all.advice()),
                                 agreement_against_cost(all), all.target ? shares_of_rungs(all) : "");
  for (const Sheet& sheet : std::span(sheets).subspan(1)) page += html_of(sheet);
  if (all.target) {
    page += "<pre>";
    for (const std::string& line : text::split(all.panel_text(), '\n')) page += markup_escaped(line) + '\n';
    page += "</pre>\n";
  }
  return page + "</html>\n";
}

}  // namespace bailiff::cli
