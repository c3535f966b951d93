#include "sim/plan/scenario.hpp"

#include <cmath>

#include <fmt/core.h>

#include "json/number.hpp"
#include "json/write.hpp"
#include "rules/routing/cluster.hpp"
#include "sim/plan/scenario_mistakes.hpp"
#include "sim/plan/scenario_schema.hpp"

namespace bailiff::sim {
namespace {

using json::member;
using json::string_at;

constexpr std::size_t max_handoffs = 5000;
constexpr const char* usual_class = "reviewer";

Millis time_at(const json::Value& given, std::string_view name, Millis fallback = 0ms) {
  return Millis(json::integer_at(given, name, fallback.count()));
}

std::optional<Millis> optional_time_at(const json::Value& given, std::string_view name) {
  return json::find(given, name) != nullptr ? std::optional(time_at(given, name)) : std::nullopt;
}

Span span_at(const json::Value& given, std::string_view name, Span fallback) {
  const json::Value& span = member(given, name);
  if (!span.is_array()) return span.is_null() ? fallback : Span{time_at(given, name), time_at(given, name)};
  const Millis first(span.at(0).to_number<std::int64_t>());
  const Millis second(span.at(1).to_number<std::int64_t>());
  return {std::min(first, second), std::max(first, second)};
}

std::vector<std::string> names_at(const json::Value& given, std::string_view name) {
  return json::strings_of(member(given, name));
}

Habit habit_from(const json::Value& given) {
  return {span_at(given, "takes_ms", {1s, 1s}), json::optional_string_at(given, "verdict")};
}

Timetable timetable_from(const json::Value& given) {
  return {.at = time_at(given, "at_ms"),
          .again_at = optional_time_at(given, "again_at_ms"),
          .cancel_at = optional_time_at(given, "cancel_at_ms"),
          .retry_at = optional_time_at(given, "retry_at_ms"),
          .appeal_at = optional_time_at(given, "appeal_at_ms")};
}

void add_handoffs(std::vector<HandoffPlan>& plans, const json::Value& given, const json::Value& policy) {
  HandoffPlan plan{.name = string_at(given, "name"),
                   .times = timetable_from(given),
                   .worker_class = json::optional_string_at(given, "class").value_or(usual_class),
                   .verdict = json::optional_string_at(given, "verdict").value_or("pass"),
                   .is_plain = member(given, "plain") == true,
                   .is_independent = member(given, "independent") == true,
                   .has_given_id = member(given, "given_id") == true,
                   .has_permission = member(given, "permission") == true,
                   .has_bible = member(given, "bible") == true,
                   .has_secret = member(given, "private") == true,
                   .has_effect = member(given, "effect") != false,
                   .input_bytes = json::integer_at(given, "input_bytes"),
                   .policy = json::members(member(given, "policy")),
                   .relay_at = optional_time_at(given, "relay_at_ms"),
                   .panel = member(given, "panel"),
                   .text = json::optional_string_at(given, "text"),
                   .formerly = json::optional_string_at(given, "formerly")};
  for (const json::Value& aside : json::elements(member(given, "asides"))) {
    plan.asides.push_back({string_at(aside, "kind"),
                           json::optional_string_at(aside, "class").value_or(usual_class),
                           timetable_from(aside)});
  }
  plan.policy.insert(json::members(policy).begin(), json::members(policy).end());
  const std::int64_t count = json::integer_at(given, "count");
  if (count == 0) plans.push_back(plan);
  for (std::int64_t number = 1; number <= count; ++number) {
    plans.push_back(plan);
    plans.back().name += std::to_string(number);
    plan.times.at += time_at(given, "every_ms");
  }
}

EventPlan event_from(const json::Value& given) {
  return {string_at(given, "key"), json::optional_string_at(given, "type").value_or("resume_request"),
          member(given, "payload"), time_at(given, "at_ms")};
}

WorkerPlan worker_from(const json::Value& given) {
  return {.name = string_at(given, "name"),
          .worker_class = json::optional_string_at(given, "class").value_or(usual_class),
          .capabilities = names_at(given, "capabilities"),
          .habit = habit_from(given),
          .starts = time_at(given, "starts_ms"),
          .lease = optional_time_at(given, "lease_ms"),
          .heartbeat = optional_time_at(given, "heartbeat_ms"),
          .at_once = json::integer_at(given, "at_once", 1),
          .is_author = member(given, "author") == true};
}

RoutePlan route_from(const json::Value& given) {
  Route route{.name = string_at(given, "name"),
              .classes = names_at(given, "classes"),
              .capabilities = names_at(given, "capabilities")};
  if (route.classes.empty()) route.classes = {usual_class};
  route.concurrency = json::integer_at(given, "concurrency", route.concurrency);
  route.timeout = time_at(given, "timeout_ms", route.timeout);
  route.kind = named<RouteKind>(string_at(given, "kind")).value_or(route.kind);
  route.command = {route.name};
  route.url = route.name;
  route.lease = time_at(given, "lease_ms", route.lease);
  route.model = json::optional_string_at(given, "model");
  // Only its batches are simulated.
  route.batch = route.kind == RouteKind::anthropic || (route.is_api() && member(given, "batch") == true);
  if (route.batch) route.concurrency = json::integer_at(given, "concurrency", 10000);
  if (route.is_api())
    route.cache_mark = route.kind == RouteKind::openai ? CacheMark::breakpoint : CacheMark::control;
  if (route.asks_a_model() && !route.model) route.model = route.name;
  if (route.kind == RouteKind::service) route.secret_env = signing_variable;
  if (const json::Value* price = json::find(given, "price")) route.price = price_from(*price);
  if (const std::int64_t limit = json::integer_at(given, "requests_per_minute"))
    route.requests_per_minute = limit;
  return {std::move(route), habit_from(given), member(given, "later") == true};
}

NodePlan node_from(const json::Value& given) {
  return {string_at(given, "name"), names_at(given, "routes"), optional_time_at(given, "starts_ms")};
}

BudgetPlan budget_from(const json::Value& given) {
  return {time_at(given, "at_ms"), cap_from(given)};
}

ConsumerPlan consumer_from(const json::Value& given) {
  Consumer consumer{.name = string_at(given, "name"),
                    .polarities = names_at(given, "polarity"),
                    .events = names_at(given, "events"),
                    .idempotent = member(given, "idempotent") == true};
  if (consumer.polarities.empty() && consumer.events.empty())
    consumer.polarities = {"positive", "negative", "neutral", "flagged"};
  consumer.concurrency = json::integer_at(given, "concurrency", consumer.concurrency);
  consumer.timeout = time_at(given, "timeout_ms", consumer.timeout);
  consumer.command = {consumer.name};
  return {std::move(consumer), span_at(given, "takes_ms", {100ms, 100ms})};
}

Fault fault_from(const json::Value& given) {
  const FaultKind kind = fault_named(string_at(given, "kind")).value_or(FaultKind::crash);
  const json::Value* percent = json::find(given, "percent");
  return {.kind = kind,
          .target = string_at(given, "target"),
          .point = string_at(given, "point"),
          .at = time_at(given, "at_ms"),
          .until = time_at(given, "until_ms", Millis::max()),
          .lasts = time_at(given, "for_ms", describe(kind).lasts),
          .by = time_at(given, "by_ms", 1h),
          .nth = json::integer_at(given, "nth", 1),
          .odds = percent != nullptr ? std::llround(json::magnitude(*percent) * certain / 100) : certain,
          .times = json::integer_at(given, "times", percent != nullptr ? INT64_MAX : 1)};
}

template <class Read>
auto list_at(const json::Value& given, std::string_view name, const Read& read) {
  std::vector<decltype(read(given))> items;
  for (const json::Value& item : json::elements(member(given, name))) items.push_back(read(item));
  return items;
}

/// Flow style, with quotes only where YAML could read a text otherwise.
std::string flow(const json::Value& value) {
  const std::string_view text = json::string_of(value);
  const bool is_word =
      !text.empty() && text[0] >= 'a' && text != "true" && text != "false" && text != "null" &&
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") == std::string_view::npos;
  if (value.is_primitive()) return is_word ? std::string(text) : json::write(value);
  std::string parts;
  for (const json::Value& element : json::elements(value)) parts += ", " + flow(element);
  for (const auto& entry : json::members(value))
    parts += fmt::format(", {}: {}", flow(entry.key()), flow(entry.value()));
  parts.erase(0, 2);
  return value.is_array() ? "[" + parts + "]" : "{" + parts + "}";
}

}  // namespace

const HandoffPlan& Scenario::plan_of(std::string_view name) const {
  static const HandoffPlan unplanned;
  const auto plan = std::ranges::find(handoffs, name, &HandoffPlan::name);
  return plan != handoffs.end() ? *plan : unplanned;
}

std::vector<std::string> Scenario::server_names() const {
  if (servers <= 1) return {"server"};
  std::vector<std::string> names;
  for (std::int64_t number = 1; number <= servers; ++number) names.push_back(fmt::format("server{}", number));
  return names;
}

bool Scenario::is_on_nodes(const std::string& route) const {
  return std::ranges::any_of(
      nodes, [&](const NodePlan& node) { return std::ranges::count(node.routes, route) > 0; });
}

const RoutePlan& Scenario::route_named(std::string_view name) const {
  return *std::ranges::find(routes, name, [](const RoutePlan& one) { return one.route.name; });
}

Expected<Scenario> scenario_from(json::Value source) {
  if (auto problem = scenario_schema().admit(source)) return *problem;
  const json::Value* seed = json::find(source, "seed");
  Scenario scenario{.about = string_at(source, "about"),
                    .seed = seed != nullptr ? static_cast<std::uint64_t>(json::magnitude(*seed)) : 1,
                    .pipelines = json::integer_at(source, "pipelines", 1),
                    .events = list_at(source, "events", event_from),
                    .workers = list_at(source, "workers", worker_from),
                    .routes = list_at(source, "routes", route_from),
                    .consumers = list_at(source, "consumers", consumer_from),
                    .budgets = list_at(source, "budgets", budget_from),
                    .by_hand = habit_from(member(source, "person")),
                    .people = json::integer_at(member(source, "person"), "count", 1),
                    .network = span_at(source, "network_ms", {1ms, 5ms}),
                    .disk = span_at(source, "disk_ms", {0ms, 2ms}),
                    .faults = list_at(source, "faults", fault_from),
                    .patience = time_at(source, "patience_ms", 24h),
                    .servers = json::integer_at(source, "servers"),
                    .tenure = time_at(source, "tenure_ms", rules::usual_tenure),
                    .nodes = list_at(source, "nodes", node_from)};
  for (const json::Value& given : json::elements(member(source, "handoffs"))) {
    add_handoffs(scenario.handoffs, given, member(source, "policy"));
    if (scenario.handoffs.size() > max_handoffs)
      return field_problem(Code::too_large, "/handoffs",
                           fmt::format("must come to at most {}", max_handoffs));
  }
  Millis last_start = 0ms;
  for (const Fault& fault : scenario.faults) last_start = std::max(last_start, fault.at + fault.lasts);
  scenario.faults_end = time_at(source, "faults_end_ms", last_start + 1h);
  scenario.source = std::move(source);
  if (auto problem = first_mistake(scenario)) return *problem;
  return scenario;
}

std::string to_yaml(const Scenario& scenario) {
  json::Object source = json::members(scenario.source);
  source["seed"] = scenario.seed;
  std::string text;
  for (const auto& entry : source) {
    const json::Array& items = json::elements(entry.value());
    if (entry.value().is_array() && items.empty()) continue;
    const bool is_list = !items.empty() && items[0].is_object();
    text += fmt::format("{}:{}\n", std::string_view(entry.key()), is_list ? "" : " " + flow(entry.value()));
    for (std::size_t i = 0; is_list && i < items.size(); ++i) text += "  - " + flow(items[i]) + "\n";
  }
  return text;
}

}  // namespace bailiff::sim
