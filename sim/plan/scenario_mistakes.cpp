#include "sim/plan/scenario_mistakes.hpp"

#include <set>

#include <fmt/core.h>

#include "api/table/operation.hpp"
#include "platform/text.hpp"
#include "rules/intake/events.hpp"
#include "rules/intake/intake.hpp"
#include "sim/cast/conduct.hpp"
#include "sim/record/figures.hpp"
#include "sim/world/stepped_actors.hpp"

namespace bailiff::sim {
namespace {

using Names = std::vector<std::string>;
using Mistake = std::optional<Problem>;

Problem mistake(const std::string& pointer, std::string_view demand) {
  return field_problem(Code::invalid_request, pointer, demand);
}

Mistake check_among(const std::string& name, const Names& known, const std::string& pointer,
                    std::string_view otherwise = {}) {
  if (std::ranges::count(known, name) > 0) return std::nullopt;
  if (const auto meant = text::likely_meant(name, known))
    return mistake(pointer, fmt::format("is not known; did you mean {}?", *meant));
  if (!otherwise.empty()) return mistake(pointer, otherwise);
  return mistake(pointer, known.empty() ? "names nothing in this scenario"
                                        : "must be one of " + text::head(text::joined(known, ", "), 600));
}

Names targets_for(Aim aim, const Scenario& scenario) {
  using enum Aim;
  Names names = aim == actor ? Names(actor_roles.begin(), actor_roles.end()) : Names();
  if (aim == client || aim == worker || aim == reviewer || aim == message) {
    for (const WorkerPlan& plan : scenario.workers) names.push_back(plan.name);
  }
  if (aim == route || aim == reviewer) {
    for (const RoutePlan& plan : scenario.routes) names.push_back(plan.route.name);
  }
  if (aim == client || aim == message || aim == consumer) names.push_back(pipeline_name);
  if (aim == reviewer || aim == message) names.push_back(person_name);
  if (aim == consumer) {
    for (const ConsumerPlan& plan : scenario.consumers) names.push_back(plan.consumer.name);
  }
  if (aim == server) names.push_back(standby_name);
  if (aim == node || aim == member) {
    for (const NodePlan& plan : scenario.nodes) names.push_back(plan.name);
  }
  if (aim == member) std::ranges::copy(scenario.server_names(), std::back_inserter(names));
  if (aim == message) {
    for (const api::Operation& operation : api::operations()) names.emplace_back(operation.name);
  }
  return names;
}

Mistake check_settings(const Fault& fault, const json::Value& given, const std::string& pointer) {
  const FaultDescription& kind = describe(fault.kind);
  const bool waits = !fault.has_fixed_time();
  const std::map<std::string, bool> applies{{"target", kind.aim != Aim::nothing},
                                            {"point", kind.is_timed},
                                            {"for_ms", kind.lasts > 0ms},
                                            {"by_ms", fault.kind == FaultKind::clock_jump},
                                            {"until_ms", waits},
                                            {"nth", waits},
                                            {"times", waits},
                                            {"percent", waits}};
  for (const auto& [setting, fits] : applies) {
    if (fits || json::find(given, setting) == nullptr) continue;
    const bool needs_point =
        !waits && !setting.ends_with("y_ms") && setting != "for_ms" && setting != "target";
    return mistake(json::pointer_to(pointer, setting),
                   fmt::format("means nothing for {}{}; remove it", describe(fault.kind).name,
                               needs_point ? " without a point" : ""));
  }
  return std::nullopt;
}

Mistake check_fault(const Scenario& scenario, std::size_t index) {
  static const auto [kinds, points] = [] {
    std::pair<Names, Names> names;
    for (const FaultDescription& kind : fault_kinds()) names.first.emplace_back(kind.name);
    for (const FaultPoint& point : simulated_points()) names.second.push_back(point.name);
    return names;
  }();
  constexpr std::string_view see_list = "is not known. `bailiff sim --list-faults` names them";
  const std::string pointer = json::pointer_to("/faults", index);
  const json::Value& given = *json::resolve(scenario.source, pointer);
  const Fault& fault = scenario.faults[index];

  if (auto problem = check_among(json::string_at(given, "kind"), kinds, pointer + "/kind", see_list))
    return problem;
  if (auto problem = check_settings(fault, given, pointer)) return problem;
  if (auto problem =
          fault.point.empty() ? Mistake() : check_among(fault.point, points, pointer + "/point", see_list))
    return problem;
  if (fault.kind == FaultKind::error &&
      std::ranges::count(fault_points(), fault.point, &FaultPoint::name) == 0)
    return mistake(pointer + "/point", "must name a point of a commit or a call, for an error");
  if (fault.at > scenario.faults_end) return mistake(pointer + "/at_ms", "must not be after faults_end_ms");
  if (fault.target.empty()) return std::nullopt;
  return check_among(fault.target, targets_for(describe(fault.kind).aim, scenario), pointer + "/target");
}

Mistake check_names(const Scenario& scenario) {
  std::set<std::string> taken{"server",  "operator", "intruder",   "reader",      "local",
                              "runtime", "book",     notices_name, database_name, standby_name};
  for (std::int64_t number = 1; number <= scenario.people; ++number) taken.insert(Scenario::person(number));
  std::ranges::copy(scenario.server_names(), std::inserter(taken, taken.end()));
  for (const auto* list : {"workers", "routes", "consumers", "nodes"}) {
    const json::Array& items = json::elements(json::member(scenario.source, list));
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::string name = json::string_at(items[i], "name");
      if (name.starts_with(pipeline_name) || name.find_first_of("/?") != std::string::npos ||
          !taken.insert(name).second)
        return mistake(fmt::format("/{}/{}/name", list, i),
                       "is taken or reserved, or has a / or a ?; choose another");
    }
  }
  std::set<std::string> handoffs;
  for (const HandoffPlan& plan : scenario.handoffs) {
    if (!handoffs.insert(plan.name).second)
      return mistake("/handoffs", fmt::format("has the name {} twice; give each its own", plan.name));
    if (plan.is_plain && (plan.is_independent || plan.text))
      return mistake("/handoffs", fmt::format("has {} as plain and {}; only a job can be that", plan.name,
                                              plan.text ? "as an item with a text" : "independent"));
    if ((plan.formerly || !plan.asides.empty()) && !plan.text)
      return mistake("/handoffs", fmt::format("has {} with {} and no text; give it one", plan.name,
                                              plan.formerly ? "formerly" : "asides"));
  }
  return std::nullopt;
}

Mistake check_nodes(const Scenario& scenario) {
  const Names routes = targets_for(Aim::route, scenario);
  for (std::size_t i = 0; i < scenario.nodes.size(); ++i) {
    const std::string pointer = fmt::format("/nodes/{}/routes", i);
    const Names& own = scenario.nodes[i].routes;
    if (own.empty()) return mistake(pointer, "must name a route");
    for (const std::string& name : own) {
      if (auto problem = check_among(name, routes, pointer)) return problem;
      if (std::ranges::count(own, name) > 1) return mistake(pointer, fmt::format("has {} twice", name));
      if (const RoutePlan& plan = scenario.route_named(name);
          plan.answers_later || plan.route.batch || plan.route.kind == RouteKind::human)
        return mistake(pointer, fmt::format("has {}, whose answers only a server can take", name));
    }
  }
  return std::nullopt;
}

Mistake check_questions(const Scenario& scenario) {
  for (const HandoffPlan& plan : scenario.handoffs) {
    std::vector<json::Object> questions;
    if (!plan.panel.is_null()) questions.push_back(question_for(plan));
    for (const AsidePlan& aside : plan.asides) questions.push_back(question_for(plan, aside));
    for (json::Object& question : questions) {
      if (const auto admitted = rules::intake(std::move(question), pipeline_name); !admitted)
        return Problem{Code::invalid_request, fmt::format("In {}: {}", plan.name, admitted.error().detail),
                       "/handoffs"};
    }
  }
  return std::nullopt;
}

Mistake check_event_types(const Scenario& scenario) {
  static const Names types = [] {
    Names names;
    for (const auto& type : rules::built_in_event_types()) names.push_back(type.first);
    return names;
  }();
  for (std::size_t i = 0; i < scenario.events.size(); ++i) {
    if (auto problem = check_among(scenario.events[i].type, types, fmt::format("/events/{}/type", i)))
      return problem;
  }
  for (std::size_t i = 0; i < scenario.consumers.size(); ++i) {
    for (const std::string& type : scenario.consumers[i].consumer.events) {
      if (auto problem = check_among(type, types, fmt::format("/consumers/{}/events", i))) return problem;
    }
  }
  return std::nullopt;
}

Mistake check_expectations(const Scenario& scenario) {
  std::map<std::string, Names> known{{"handoffs", {"*"}}};
  if (json::find(scenario.source, "expect") == nullptr) return std::nullopt;
  for (const HandoffPlan& plan : scenario.handoffs) known["handoffs"].push_back(plan.name);
  for (const auto& figure : to_json(Figures())) known["figures"].emplace_back(figure.key());
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Code>>(
      [&](auto code) { known["refusals"].emplace_back(code.name); });
  for (const auto& group : json::members(json::member(scenario.source, "expect"))) {
    for (const auto& entry : json::members(group.value())) {
      const std::string pointer = json::pointer_to(json::pointer_to("/expect", group.key()), entry.key());
      const std::string key = entry.key();
      if (auto problem = check_among(key.substr(0, key.find('#')), known.at(group.key()), pointer))
        return problem;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> first_mistake(const Scenario& scenario) {
  if (scenario.handoffs.empty() && scenario.events.empty())
    return mistake("/handoffs", "or events must have something in it, such as [{name: ch1}]");
  for (const auto check :
       {check_names, check_nodes, check_questions, check_event_types, check_expectations}) {
    if (auto problem = check(scenario)) return problem;
  }
  for (std::size_t i = 0; i < scenario.faults.size(); ++i) {
    if (auto problem = check_fault(scenario, i)) return problem;
  }
  return std::nullopt;
}

}  // namespace bailiff::sim
