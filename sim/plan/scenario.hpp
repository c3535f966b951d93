#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/problem.hpp"
#include "messages/records.hpp"
#include "messages/route.hpp"
#include "sim/plan/faults.hpp"
#include "sim/world/dice.hpp"

// All that a simulation is given. A seed makes one, and so does a user, in the same format.

namespace bailiff::sim {

/// The caller, and the consumer, that asks the questions and applies the results.
inline constexpr const char* pipeline_name = "pipeline";

inline constexpr const char* person_name = "person";
/// The command that takes notices, and the least time between two.
inline constexpr const char* notices_name = "notices";
inline constexpr Millis time_between_notices = 10s;

inline constexpr const char* database_name = "database";

/// A fault's target, for a server that does not have the seat.
inline constexpr const char* standby_name = "standby";

/// Where the simulated server finds the secret for its services.
inline constexpr const char* signing_variable = "SIGNING_SECRET";

/// When a handoff is submitted, and what is done about it later.
struct Timetable {
  Millis at{};
  std::optional<Millis> again_at;
  std::optional<Millis> cancel_at;
  std::optional<Millis> retry_at;
  std::optional<Millis> appeal_at;
};

/// A measurement or a spot check of an item.
struct AsidePlan {
  std::string kind;
  std::string worker_class;
  Timetable times;
};

struct HandoffPlan {
  std::string name;
  Timetable times;
  std::string worker_class;
  /// What an honest reviewer says of it: pass, reject, or either.
  std::string verdict = "pass";
  bool is_plain = false;
  bool is_independent = false;
  bool has_given_id = false;
  /// It sets a permission, for which the pipeline has a grant.
  bool has_permission = false;
  /// Its input has a long context, the same for all, that a provider can cache.
  bool has_bible = false;
  /// It has a private part and forbidden text.
  bool has_secret = false;
  /// The pipeline has an effect outside the store to apply, beside its checkpoint.
  bool has_effect = true;
  std::int64_t input_bytes = 0;
  json::Object policy;
  std::optional<Millis> relay_at;
  /// As in a handoff; null for none.
  json::Value panel;
  /// It is an item with this text, which others may have too.
  std::optional<std::string> text;
  /// The item that it is said to have been.
  std::optional<std::string> formerly;
  std::vector<AsidePlan> asides;
};

struct EventPlan {
  std::string key;
  std::string type;
  json::Value payload;
  Millis at{};
};

/// How a worker or a route answers when no fault strikes it.
struct Habit {
  Span takes;
  /// In place of each handoff's own.
  std::optional<std::string> verdict;
};

struct WorkerPlan {
  std::string name;
  std::string worker_class;
  std::vector<std::string> capabilities;
  Habit habit;
  Millis starts{};
  std::optional<Millis> lease;
  /// By default a third of the lease; 0 for never.
  std::optional<Millis> heartbeat;
  std::int64_t at_once = 1;
  /// It uses the pipeline's token, so it may not answer at an independent gate.
  bool is_author = false;
};

struct RoutePlan {
  Route route;
  Habit habit;
  /// A service that takes each question with 202.
  bool answers_later = false;
};

struct NodePlan {
  std::string name;
  /// The server does not run these itself.
  std::vector<std::string> routes;
  /// By default, before the story.
  std::optional<Millis> starts;
};

/// The pipeline sets its session's cap.
struct BudgetPlan {
  Millis at{};
  Cap cap;
};

struct ConsumerPlan {
  Consumer consumer;
  Span takes;
};

struct Scenario {
  /// As it was written.
  json::Value source;
  std::string about;
  std::uint64_t seed = 1;
  /// Copies of the pipeline, which race for the same work.
  std::int64_t pipelines = 1;
  std::vector<HandoffPlan> handoffs;
  std::vector<EventPlan> events;
  std::vector<WorkerPlan> workers;
  std::vector<RoutePlan> routes;
  std::vector<ConsumerPlan> consumers;
  /// They are set in this order.
  std::vector<BudgetPlan> budgets;
  /// How the person answers, on a human route or through a relay.
  Habit by_hand;
  /// Several share the inbox, and are sent notices.
  std::int64_t people = 1;
  Span network;
  Span disk;
  std::vector<Fault> faults;
  Millis faults_end{};
  /// How long the work then has to finish.
  Millis patience{};
  /// How many servers share a database; 0 for one server with a disk of its own.
  std::int64_t servers = 0;
  Millis tenure{};
  std::vector<NodePlan> nodes;

  [[nodiscard]] bool is_cluster() const { return servers > 0 || !nodes.empty(); }
  [[nodiscard]] std::vector<std::string> server_names() const;
  [[nodiscard]] bool is_on_nodes(const std::string& route) const;
  [[nodiscard]] const RoutePlan& route_named(std::string_view name) const;

  /// A handoff that is not planned, as an intruder's might be, gets the defaults.
  [[nodiscard]] const HandoffPlan& plan_of(std::string_view name) const;

  [[nodiscard]] static std::string person(std::int64_t number) {
    return number == 1 ? person_name : std::string(person_name).append("-").append(std::to_string(number));
  }

  [[nodiscard]] std::string pipeline(std::int64_t number) const {
    return pipelines == 1 ? pipeline_name
                          : std::string(pipeline_name).append("-").append(std::to_string(number));
  }
};

/// The problem points at the first mistake.
[[nodiscard]] Expected<Scenario> scenario_from(json::Value source);

/// The configuration, workload and faults that a seed picks.
[[nodiscard]] Scenario scenario_for(std::uint64_t seed);

/// YAML that gives the same scenario again.
[[nodiscard]] std::string to_yaml(const Scenario& scenario);

}  // namespace bailiff::sim
