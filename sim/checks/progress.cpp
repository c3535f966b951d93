#include "sim/checks/progress.hpp"

#include <set>

#include "json/write.hpp"
#include "sim/cast/conduct.hpp"
#include "sim/world/world.hpp"

namespace bailiff::sim {
namespace {

Cap last_cap(const Scenario& scenario) {
  return scenario.budgets.empty() ? Cap() : scenario.budgets.back().cap;
}

using Views = std::vector<const json::Value*>;

/// `others` are the other seats of its panel if it is a seat, and those with a verdict if it is an appeal.
/// `panel` is null unless it is a seat.
bool can_be_carried(const Scenario& scenario, const HandoffPlan& plan, const json::Value& handoff,
                    const Views& others, const json::Value& panel) {
  const std::string worker_class = text_at(handoff, "/target_worker_class");
  const auto has_all_needed = [&](const std::vector<std::string>& declared) {
    return std::ranges::all_of(list_at(handoff, "/policy/capabilities"),
                               [&](const json::Value& one) { return has(json::array_of(declared), one); });
  };
  json::Array seated;
  // A route may be kept for a seat of another class.
  const bool is_appeal = !at(handoff, "/appeal_of").is_null();
  bool has_rivals = !others.empty() && !is_appeal &&
                    json::optional_string_at(plan.panel, "tie_break").value_or(worker_class) != worker_class;
  for (const json::Value& seat : list_at(panel, "/panel/seats")) {
    has_rivals = has_rivals || (is_ladder(panel) && at(seat, "/handoff_id").is_null() &&
                                text_at(seat, "/target_worker_class") != worker_class);
  }
  for (const json::Value* other : others) {
    has_rivals = has_rivals ||
                 (at(*other, "/result").is_null() && text_at(*other, "/target_worker_class") != worker_class);
    for (const auto* mark : {"/route", "/model", "/requested_model", "/worker_session_id"}) {
      if (const json::Value& name = at(at(*other, "/result/provenance"), mark); !name.is_null())
        seated.push_back(name);
    }
  }
  const auto route_fits = [&](const RoutePlan& one) {
    const bool minds_models = is_appeal || at(plan.panel, "/different_models") != false;
    const auto bars_it = [&](const json::Value& attempt) {
      return carrier_of(attempt) == one.route.name &&
             (has({"request_rejected", "prompt_dropped"}, at(attempt, "/code")) ||
              was_cut_at_the_highest_limit(attempt) ||
              (minds_models && has(seated, at(attempt, "/provenance/model"))));
    };
    const bool is_taken = has_rivals || has(seated, json::Value(one.route.name)) ||
                          has(seated, json::string_or_null(one.route.model));
    return std::ranges::count(one.route.classes, worker_class) > 0 && !(minds_models && is_taken) &&
           (one.route.price || !last_cap(scenario).micros) &&
           std::ranges::none_of(list_at(handoff, "/attempts"), bars_it) &&
           has_all_needed(one.route.capabilities);
  };
  const auto worker_fits = [&](const WorkerPlan& one) {
    // Every author has the pipeline's token.
    const auto has_voted = [&](const WorkerPlan& other) {
      return (&other == &one || (other.is_author && one.is_author)) && has(seated, json::Value(other.name));
    };
    return one.worker_class == worker_class && has_all_needed(one.capabilities) &&
           !(one.is_author && plan.is_independent) && std::ranges::none_of(scenario.workers, has_voted);
  };
  return std::ranges::any_of(scenario.routes, route_fits) ||
         std::ranges::any_of(scenario.workers, worker_fits);
}

/// A consumer that should have confirmed its effect and has not; empty if there is none.
std::string debtor_of(const Scenario& scenario, const Observations& observed, const json::Value& source) {
  // There is nothing left to apply.
  if (!at(source, "/pruned_at").is_null()) return "";
  std::vector<std::string> consumers{pipeline_name};
  const std::string polarity = text_at(source, "/result/polarity");
  // The flag may have come before the result or after it, and only then is a pass owed as one.
  const bool is_flagged = has(list_at(source, "/flags"), "discarded_negative");
  const std::string type = at(source, "/semantic") == true ? "semantic_result" : text_at(source, "/type");
  for (const auto& [consumer, takes] : scenario.consumers) {
    if (is_carried(source) && !takes_an_asides_answer(observed, source)) break;
    const bool by_polarity = !polarity.empty() && !consumer.polarities.empty();
    if (by_polarity && is_flagged ? has(list_at(source, "/owed_to"), json::Value(consumer.name))
                                  : std::ranges::count(by_polarity ? consumer.polarities : consumer.events,
                                                       by_polarity ? polarity : type) > 0)
      consumers.push_back(consumer.name);
  }
  for (const json::Value& receipt : list_at(source, "/receipts")) {
    if (at(receipt, "/effect") == "done") std::erase(consumers, text_at(receipt, "/consumer"));
  }
  return consumers.empty() ? "" : consumers.front();
}

/// `kin` is all that is stored on its question.
std::string what_is_left(const Scenario& scenario, const Observations& observed, const HandoffPlan& plan,
                         const json::Value& handoff, Views kin) {
  const std::string state = text_at(handoff, "/state");
  const bool is_seat = !at(handoff, "/seat_of").is_null();
  if (state == "failed" || state == "cancelled") return {};
  if (state == "leased") return "still has an attempt running";
  if (state == "queued") {
    // Its seats answer for it.
    if (!at(handoff, "/panel").is_null()) return {};
    std::erase_if(kin, [&](const json::Value* other) {
      if (!at(handoff, "/appeal_of").is_null())
        return at(*other, "/result").is_null() || is_measurement(*other);
      return !is_seat || other == &handoff || at(*other, "/seat_of") != at(handoff, "/seat_of");
    });
    if (!can_be_carried(scenario, plan, handoff, kin, observed.source(text_at(handoff, "/seat_of"))) &&
        at(handoff, "/waiting/cause") == "execution_unavailable")
      return {};
    if (last_cap(scenario).is_set() && at(handoff, "/waiting/cause") == "budget_reached") return {};
    return fmt::format("is still queued, for the stated reason \"{}\"", text_at(handoff, "/waiting/reason"));
  }
  const std::string debtor = is_seat || is_aside(handoff) ? "" : debtor_of(scenario, observed, handoff);
  return debtor.empty() ? "" : "has no confirmed effect of " + debtor;
}

/// When a fault first struck that can cost the server what it keeps in memory, such as a route's pause.
std::optional<std::string> first_loss_of_memory(const Scenario& scenario, const History& history) {
  using enum FaultKind;
  Millis first = Millis::max();
  for (const FaultKind kind : {crash, power_loss, restart, kill_actor, error, read_error, write_error,
                               sync_error, disk_full, kill_node, freeze_node, drain_node, partition_node,
                               partition_server, lose_database, restart_database, late_commit, break_wire}) {
    if (history.first_strikes.contains(kind)) first = std::min(first, history.first_strikes.at(kind));
  }
  // On a shared store, a long sleep ends a tenure.
  if (scenario.servers > 0 && history.first_strikes.contains(sleep))
    first = std::min(first, history.first_strikes.at(sleep));
  return first == Millis::max() ? std::nullopt : std::optional(to_rfc3339(first_day + first));
}

/// Whether every reply reached one server, which kept its memory and was given the time to use it.
bool kept_what_it_heard(const Scenario& scenario, const History& history) {
  using enum FaultKind;
  const auto struck = [&](FaultKind kind) { return history.first_strikes.contains(kind); };
  const auto is_cluster_fault = [](const auto& strike) { return describe(strike.first).needs_cluster(); };
  const auto spoils_a_reply = [](const Fault& fault) { return fault.point == "route.after_call"; };
  const bool was_hindered = std::ranges::any_of(
      std::array{kill_actor, error, sleep, disk_full, slow_disk, read_error, write_error, sync_error},
      struck);
  return scenario.servers < 2 && !struck(crash) && !struck(power_loss) && !history.has_lost_a_root &&
         !(struck(restart) && was_hindered) &&
         std::ranges::none_of(history.first_strikes, is_cluster_fault) &&
         std::ranges::none_of(scenario.faults, spoils_a_reply);
}

}  // namespace

std::vector<std::string> unfinished_work(const Scenario& scenario, const Survey& stored) {
  const History unseen;
  const Observations observed(unseen, stored);
  std::map<std::string, Views> by_name;
  std::map<std::string, Views> by_question;
  std::set<std::string> open;
  for (const json::Value& handoff : stored.handoffs) {
    by_question[text_at(handoff, "/fingerprint")].push_back(&handoff);
    by_name[text_at(handoff, "/resource_id")].push_back(&handoff);
    if (has({"queued", "leased"}, at(handoff, "/state"))) open.insert(text_at(handoff, "/handoff_id"));
  }
  std::vector<std::string> left;
  for (const HandoffPlan& plan : scenario.handoffs) {
    const Views& kin = by_name[plan.name];
    if (std::ranges::all_of(kin, [](const json::Value* one) { return is_aside(*one); }))
      left.push_back(plan.name + " was never stored.");
    for (const json::Value* handoff : kin) {
      // Its origin answers for it.
      if (open.contains(text_at(*handoff, "/follows"))) continue;
      if (const std::string what = what_is_left(scenario, observed, plan, *handoff,
                                                by_question[text_at(*handoff, "/fingerprint")]);
          !what.empty())
        left.push_back(fmt::format("{} {}.", label_of(*handoff), what));
    }
  }
  for (const json::Value& event : stored.events) {
    if (at(event, "/external") != true || text_at(event, "/caller") != pipeline_name) continue;
    if (const std::string debtor = debtor_of(scenario, observed, event); !debtor.empty())
      left.push_back(
          fmt::format("Event {} has no confirmed effect of {}.", text_at(event, "/event_id"), debtor));
  }
  return left;
}

void check_totals(const Observations& observed, Findings& findings) {
  std::set<std::string> applied;
  for (const EffectRecord& effect : observed.history.effects) applied.insert(effect.receipt_id);
  std::size_t receipts = 0;
  for (const json::Value& entry : observed.stored.journal) {
    if (at(entry, "/action") != "consumed") continue;
    const std::string id = text_at(entry, "/facts/receipt_id");
    const std::string consumer = text_at(entry, "/facts/consumer");
    receipts += consumer == pipeline_name ? 1 : 0;
    // One that can no longer be applied is closed, and says so.
    const bool was_held = at(entry, "/facts/effect") != "done" &&
                          !text_at(observed.receipt(id), "/detail").starts_with("It was not applied");
    findings.require(!was_held || at(observed.receipt(id), "/effect") != "done" || applied.contains(id),
                     "The effect of {} for {} is stored as done, and was never applied.", consumer,
                     observed.name(id));
  }
  const std::size_t counted = observed.entries(session_name, "checkpointed").size();
  findings.require(counted == receipts, "The pipeline has {} receipts, and its checkpoint counts {}.",
                   receipts, counted);
}

void check_nothing_dropped(const Scenario& scenario, const Observations& observed, Findings& findings) {
  if (!kept_what_it_heard(scenario, observed.history)) return;
  for (const auto& [id, trail] : observed.trails()) {
    if (!trail.is_stored() || trail.reviews.empty() || trail.reviews.front()->reply.empty() ||
        !at(*trail.attempt, "/provenance/node").is_null() ||
        trail.attempt == &list_at(*trail.handoff, "/attempts").back())
      continue;
    findings.require(
        !at(*trail.attempt, "/answer").is_null() || !at(*trail.attempt, "/late_answer").is_null(),
        "The reply to {} had arrived, and was dropped.", title_of(trail));
  }
}

void check_cache_filled_once(const Scenario& scenario, const Observations& observed, Findings& findings) {
  if (first_loss_of_memory(scenario, observed.history) || !scenario.nodes.empty()) return;
  std::map<std::string, const ReviewRecord*> firsts;
  for (const ReviewRecord& review : observed.history.reviews) {
    if (!review.cached_at) continue;
    const std::string opening =
        json::write(json::Array{review.route, at(review.packet, "/question/independent_gate"),
                                at(review.packet, "/question/permissions")});
    const ReviewRecord& first = *firsts.emplace(opening, &review).first->second;
    if (&first != &review && observed.trails().at(text_at(first.packet, "/attempt_id")).status() == "valid")
      findings.require(review.began >= first.cached_at,
                       "A call on {} began while the first was filling its cache.", review.route);
  }
}

void check_pauses(const Scenario& scenario, const Observations& observed, Findings& findings) {
  // The journal's times are the wall clock's.
  if (observed.history.first_strikes.contains(FaultKind::clock_jump)) return;
  struct Quiet {
    std::string until;
    /// The calls that may have been on their way already.
    std::int64_t allowance = 0;
  };
  std::multimap<std::string, Quiet> asked;
  const std::optional<std::string> forgotten_at = first_loss_of_memory(scenario, observed.history);
  for (const json::Value& entry : observed.stored.journal) {
    if (forgotten_at && text_at(entry, "/at") >= *forgotten_at) return;
    const auto trail = observed.trails().find(text_at(entry, "/facts/attempt_id"));
    if (trail == observed.trails().end()) continue;
    const std::string route = text_at(*trail->second.attempt, "/provenance/route");
    // Each node has a key of its own.
    const std::string carrier = route + " " + text_at(*trail->second.attempt, "/provenance/node");
    if (at(entry, "/action") == "attempt_ended" && at(entry, "/facts/code") == "rate_limited") {
      const RoutePlan& plan = scenario.route_named(route);
      asked.emplace(carrier, Quiet{to_rfc3339(first_day + observed.history.asked_pauses.at(trail->first)),
                                   plan.route.concurrency - 1});
    }
    for (auto [quiet, end] = asked.equal_range(carrier); quiet != end && at(entry, "/action") == "claimed";
         ++quiet) {
      findings.require(text_at(entry, "/at") >= quiet->second.until || quiet->second.allowance-- > 0,
                       "Route {} was called during a pause that it had asked for.", route);
    }
  }
}

}  // namespace bailiff::sim
