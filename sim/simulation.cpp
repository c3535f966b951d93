#include "sim/simulation.hpp"

#include <fmt/core.h>

#include "sim/cast/cast.hpp"
#include "sim/checks/expectations.hpp"
#include "sim/checks/progress.hpp"

namespace bailiff::sim {
namespace {

constexpr std::int64_t max_steps = 50'000'000;
constexpr std::int64_t max_steps_without_rest = 2'000'000;
/// Work takes time too, so messages and timers can cross it.
constexpr std::size_t steps_per_millisecond = 50;
constexpr Millis time_to_answer = 10min;

/// The run cannot go on.
struct Stuck : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The server did not answer the simulator's own call.
struct NoAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr int looks_at_the_board = 4;

bool is_for_clients(FaultKind kind) {
  using enum FaultKind;
  return kind == partition || kind == pause_worker || kind == kill_worker || kind == kill_pipeline ||
         kind == trespass || describe(kind).erases();
}

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario) : scenario_(scenario), world_(scenario) {
    for (const Fault& fault : scenario.faults) {
      if (fault.has_fixed_time()) world_.agenda.at(fault.at, [this, &fault] { happen(fault, nullptr); });
      last_planned_ = std::max(last_planned_, fault.at);
    }
  }

  Run run() && {
    Run run;
    std::vector<std::string> left;
    try {
      left = play();
      world_.storm_ends = Millis::min();
      world_.agenda.clear();
      deployment_.restart_for_survey();
      for (const Millis limit = world_.now() + time_to_answer;
           !deployment_.active().is_active() && world_.now() < limit;)
        step(limit);
      run.stored = survey(std::bind_front(&Simulation::ask, this));
    } catch (const std::runtime_error& error) {
      run.violations.push_back({Promise::progress, error.what()});
    }
    run.history = std::move(world_.history);
    run.notes = std::move(world_.notes);
    judge_into(run, left);
    for (const CallRecord& call : run.history.calls) trace(call.status + call.ended.count());
    if (!run.stored.journal.empty()) {
      for (const char digit : text_at(run.stored.journal.back(), "/chain_hash")) trace(digit);
    }
    run.seed = scenario_.seed;
    run.steps = steps_;
    run.trace = trace_;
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
      run_until(last_planned_ * part / looks_at_the_board);
      look_at_the_board();
    }
    run_until(last_planned_);
    for (Millis pause = 1s; world_.now() < deadline; pause = std::min(pause * 3 / 2, Millis(1min))) {
      const std::size_t news = world_.notes.size();
      run_until(world_.now() + pause);
      // A look at the store costs much, so it waits for a quiet spell.
      if ((cast_.is_busy() || deployment_.is_busy() || world_.notes.size() > news) && world_.now() < deadline)
        continue;
      try {
        left = unfinished_work(scenario_, glance(std::bind_front(&Simulation::ask, this)));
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
      check_boards(std::bind_front(&Simulation::ask, this), standing);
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
    check_erasure(Ledger(run.history, run.stored), erasure);
    world_.archive.put_back(run.stored);

    const Ledger ledger(run.history, run.stored);
    const auto unsafe = judge(ledger);
    run.violations.insert(run.violations.begin(), unsafe.begin(), unsafe.end());
    Findings once(Promise::once, run.violations);
    check_totals(ledger, once);
    Findings finality(Promise::finality, run.violations);
    check_nothing_dropped(scenario_, ledger, finality);
    Findings routing(Promise::routing, run.violations);
    check_pauses(scenario_, ledger, routing);
    Findings spending(Promise::spending, run.violations);
    check_cache_filled_once(scenario_, ledger, spending);
    Findings reviews(Promise::reviews, run.violations);
    check_reviews(ledger, reviews);
    run.violations.insert(run.violations.end(), seen_on_the_way_.begin(), seen_on_the_way_.end());
    Findings progress(Promise::progress, run.violations);
    for (const std::string& piece : left) progress.require(false, "{}", piece);
    run.figures = figures_of(scenario_, ledger, run.notes);
    if (const json::Value* expected = json::find(scenario_.source, "expect")) {
      Findings expectation(Promise::expectation, run.violations);
      check_expectations(*expected, ledger, run.figures, expectation);
    }
    count_cases(ledger);
  }

  void count_cases(const Ledger& ledger) {
    Counts& cases = world_.tally.cases;
    for (const CallRecord& call : ledger.history.calls) {
      if (call.status >= 400) ++cases["refused_" + text_at(call.reply, "/code")];
      if (at(call.reply, "/status") == "already_consumed") ++cases["already_consumed"];
    }
    for (const json::Value& entry : ledger.stored.journal) {
      const std::string action = text_at(entry, "/action");
      ++cases[action == "attempt_ended" ? "attempt_" + text_at(entry, "/facts/code") : action];
    }
  }

  void happen(const Fault& fault, Server* at) {
    // A client is not struck in the middle of the server's step.
    if (is_for_clients(fault.kind)) {
      return world_.agenda.after(0ms, [this, &fault] {
        if (cast_.suffer(fault)) world_.count(fault);
      });
    }
    if (deployment_.suffer(fault, at)) world_.count(fault);
  }

  /// A call that takes no network, and is in no history.
  json::Value ask(std::string_view operation, json::Object body) {
    const auto response = std::make_shared<std::optional<api::Response>>();
    const auto has_ended = std::make_shared<bool>(false);
    deployment_.active().receive({.operation = std::string(operation), .body = std::move(body)},
                                 [response, has_ended](std::optional<api::Response> given) {
                                   *response = std::move(given);
                                   *has_ended = true;
                                 });
    const Millis deadline =
        world_.now() + time_to_answer + 100 * scenario_.disk.most * std::ssize(scenario_.handoffs);
    while (!*has_ended && world_.now() < deadline) step(deadline);
    if (*response && (*response)->ok()) return std::move((*response)->body);
    throw NoAnswer(fmt::format("The server does not answer {}. {}", operation,
                               *response ? text_at((*response)->body, "/detail") : ""));
  }

  void run_until(Millis time) {
    while (world_.now() < time) step(time);
  }

  /// Does one of the things that could happen now, or else lets time pass, to `limit` at most.
  void step(Millis limit) {
    const std::size_t inside = deployment_.runnable();
    const std::size_t choices = inside + (world_.agenda.next_time() <= world_.now() ? 1 : 0);
    if (choices == 0) {
      rested_at_ = steps_;
      return move_to(std::min({limit, world_.agenda.next_time(), deployment_.next_time()}));
    }
    if (++steps_ > max_steps)
      throw Stuck("The run took more than 50 million steps, which is the simulator's limit.");
    if (steps_ - rested_at_ > max_steps_without_rest)
      throw Stuck("The server spins, and never comes to rest.");
    const std::size_t choice = world_.dice.below(choices);
    trace(world_.now().count());
    choice < inside ? trace(deployment_.run(choice)) : world_.agenda.run_next();
    if (world_.dice.one_in(steps_per_millisecond)) move_to(world_.now() + 1ms);
  }

  void move_to(Millis time) {
    world_.agenda.move_to(time);
    deployment_.catch_up();
  }

  void trace(std::uint64_t fact) { trace_ = Dice::scrambled(trace_ + fact + 1); }

  const Scenario& scenario_;
  World world_;
  Deployment deployment_{world_, std::bind_front(&Simulation::happen, this)};
  Network network_{world_, deployment_};
  Cast cast_{world_, network_, deployment_};
  std::vector<Violation> seen_on_the_way_;
  Millis last_planned_{};
  std::int64_t steps_ = 0;
  std::int64_t rested_at_ = 0;
  std::uint64_t trace_ = 0;
};

}  // namespace

Run simulate(const Scenario& scenario) {
  return Simulation(scenario).run();
}

}  // namespace bailiff::sim
