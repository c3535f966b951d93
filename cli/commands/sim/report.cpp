#include "cli/commands/sim/report.hpp"

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "sim/record/story.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t longest_short_story = 100;

Tone tone_of(sim::Tone tone) {
  switch (tone) {
    case sim::Tone::good: return Tone::good;
    case sim::Tone::bad: return Tone::bad;
    case sim::Tone::fault: return Tone::warning;
    case sim::Tone::plain: break;
  }
  return Tone::plain;
}

std::string_view targets_of(sim::Aim aim) {
  switch (aim) {
    case sim::Aim::actor: return "an actor's role";
    case sim::Aim::client: return "worker, pipeline";
    case sim::Aim::worker: return "worker";
    case sim::Aim::route: return "route";
    case sim::Aim::reviewer: return "worker, route";
    case sim::Aim::message: return "client, operation";
    case sim::Aim::consumer: return "consumer, pipeline";
    case sim::Aim::server: return "standby";
    case sim::Aim::node: return "node";
    case sim::Aim::member: return "server, node";
    case sim::Aim::nothing: break;
  }
  return "-";
}

}  // namespace

void print_fault_list(bool as_json) {
  Table points({"POINT", "IN", "WHEN IT IS REACHED"});
  for (const FaultPoint& point : sim::simulated_points()) {
    const bool is_real = std::ranges::count(fault_points(), point.name, &FaultPoint::name) > 0;
    points.add({point.name, is_real ? "serve, sim" : "sim", point.moment});
    if (as_json)
      print_json(
          json::write(json::Object{{"point", point.name}, {"in_serve", is_real}, {"summary", point.moment}}));
  }
  Table kinds({"KIND", "STRIKES", "TARGET", "FOR", "WHAT HAPPENS"});
  for (const sim::FaultDescription& kind : sim::fault_kinds()) {
    kinds.add({kind.name, kind.is_timed ? "time, point" : "chance", targets_of(kind.aim),
               kind.lasts > 0ms ? sim::spoken(kind.lasts) : "-", kind.summary});
    if (as_json)
      print_json(json::write(
          json::Object{{"kind", kind.name}, {"timed", kind.is_timed}, {"summary", kind.summary}}));
  }
  if (as_json) return;
  points.print();
  print_line();
  kinds.print();
}

void print_story(const sim::Run& run, bool in_full) {
  const std::vector<sim::Note> story = sim::story_of(run);
  if (story.size() > longest_short_story && !in_full)
    return print_line(fmt::format("The story has {} steps; --story tells them.", story.size()), Tone::faint);
  const std::size_t width =
      story.empty() ? 0 : std::max<std::size_t>(7, sim::moment_text(story.back().at).size());
  Table table({fmt::format("{:>{}}", "SECONDS", width), "WHO", "ABOUT", "WHAT"});
  for (const sim::Note& line : story) {
    table.add({{fmt::format("{:>{}}", sim::moment_text(line.at), width), Tone::faint},
               line.who,
               line.about,
               {line.text, tone_of(line.tone)}});
  }
  table.print();
}

void print_violations(const std::vector<sim::Violation>& violations) {
  std::optional<sim::Promise> last;
  for (const auto& [promise, detail] : violations) {
    if (std::exchange(last, promise) != promise)
      print_line(fmt::format("Broken: {}.", wording_of(promise)), Tone::bad);
    print_paragraph(detail, "  ");
  }
}

void print_summary(const sim::Summary& summary) {
  for (const std::string& sentence : sentences_of(summary.figures)) print_line(sentence);
  std::int64_t faults = 0;
  for (const auto& [kind, count] : summary.tally.faults) faults += count;
  print_line(fmt::format("{}, {}, {} of {}. Trace {}", count_of(summary.seeds, "seed"),
                         count_of(summary.steps, "step"), count_of(faults, "fault"),
                         count_of(std::ssize(summary.tally.faults), "kind"), summary.trace_hash),
             Tone::faint);
  summary.violations == 0
      ? print_line("Every promise held.", Tone::good)
      : print_line(fmt::format("{} broke a promise.", count_of(summary.violations, "seed")), Tone::bad);
}

json::Array to_json(const std::vector<sim::Violation>& violations) {
  json::Array all;
  for (const auto& [promise, detail] : violations)
    all.emplace_back(json::Object{{"promise", name_of(promise)}, {"detail", detail}});
  return all;
}

}  // namespace bailiff::cli
