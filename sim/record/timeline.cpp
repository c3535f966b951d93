#include "sim/record/timeline.hpp"

#include <fmt/core.h>

#include "platform/markup.hpp"
#include "sim/record/story.hpp"

namespace bailiff::sim {
namespace {

constexpr double page_width = 1200;
constexpr double margin = 130;
constexpr double plot_width = page_width - margin - 44;
constexpr double row_height = 22;
constexpr double letter_width = 6.6;

constexpr std::string_view style = R"css(
:root { color-scheme: light dark; --ink: #1f2328; --faint: #656d76; --paper: #fff; --stripe: #f3f5f7; --rule: #d8dee4;
  --pass: #1a7f37; --reject: #0b62c4; --lost: #c4362b; --released: #6e7781; --fault: #b26a00; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --faint: #9198a1; --paper: #0d1117; --stripe: #161b22;
  --rule: #30363d; --pass: #3fb950; --reject: #58a6ff; --lost: #ff7b72; --released: #9198a1; --fault: #e3a008; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1200px;
  margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; margin-bottom: .2rem; } h2 { font-size: 1.1rem; margin-top: 2rem; }
svg { width: 100%; height: auto; } svg text { font-size: 12px; fill: var(--ink); }
.stripe { fill: var(--stripe); } .rule { stroke: var(--rule); } svg .tick { fill: var(--faint); text-anchor: middle; }
svg .label { fill: var(--paper); pointer-events: none; }
.pass, .good { color: var(--pass); } .reject { color: var(--reject); } .lost, .bad { color: var(--lost); }
.released { color: var(--released); } .fault { color: var(--fault); } svg .plain { color: var(--faint); }
.bar, .mark { fill: currentColor; } .bar { stroke: var(--paper); } .band { fill: var(--fault); opacity: .2; }
.legend span { margin-right: 1.1rem; white-space: nowrap; }
table { border-collapse: collapse; } td, th { padding: .05rem 1.2rem .05rem 0; text-align: left; vertical-align: top; }
td:first-child, th:first-child { text-align: right; font-variant-numeric: tabular-nums; color: var(--faint); }
)css";

struct Bar {
  Millis from;
  Millis to;
  std::string label;
  std::string kind;
  std::string hint;
};

struct Lane {
  std::string name;
  std::vector<Bar> bars;
  std::vector<const Note*> marks;
};

Lane& lane_of(std::deque<Lane>& lanes, const std::string& name) {
  const auto found = std::ranges::find(lanes, name, &Lane::name);
  return found != lanes.end() ? *found : lanes.emplace_back(Lane{name});
}

void add_attempts(std::deque<Lane>& lanes, const Run& run, Millis end) {
  const Observations observed(run.history, run.stored);
  const auto commits = commit_notes(run.notes);
  for (const auto& [id, trail] : observed.trails()) {
    if (!trail.is_stored()) continue;
    const std::string status = trail.status();
    const std::string verdict = text_at(*trail.handoff, "/result/verdict");
    const bool is_harmless = status == "released" || status == "cancelled" || status == "active";
    Bar bar{end, end, observed.name(id), status == "valid" ? verdict : is_harmless ? "released" : "lost"};
    bar.hint = fmt::format("{}: {} {}", title_of(trail), status,
                           status == "valid" ? verdict : text_at(*trail.attempt, "/detail"));
    for (const json::Value* entry : observed.entries(text_at(*trail.handoff, "/handoff_id"))) {
      if (text_at(*entry, "/facts/attempt_id") != id) continue;
      Millis& side = at(*entry, "/facts/status") == "active" ? bar.from : bar.to;
      side = std::min(side, commits.at(json::integer_at(*entry, "sequence") - 1)->at);
    }
    lane_of(lanes, carrier_of(*trail.attempt)).bars.push_back(std::move(bar));
  }
}

class Drawing {
 public:
  explicit Drawing(Millis end) : end_(end) {}

  void add(Lane lane) {
    const double top = bottom_;
    std::ranges::stable_sort(lane.bars, {}, &Bar::from);
    std::vector<Millis> rows;
    for (const Bar& bar : lane.bars) {
      auto row = std::ranges::find_if(rows, [&](Millis busy_until) { return busy_until <= bar.from; });
      if (row == rows.end()) row = rows.emplace(row);
      *row = bar.to;
      draw(bar, top + row_height * static_cast<double>(row - rows.begin() + 1));
    }
    bottom_ += row_height * static_cast<double>(rows.size() + 1) + 6;
    for (const Note* mark : lane.marks) draw(*mark, top);
    if (++lanes_ % 2 == 1)
      back_ += fmt::format(R"(<rect class="stripe" y="{}" width="{}" height="{}"/>)", top, page_width,
                           bottom_ - top);
    front_ += fmt::format(R"(<text x="8" y="{}">{}</text>)", (top + bottom_) / 2 + 4,
                          markup_escaped(text::head(lane.name, 18)));
  }

  [[nodiscard]] std::string svg() const {
    return fmt::format(
        R"(<svg viewBox="0 0 {} {}" role="img" aria-label="A lane for each party over time">{}{}{}</svg>)",
        page_width, bottom_, back_, axis(), front_);
  }

 private:
  [[nodiscard]] double x_of(Millis time) const {
    return margin +
           plot_width * static_cast<double>(std::min(time, end_).count()) / static_cast<double>(end_.count());
  }

  void draw(const Bar& bar, double y) {
    const double width = std::max(x_of(bar.to) - x_of(bar.from), 3.0);
    front_ += fmt::format(
        R"(<rect class="bar {}" x="{:.1f}" y="{}" width="{:.1f}" height="18" rx="3"><title>{}</title></rect>)",
        markup_escaped(bar.kind), x_of(bar.from), y, width, markup_escaped(bar.hint));
    if (width > letter_width * static_cast<double>(bar.label.size()) + 8)
      front_ += fmt::format(R"(<text class="label" x="{:.1f}" y="{}">{}</text>)", x_of(bar.from) + 4, y + 13,
                            markup_escaped(bar.label));
  }

  void draw(const Note& mark, double top) {
    const double x = x_of(mark.at);
    const std::string hint =
        markup_escaped(fmt::format("{} s, {} {}: {}", moment_text(mark.at), mark.who, mark.about, mark.text));
    if (mark.until) {
      const double width = x_of(*mark.until) - x;
      back_of_lane(x, top, width, hint);
      if (width > letter_width * static_cast<double>(mark.text.size()) + 16 && x > written_until_[top]) {
        front_ +=
            fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x + 10, top + 17, markup_escaped(mark.text));
        written_until_[top] = x + width;
      }
    }
    const std::string shape = mark.tone == Tone::fault
                                  ? fmt::format("M{:.1f} {}l6 6-6 6-6-6z", x, top + 7)
                                  : fmt::format("M{:.1f} {}a3.5 3.5 0 1 0 .01 0z", x, top + 9.5);
    front_ += fmt::format(R"(<path class="mark {}" d="{}"><title>{}</title></path>)", name_of(mark.tone),
                          shape, hint);
  }

  void back_of_lane(double x, double top, double width, const std::string& hint) {
    front_.insert(
        0, fmt::format(
               R"(<rect class="band" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
               x, top, width, bottom_ - top, hint));
  }

  [[nodiscard]] std::string axis() const {
    Millis step = 24h;
    for (const Millis finer : std::initializer_list<Millis>{6h, 1h, 30min, 10min, 5min, 1min, 30s, 10s, 5s,
                                                            2s, 1s, 500ms, 200ms, 100ms, 20ms}) {
      if (end_ / finer <= 14) step = finer;
    }
    std::string ticks;
    for (Millis time{}; time <= end_; time += step) {
      ticks += fmt::format(
          R"(<line class="rule" x1="{0:.1f}" x2="{0:.1f}" y1="20" y2="{1}"/><text class="tick" x="{0:.1f}" y="14">{2}</text>)",
          x_of(time), bottom_, time == 0ms ? "0" : spoken(time));
    }
    return ticks;
  }

  Millis end_;
  double bottom_ = 24;
  int lanes_ = 0;
  /// For each lane, by its top.
  std::map<double, double> written_until_;
  std::string back_;
  std::string front_;
};

std::string picture_of(const Scenario& scenario, const Run& run, const std::vector<Note>& story) {
  const Millis end = std::max(story.empty() ? 0ms : story.back().at * 102 / 100, Millis(100));
  std::deque<Lane> lanes{{pipeline_name}, {"server"}};
  for (const WorkerPlan& plan : scenario.workers) lane_of(lanes, plan.name);
  for (const RoutePlan& plan : scenario.routes) lane_of(lanes, plan.route.name);
  for (const Note& line : story)
    lane_of(lanes, line.who.starts_with(pipeline_name) ? pipeline_name : line.who).marks.push_back(&line);
  add_attempts(lanes, run, end);
  Drawing drawing(end);
  for (Lane& lane : lanes) drawing.add(std::move(lane));
  return drawing.svg();
}

std::string findings_of(const Run& run) {
  if (run.violations.empty()) return R"(<p class="good">Every promise held.</p>)";
  std::string list;
  for (const Violation& violation : run.violations)
    list += fmt::format(R"(<p class="bad">Broken: {}. {}</p>)", wording_of(violation.promise),
                        markup_escaped(violation.detail));
  return list;
}

}  // namespace

std::string timeline_page(const std::string& title, const Scenario& scenario, const Run& run) {
  const std::vector<Note> story = story_of(run);
  std::string rows;
  for (const Note& line : story) {
    rows +=
        fmt::format("<tr class=\"{}\"><td>{}<td>{}<td>{}<td>{}\n", name_of(line.tone), moment_text(line.at),
                    markup_escaped(line.who), markup_escaped(line.about), markup_escaped(line.text));
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
<p>{2}</p>
<p>{3}</p>
{4}
{5}
<p class="legend">Attempts: <span class="pass">■ pass</span> <span class="reject">■ reject</span>
<span class="lost">■ failed, invalid or expired</span> <span class="released">■ released or cancelled</span>
Steps: <span class="fault">◆ fault</span> <span class="good">● result or effect</span> <span class="bad">● refusal or loss</span>
Point at any for its story.</p>
<h2>The story</h2>
<table>
<tr><th>Seconds<th>Who<th>About<th>What
{6}</table>
</html>
)",
                     markup_escaped(title), style, markup_escaped(scenario.about),
                     text::joined(sentences_of(run.figures), "<br>"), findings_of(run),
                     picture_of(scenario, run, story), rows);
}

}  // namespace bailiff::sim
