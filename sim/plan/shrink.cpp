#include "sim/plan/shrink.hpp"

#include "sim/simulation.hpp"

namespace bailiff::sim {
namespace {

constexpr std::int64_t max_runs = 2500;
/// A run that makes no progress goes on until its patience ends, so runs differ much in cost.
constexpr std::int64_t max_steps = 5'000'000;

class Shrinker {
 public:
  Shrinker(Scenario scenario, const Symptom& shows) : best_(std::move(scenario)), shows_(shows) {}

  Scenario shrink() && {
    best_.source.as_object().stable_erase("expect");
    for (const std::uint64_t seeds : {2, 6, 20}) {
      seeds_per_try_ = seeds;
      for (const auto* list :
           {"faults", "handoffs", "events", "budgets", "consumers", "workers", "nodes", "routes"})
        drop_items(list);
      drop_members("");
    }
    return std::move(best_);
  }

 private:
  /// Halves first, and single items last.
  void drop_items(std::string_view list) {
    const auto size = [&] { return json::elements(json::member(best_.source, list)).size(); };
    for (std::size_t stride = size(); stride > 0; stride /= 2) {
      for (std::size_t first = 0; first < size();) {
        json::Value source = best_.source;
        json::Array& items = source.at(list).as_array();
        items.erase(items.begin() + first, items.begin() + std::min(first + stride, items.size()));
        if (!adopt(std::move(source))) first += stride;
      }
    }
  }

  /// Leaves the settings under `pointer` at their defaults, one by one.
  void drop_members(const std::string& pointer) {
    const json::Value before = *json::resolve(best_.source, pointer);
    for (std::size_t i = 0; i < json::elements(before).size(); ++i)
      drop_members(json::pointer_to(pointer, i));
    for (const auto& member : json::members(before)) {
      const std::string_view name = member.key();
      if (name == "seed" || name == "payload" || name == "patience_ms" || name == "faults_end_ms") continue;
      json::Value source = best_.source;
      source.at_pointer(pointer).as_object().stable_erase(name);
      if (!adopt(std::move(source))) drop_members(json::pointer_to(pointer, name));
    }
  }

  bool adopt(json::Value source) {
    auto smaller = scenario_from(std::move(source));
    for (std::uint64_t other = 0; smaller && other < seeds_per_try_ && runs_ < max_runs; ++other) {
      ++runs_;
      smaller->seed = other == 0 ? best_.seed : runs_;
      if (!shows_(*smaller)) continue;
      best_ = std::move(*smaller);
      return true;
    }
    return false;
  }

  Scenario best_;
  const Symptom& shows_;
  std::uint64_t seeds_per_try_ = 1;
  std::int64_t runs_ = 0;
};

}  // namespace

Scenario shrink(Scenario scenario, const Symptom& shows) {
  return Shrinker(std::move(scenario), shows).shrink();
}

Symptom breaking(Promise promise) {
  return [promise, steps = std::int64_t{0}](const Scenario& scenario) mutable {
    if (steps > max_steps) return false;
    const Run run = simulate(scenario);
    steps += run.steps;
    return std::ranges::count(run.violations, promise, &Violation::promise) > 0;
  };
}

}  // namespace bailiff::sim
