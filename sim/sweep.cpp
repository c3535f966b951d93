#include "sim/sweep.hpp"

#include <future>

#include <fmt/core.h>

#include "platform/executor.hpp"

namespace bailiff::sim {
namespace {

/// Enough that one slow seed leaves no thread idle.
constexpr std::size_t seeds_ahead_per_thread = 16;

json::Object object_of(const Counts& counts, json::Object listed = {}) {
  for (const auto& [name, count] : counts) listed[name] = count;
  return listed;
}

}  // namespace

void Summary::add(const Verdict& verdict) {
  ++seeds;
  violations += verdict.violations.empty() ? 0 : 1;
  steps += verdict.steps;
  trace_hash = hash_of(fmt::format("{} {}", trace_hash, verdict.trace));
  tally.add(verdict.tally);
  figures.add(verdict.figures);
}

json::Object to_json(const Summary& summary) {
  json::Object kinds;
  json::Object points;
  for (const FaultDescription& kind : fault_kinds()) kinds[kind.name] = 0;
  for (const FaultPoint& point : simulated_points()) points[point.name] = 0;
  return {{"seeds", summary.seeds},
          {"violations", summary.violations},
          {"steps", summary.steps},
          {"trace_hash", summary.trace_hash},
          {"faults", object_of(summary.tally.faults, kinds)},
          {"points", object_of(summary.tally.points, points)},
          {"cases", object_of(summary.tally.cases)},
          {"figures", to_json(summary.figures)}};
}

void sweep(const std::function<Scenario(std::uint64_t)>& scenario_of, Seeds seeds, std::size_t jobs,
           const std::function<bool(const Verdict&)>& take) {
  std::atomic<bool> is_over = false;
  std::vector<ThreadExecutor> threads(jobs);
  std::deque<std::future<Verdict>> coming;
  std::optional<std::uint64_t> next = seeds.first;
  while (!is_over && (next || !coming.empty())) {
    while (next && coming.size() < jobs * seeds_ahead_per_thread) {
      const auto task = std::make_shared<std::packaged_task<Verdict()>>(
          [&, seed = *next] { return is_over ? Verdict() : Verdict(simulate(scenario_of(seed))); });
      coming.push_back(task->get_future());
      threads[*next % jobs].post([task] { (*task)(); });
      next = *next < seeds.last ? std::optional(*next + 1) : std::nullopt;
    }
    is_over = !take(coming.front().get());
    coming.pop_front();
  }
}

}  // namespace bailiff::sim
