#include <charconv>
#include <fstream>

#include <fmt/core.h>

#include "cli/commands/sim/report.hpp"
#include "cli/connection.hpp"
#include "cli/output/outputs.hpp"
#include "cli/output/progress.hpp"
#include "cli/output/terminal.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "json/yaml.hpp"
#include "platform/text.hpp"
#include "sim/plan/library.hpp"
#include "sim/plan/shrink.hpp"
#include "sim/record/timeline.hpp"

namespace bailiff::cli {
namespace {

std::uint64_t seed_from(std::string_view option, std::string_view digits) {
  std::uint64_t seed = 0;
  const auto read = std::from_chars(digits.begin(), digits.end(), seed);
  if (read.ec == std::errc() && read.ptr == digits.end()) return seed;
  throw Failure(
      Exit::bad_input,
      fmt::format("{} takes {}, from 0 to {}.", option,
                  option == "--seed" ? "a whole number" : "two whole numbers, such as 1..1000", UINT64_MAX));
}

sim::Seeds seeds_from(std::string_view range) {
  const auto gap = std::min(range.find(".."), range.size());
  const sim::Seeds seeds{seed_from("--seeds", range.substr(0, gap)),
                         seed_from("--seeds", range.substr(std::min(gap + 2, range.size())))};
  if (seeds.first > seeds.last)
    throw Failure(Exit::bad_input, "--seeds takes the smaller number first, such as 1..1000.");
  return seeds;
}

std::string name_of(const sim::NamedScenario& named) {
  return std::filesystem::path(named.name).stem();
}

json::Document source_of(const Options& options, const std::string& argument) {
  std::vector<std::string> names;
  std::error_code absent;
  const bool is_file = argument == "-" || std::filesystem::exists(argument, absent);
  for (const sim::NamedScenario& named : sim::named_scenarios()) {
    if (names.emplace_back(name_of(named)) == argument && !is_file)
      return json::parse_yaml(named.yaml)->at(0);
  }
  if (!is_file) {
    const auto meant = text::likely_meant(argument, names);
    throw Failure(
        Exit::bad_input,
        fmt::format("{} is neither a file nor a named scenario{} `bailiff sim --list` shows the names.",
                    argument, meant ? "; did you mean " + *meant + "?" : "."));
  }
  auto documents = json::read_documents(argument, options.encoding);
  if (!documents) throw Failure(Exit::bad_input, documents.error().message);
  if (documents->size() == 1) return std::move(documents->front());
  throw Failure(
      Exit::bad_input,
      argument + " must hold one scenario. `bailiff sim stale-owner --save FILE` writes one to start from.");
}

sim::Scenario with_policy(sim::Scenario scenario, const json::Value& policy) {
  if (policy.is_null()) return scenario;
  if (!policy.is_object())
    throw Failure(Exit::bad_input, "--policy takes settings, such as '{lease_ms: 5000}'.");
  json::Object merged = policy.get_object();
  for (const auto& setting : json::members(json::member(scenario.source, "policy"))) merged.insert(setting);
  scenario.source.as_object()["policy"] = merged;
  // They were written for the other policy.
  scenario.source.as_object().stable_erase("expect");
  auto changed = sim::scenario_from(std::move(scenario.source));
  if (!changed) throw Failure(Exit::bad_input, "--" + changed.error().detail);
  return std::move(*changed);
}

void write_file(const std::string& path, const std::string& content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content).flush())
    throw Failure(Exit::bad_input, fmt::format("{} cannot be written: {}.", path, system_message()));
}

void check_outputs(const Options& options, const SimOptions& how) {
  std::vector<KeptFile> kept;
  if (std::error_code absent; how.scenario == "-" || std::filesystem::exists(how.scenario, absent))
    kept.push_back({"the scenario", how.scenario});
  if (how.policy && how.policy->starts_with('@')) kept.push_back({"the policy", how.policy->substr(1)});
  if (!how.save.empty()) check_output(options, "--save", how.save, kept);
  kept.push_back({"the saved scenario", how.save});
  if (!how.timeline.empty()) check_output(options, "--timeline", how.timeline, kept);
}

void list_scenarios(const Options& options) {
  Table table({"SCENARIO", "ABOUT"});
  for (const sim::NamedScenario& named : sim::named_scenarios()) {
    const std::string about = json::string_at(json::parse_yaml(named.yaml)->at(0).value, "about");
    table.add({name_of(named), about});
    if (options.json) print_json(json::write(json::Object{{"name", name_of(named)}, {"about", about}}));
  }
  if (!options.json) table.print();
}

class Session {
 public:
  Session(const Options& options, const SimOptions& how)
      : options_(options),
        how_(how),
        policy_(how.policy ? value_of(options, "--policy", *how.policy) : nullptr) {
    if (how.scenario.empty()) return;
    const json::Document document = source_of(options, how.scenario);
    auto scenario = sim::scenario_from(document.value);
    if (!scenario) {
      const Problem& problem = scenario.error();
      throw Failure(
          Exit::bad_input,
          json::mistake_in(how.scenario, document.line_of(problem.pointer.value_or("")), problem.detail)
              .message);
    }
    given_ = with_policy(std::move(*scenario), policy_);
  }

  void sweep(sim::Seeds seeds) {
    const std::size_t jobs = how_.jobs > 0 ? how_.jobs : std::max(1U, std::thread::hardware_concurrency());
    std::optional<ProgressBar> bar(std::in_place);
    sim::sweep([this](std::uint64_t seed) { return scenario_of(seed); }, seeds, jobs,
               [&](const sim::Verdict& verdict) {
                 summary_.add(verdict);
                 if (!verdict.violations.empty()) {
                   bar.emplace();
                   report(verdict);
                 }
                 bar->draw(summary_.seeds, std::min<std::uint64_t>(seeds.last - seeds.first, INT32_MAX) + 1,
                           count_of(summary_.violations, "violation"));
                 return verdict.violations.empty() || how_.keep_going;
               });
  }

  void run_one() {
    sim::Scenario scenario = scenario_of(how_.seed ? seed_from("--seed", *how_.seed) : given_.value().seed);
    if (!how_.save.empty()) write_file(how_.save, to_yaml(scenario));
    sim::Run run = sim::simulate(scenario);
    summary_.add(run);
    if (!scenario.about.empty() && !options_.json) print_paragraph(scenario.about + "\n", "");
    if (!run.violations.empty() && run.violations[0].promise != sim::Promise::expectation && !how_.as_is) {
      report(run);
      scenario = shrink(std::move(scenario), breaking(run.violations[0].promise));
      run = sim::simulate(scenario);
      if (!how_.save.empty()) write_file(how_.save, to_yaml(scenario));
      tell_shrunk(scenario, run);
    } else {
      tell(scenario, run);
    }
    const std::string title = given_ ? text::repaired(how_.scenario) : fmt::format("Seed {}", *how_.seed);
    if (!how_.timeline.empty()) write_file(how_.timeline, timeline_page(title, scenario, run));
  }

  [[nodiscard]] Exit conclude() const {
    options_.json ? print_json(json::write(to_json(summary_))) : print_summary(summary_);
    return summary_.violations == 0 ? Exit::ok : Exit::negative;
  }

 private:
  [[nodiscard]] sim::Scenario scenario_of(std::uint64_t seed) const {
    sim::Scenario scenario = given_ ? *given_ : with_policy(sim::scenario_for(seed), policy_);
    scenario.seed = seed;
    return scenario;
  }

  void report(const sim::Verdict& verdict) const {
    const std::string replay =
        fmt::format("bailiff sim {}{}--seed {}", given_ ? text::shell_word(how_.scenario) + " " : "",
                    how_.policy ? "--policy " + text::shell_word(*how_.policy) + " " : "", verdict.seed);
    if (options_.json) {
      return print_json(json::write(json::Object{{"seed", verdict.seed},
                                                 {"broken", to_json(verdict.violations)},
                                                 {"replay", text::repaired(replay)}}));
    }
    print_violations(verdict.violations);
    print_line("To replay it: " + replay);
    print_line();
    flush_output();
  }

  void tell(const sim::Scenario& scenario, const sim::Run& run) const {
    if (!options_.json) {
      print_story(run, how_.story);
      print_line();
    }
    for (const std::size_t place : given_ ? run.idle_faults : std::vector<std::size_t>())
      notify(fmt::format("faults[{}], {}, never struck.", place, describe(scenario.faults[place].kind).name));
    if (!run.violations.empty()) report(run);
  }

  void tell_shrunk(const sim::Scenario& scenario, const sim::Run& run) const {
    const std::string yaml = to_yaml(scenario);
    if (options_.json)
      return print_json(json::write(json::Object{{"shrunk", yaml}, {"broken", to_json(run.violations)}}));
    print_line("The smallest scenario found that breaks the same promise, which --save FILE keeps:");
    print_line();
    for (const std::string& line : text::split(yaml, '\n')) print_line(line.empty() ? line : "  " + line);
    print_story(run, how_.story);
    print_line();
    print_violations(run.violations);
    print_line();
    print_line("The run as a whole, before it was shrunk:");
  }

  const Options& options_;
  const SimOptions& how_;
  json::Value policy_;
  std::optional<sim::Scenario> given_;
  sim::Summary summary_;
};

}  // namespace

Exit simulate(const Options& options, const SimOptions& how) {
  if (!how.history.empty()) return judge_history(options, how.history);
  if (how.list) list_scenarios(options);
  if (how.list_faults) print_fault_list(options.json);
  if (how.list || how.list_faults) return Exit::ok;
  if (how.scenario.empty() && !how.seed && !how.seeds) {
    throw Failure(Exit::bad_input,
                  "Say what to simulate: a scenario, such as `bailiff sim stale-owner`, or --seed 1, or "
                  "--seeds 1..200.");
  }
  check_outputs(options, how);
  Session session(options, how);
  how.seeds ? session.sweep(seeds_from(*how.seeds)) : session.run_one();
  return session.conclude();
}

}  // namespace bailiff::cli
