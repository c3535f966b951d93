#include "sim/simulation.hpp"

#include "sim/cast/cast.hpp"
#include "sim/checks/expectations.hpp"
#include "sim/checks/progress.hpp"
#include "sim/clone.hpp"

namespace bailiff::sim {
namespace {

constexpr int looks_at_the_board = 4;

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario) : scenario_(scenario) {
    for (const Fault& fault : scenario.faults) last_planned_ = std::max(last_planned_, fault.at);
  }

  Run run() && {
    Run run;
    std::vector<std::string> left;
    try {
      left = play();
      run.stored = stage_.survey();
      Findings ledger(Promise::ledger, seen_on_the_way_);
      check_clone(stage_, run.stored, ledger);
    } catch (const std::runtime_error& error) {
      run.violations.push_back({Promise::progress, error.what()});
    }
    run.history = std::move(world_.history);
    run.notes = std::move(world_.notes);
    judge_into(run, left);
    for (const CallRecord& call : run.history.calls) stage_.trace(call.status + call.ended.count());
    if (!run.stored.journal.empty()) {
      for (const char digit : text_at(run.stored.journal.back(), "/chain_hash")) stage_.trace(digit);
    }
    run.seed = scenario_.seed;
    run.steps = stage_.steps();
    run.trace = stage_.trace();
    run.tally = std::move(world_.tally);
    run.idle_faults = world_.idle_faults();
    return run;
  }

 private:
  /// Returns what is unfinished when patience ends.
  std::vector<std::string> play() {
    const Millis deadline = std::max(scenario_.faults_end, last_planned_) + scenario_.patience;
    std::vector<std::string> left{"A client never came to rest."};
    for (int part = 1; part < looks_at_the_board; ++part) {
      if (!has_items()) break;
      stage_.run_until(last_planned_ * part / looks_at_the_board);
      look_at_the_board();
    }
    stage_.run_until(last_planned_);
    for (Millis pause = 1s; world_.now() < deadline; pause = std::min(pause * 3 / 2, Millis(1min))) {
      const std::size_t news = world_.notes.size();
      stage_.run_until(world_.now() + pause);
      // A look at the store costs much, so it waits for a quiet spell.
      if ((cast_.is_busy() || stage_.deployment.is_busy() || world_.notes.size() > news) &&
          world_.now() < deadline)
        continue;
      try {
        left = unfinished_work(scenario_, glance(stage_.asker()));
      } catch (const NoAnswer& silence) {
        left = {silence.what()};
      }
      if (left.empty()) left = left_with_providers(world_.history);
      if (left.empty()) break;
    }
    if (has_items()) look_at_the_board();
    return left;
  }

  [[nodiscard]] bool has_items() const {
    return std::ranges::any_of(scenario_.handoffs,
                               [](const HandoffPlan& plan) { return plan.text.has_value(); });
  }

  void look_at_the_board() {
    Findings standing(Promise::standing, seen_on_the_way_);
    try {
      check_boards(stage_.asker(), standing);
    } catch (const NoAnswer&) {
      ++world_.tally.cases["board_not_answered"];
    }
  }

  void judge_into(Run& run, const std::vector<std::string>& left) {
    Findings soundness(Promise::soundness, run.violations);
    for (const std::string& mishap : world_.mishaps) soundness.require(false, "{}", mishap);
    Findings succession(Promise::succession, run.violations);
    for (const std::string& usurpation : world_.usurpations) succession.require(false, "{}", usurpation);
    if (run.stored.audit.is_null()) return;

    Findings erasure(Promise::erasure, run.violations);
    check_erasure(Observations(run.history, run.stored), erasure);
    world_.archive.put_back(run.stored);

    const Observations observed(run.history, run.stored);
    const auto unsafe = judge(observed);
    run.violations.insert(run.violations.begin(), unsafe.begin(), unsafe.end());
    Findings once(Promise::once, run.violations);
    check_totals(observed, once);
    Findings finality(Promise::finality, run.violations);
    check_nothing_dropped(scenario_, observed, finality);
    Findings routing(Promise::routing, run.violations);
    check_pauses(scenario_, observed, routing);
    Findings spending(Promise::spending, run.violations);
    check_cache_filled_once(scenario_, observed, spending);
    Findings reviews(Promise::reviews, run.violations);
    check_reviews(observed, reviews);
    run.violations.insert(run.violations.end(), seen_on_the_way_.begin(), seen_on_the_way_.end());
    Findings progress(Promise::progress, run.violations);
    for (const std::string& piece : left) progress.require(false, "{}", piece);
    run.figures = figures_of(scenario_, observed, run.notes);
    if (const json::Value* expected = json::find(scenario_.source, "expect")) {
      Findings expectation(Promise::expectation, run.violations);
      check_expectations(*expected, observed, run.figures, expectation);
    }
    count_cases(observed);
  }

  void count_cases(const Observations& observed) {
    Counts& cases = world_.tally.cases;
    for (const CallRecord& call : observed.history.calls) {
      if (call.status >= 400) ++cases["refused_" + text_at(call.reply, "/code")];
      if (at(call.reply, "/status") == "already_consumed") ++cases["already_consumed"];
    }
    for (const json::Value& entry : observed.stored.journal) {
      const std::string action = text_at(entry, "/action");
      ++cases[action == "attempt_ended" ? "attempt_" + text_at(entry, "/facts/code") : action];
    }
  }

  const Scenario& scenario_;
  Stage stage_{scenario_, [this](const Fault& fault) { return cast_.suffer(fault); }};
  World& world_ = stage_.world;
  Cast cast_{world_, stage_.network, stage_.deployment};
  std::vector<Violation> seen_on_the_way_;
  Millis last_planned_{};
};

}  // namespace

Run simulate(const Scenario& scenario) {
  return Simulation(scenario).run();
}

}  // namespace bailiff::sim
