#include "sim/world/stage.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

constexpr std::int64_t max_steps = 50'000'000;
constexpr std::int64_t max_steps_without_rest = 2'000'000;
/// Work takes time too, so messages and timers can cross it.
constexpr std::size_t steps_per_millisecond = 50;
constexpr Millis time_to_answer = 10min;

bool is_for_clients(FaultKind kind) {
  using enum FaultKind;
  return kind == partition || kind == pause_worker || kind == kill_worker || kind == kill_pipeline ||
         kind == trespass || describe(kind).erases();
}

}  // namespace

Stage::Stage(const Scenario& scenario, Suffer clients_suffer)
    : world(scenario), clients_suffer_(std::move(clients_suffer)) {
  for (const Fault& fault : scenario.faults) {
    if (fault.has_fixed_time()) world.agenda.at(fault.at, [this, &fault] { happen(fault, nullptr); });
  }
}

void Stage::run_until(Millis time) {
  while (world.now() < time) step(time);
}

Survey Stage::survey() {
  world.storm_ends = Millis::min();
  world.agenda.clear();
  deployment.restart_for_survey();
  for (const Millis limit = world.now() + time_to_answer;
       !deployment.active().is_active() && world.now() < limit;)
    step(limit);
  return sim::survey(asker());
}

void Stage::happen(const Fault& fault, Server* at) {
  // A client is not struck in the middle of the server's step.
  if (is_for_clients(fault.kind)) {
    return world.agenda.after(0ms, [this, &fault] {
      if (clients_suffer_(fault)) world.count(fault);
    });
  }
  if (deployment.suffer(fault, at)) world.count(fault);
}

json::Value Stage::ask(std::string_view operation, json::Object body) {
  const auto response = std::make_shared<std::optional<api::Response>>();
  const auto has_ended = std::make_shared<bool>(false);
  deployment.active().receive({.operation = std::string(operation), .body = std::move(body)},
                              [response, has_ended](std::optional<api::Response> given) {
                                *response = std::move(given);
                                *has_ended = true;
                              });
  const Millis deadline =
      world.now() + time_to_answer + 100 * world.scenario.disk.most * std::ssize(world.scenario.handoffs);
  while (!*has_ended && world.now() < deadline) step(deadline);
  if (*response && (*response)->ok()) return std::move((*response)->body);
  throw NoAnswer(fmt::format("The server does not answer {}. {}", operation,
                             *response ? json::string_at((*response)->body, "detail") : ""));
}

void Stage::step(Millis limit) {
  const std::size_t inside = deployment.runnable();
  const std::size_t choices = inside + (world.agenda.next_time() <= world.now() ? 1 : 0);
  if (choices == 0) {
    rested_at_ = steps_;
    return move_to(std::min({limit, world.agenda.next_time(), deployment.next_time()}));
  }
  if (++steps_ > max_steps)
    throw std::runtime_error("The run took more than 50 million steps, which is the simulator's limit.");
  if (steps_ - rested_at_ > max_steps_without_rest)
    throw std::runtime_error("The server spins, and never comes to rest.");
  const std::size_t choice = world.dice.below(choices);
  trace(world.now().count());
  choice < inside ? trace(deployment.run(choice)) : world.agenda.run_next();
  if (world.dice.one_in(steps_per_millisecond)) move_to(world.now() + 1ms);
}

void Stage::move_to(Millis time) {
  world.agenda.move_to(time);
  deployment.catch_up();
}

}  // namespace bailiff::sim
