// What a seed picks. Each seed leaves most kinds of fault out, so that those it has go deep.

#include <fmt/core.h>

#include "platform/ensure.hpp"
#include "sim/plan/judges.hpp"
#include "sim/plan/scenario.hpp"

namespace bailiff::sim {
namespace {

constexpr std::int64_t handoffs_in_a_seed = 20;

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : seed_(seed), dice_(~seed) {}

  json::Object scenario() {
    json::Object all{{"seed", seed_}};
    all["policy"] = {{"lease_ms", lease_},
                     {"attempt_timeout_ms", dice_.pick({1, 4, 10}) * pace_},
                     {"max_attempts", dice_.pick({1, 2, 3, 5, 8})},
                     {"backoff_ms", dice_.pick({0, 50, 1000})}};
    all["pipelines"] = dice_.one_in(6) ? 2 : 1;
    all["network_ms"] = {0, dice_.pick({0, 3, 10, 40})};
    all["disk_ms"] = {0, dice_.pick({0, 1, 5, 15})};
    all["faults_end_ms"] = storm_;
    all["patience_ms"] = Millis(2h).count();
    all["handoffs"] = list(handoffs_in_a_seed, &Generator::handoff);
    all["events"] = list(dice_.pick({0, 0, 2, 3}), &Generator::event);
    const std::int64_t routes = dice_.between(has_panels_ ? 2 : 0, has_panels_ ? 4 : 3);
    all["workers"] = list(dice_.between(routes == 0 ? 1 : 0, 4), &Generator::worker);
    all["routes"] = list(routes, &Generator::route);
    all["consumers"] = list(dice_.pick({0, 0, 1, 1, 2}), &Generator::consumer);
    all["budgets"] = list(routes > 0 && dice_.one_in(3) ? dice_.between(1, 3) : 0, &Generator::budget);
    if (routes > 0 && dice_.one_in(12)) all["budgets"] = list(6, &Generator::creeping_budget);
    all["person"].emplace_object()["takes_ms"] = work_time();
    all["faults"] = faults();
    if (dice_.one_in(5)) make_cluster(all);
    if (dice_.one_in(4)) add_erasures(all["faults"].as_array());
    const bool has_asides = has_items_ && dice_.one_in(2);
    const bool has_ladders = (has_panels_ || has_asides) && dice_.one_in(2);
    if (has_asides || has_ladders) add_judges(all, dice_, work_time());
    if (has_asides) add_asides(all, dice_, pace_);
    if (has_ladders) add_ladders(all, dice_);
    if (dice_.one_in(has_panels_ ? 4 : 20)) add_team(all);
    return all;
  }

 private:
  json::Array list(std::int64_t count, json::Object (Generator::*make)(std::int64_t)) {
    json::Array items;
    for (std::int64_t number = 1; number <= count; ++number) items.emplace_back((this->*make)(number));
    return items;
  }

  void add_team(json::Object& all) {
    all["person"].as_object()["count"] = dice_.between(2, 4);
    json::Array& routes = all["routes"].as_array();
    routes.insert(routes.begin(), json::Object{{"name", "desk"},
                                               {"kind", "human"},
                                               {"classes", json::array_of({"reviewer", "editor"})},
                                               {"concurrency", 50},
                                               {"lease_ms", 5000 + 20 * pace_},
                                               {"price", json::Object{{"per_call", 0}}}});
  }

  std::int64_t moment() { return dice_.between(0, storm_ * 3 / 4); }

  json::Array work_time() { return {pace_ / 20, pace_ * dice_.pick({2, 5, 11, 20}) / 10}; }

  json::Object handoff(std::int64_t number) {
    const std::int64_t at = dice_.pick(bursts_);
    json::Object plan{{"name", fmt::format("ch{}", number)},
                      {"at_ms", at},
                      {"verdict", dice_.pick({"pass", "reject", "either", "either"})}};
    if (dice_.one_in(3)) plan[dice_.pick({"plain", "independent"})] = true;
    if (dice_.one_in(4)) plan["given_id"] = true;
    if (dice_.one_in(8)) plan["permission"] = true;
    if (dice_.one_in(4)) plan["private"] = true;
    if (!dice_.one_in(4)) plan["effect"] = false;
    if (dice_.one_in(12)) plan["input_bytes"] = dice_.between(2000, 9000);
    if (dice_.one_in(30)) plan["class"] = "translator";
    if (dice_.one_in(10)) plan["cancel_at_ms"] = at + dice_.between(0, 2 * pace_);
    if (dice_.one_in(plan.contains("cancel_at_ms") ? 2 : 10))
      plan["retry_at_ms"] = at + dice_.between(0, 6 * pace_);
    if (has_relays_ && dice_.one_in(3)) plan["relay_at_ms"] = at + dice_.between(0, pace_);
    if (has_panels_ && !plan.contains("plain") && dice_.one_in(2)) plan["panel"] = panel();
    if (dice_.one_in(15)) plan["appeal_at_ms"] = at + dice_.between(0, 8 * pace_);
    if (dice_.one_in(8)) plan["policy"] = {{"capabilities", json::Array{"long"}}};
    if (dice_.one_in(8)) plan["policy"] = {{dice_.pick({"priority", "delay_ms"}), dice_.between(1, pace_)}};
    if (has_items_ && !plan.contains("plain") && !dice_.one_in(4)) make_item(plan, number);
    if (has_bible_ && !plan.contains("plain")) plan["bible"] = true;
    return plan;
  }

  // With so few texts, most are asked about under several names, by one judge or by another.
  void make_item(json::Object& plan, std::int64_t number) {
    for (const auto* part : {"independent", "permission", "input_bytes"}) plan.stable_erase(part);
    const std::int64_t text = dice_.between(1, 4);
    plan["text"] = fmt::format("text{}", text);
    if (text == 1) plan["independent"] = true;
    if (text == 2) plan["input_bytes"] = 5000;
    if (number > 1 && dice_.one_in(2)) plan["formerly"] = fmt::format("ch{}", dice_.between(1, number - 1));
    if (dice_.one_in(3)) plan["again_at_ms"] = moment();
    if (has_panels_ && dice_.one_in(5)) plan["class"] = "editor";
    if (dice_.one_in(8)) plan["appeal_at_ms"] = moment();
  }

  json::Object panel() {
    const auto any_class = [this] { return dice_.pick({"reviewer", "reviewer", "reviewer", "editor"}); };
    json::Object rule;
    json::Array& seats = rule["seats"].emplace_array();
    for (std::int64_t count = dice_.pick({2, 2, 3}); count > 0; --count) seats.emplace_back(any_class());
    if (dice_.one_in(4)) rule["votes_needed"] = dice_.between(1, std::ssize(seats));
    if (!dice_.one_in(3)) rule["tie_break"] = any_class();
    if (dice_.one_in(3)) rule["different_models"] = false;
    return rule;
  }

  // With so few keys, some are duplicates and some are conflicts.
  json::Object event(std::int64_t /*number*/) {
    return {{"key", fmt::format("event{}", dice_.between(1, 3))},
            {"payload", dice_.between(1, 2)},
            {"at_ms", moment()}};
  }

  json::Object worker(std::int64_t number) {
    json::Object plan{{"name", fmt::format("worker{}", number)}, {"takes_ms", work_time()}};
    if (dice_.one_in(2)) plan["capabilities"] = json::Array{"long"};
    if (dice_.one_in(2)) plan["heartbeat_ms"] = dice_.pick({0, 1, 1, 4}) * pace_ / 4;
    if (dice_.one_in(4)) plan["at_once"] = dice_.between(2, 5);
    if (dice_.one_in(6)) plan["lease_ms"] = dice_.pick({100, 700, 70000});
    if (dice_.one_in(6)) plan["starts_ms"] = moment();
    if (dice_.one_in(8)) plan["author"] = true;
    if (has_panels_ && number > 1 && dice_.one_in(3)) plan["class"] = "editor";
    return plan;
  }

  json::Object route(std::int64_t number) {
    json::Object plan{{"name", fmt::format("route{}", number)},
                      {"takes_ms", work_time()},
                      {"concurrency", dice_.pick({1, 2, 8})},
                      {"timeout_ms", dice_.pick({1, 3, 20}) * pace_},
                      {"kind", dice_.pick({"command", "openai", "openai", "service"})}};
    if (dice_.one_in(10)) {
      plan["kind"] = "human";
      plan["lease_ms"] = 2000 + 4 * pace_;
    }
    if (plan["kind"] == "service" && !dice_.one_in(4))
      plan.insert({{"later", true}, {"lease_ms", dice_.pick({1, 4}) * lease_}});
    if (!dice_.one_in(6)) plan["price"].emplace_object()["per_call"] = dice_.pick({0.0, 0.01, 0.05});
    if (plan.contains("price") && plan["kind"] == "openai")
      plan["price"].as_object().insert({{"input_per_million", 3}, {"output_per_million", 15}});
    if (has_batches_ && plan["kind"] == "openai") {
      plan["batch"] = true;
      plan["kind"] = dice_.pick({"openai", "anthropic"});
      plan["concurrency"] = dice_.pick({3, 20});
    }
    if (has_panels_ && dice_.one_in(2)) plan["classes"] = json::array_of({"reviewer", "editor"});
    if (has_panels_ && plan["kind"] != "human" && dice_.one_in(4)) plan["model"] = "spare";
    if (dice_.one_in(20)) plan["requests_per_minute"] = 15;
    if (dice_.one_in(2)) plan["capabilities"] = json::Array{"long"};
    return plan;
  }

  // A cap may come late, be lowered or be lifted.
  json::Object budget(std::int64_t number) {
    json::Object plan{{"at_ms", number == 1 && !dice_.one_in(4) ? 0 : moment()}};
    if (!dice_.one_in(3)) plan["usd"] = dice_.pick({0.1, 0.3, 0.8});
    if (dice_.one_in(3)) plan["tokens"] = dice_.pick({7000, 20000, 50000});
    return plan;
  }

  // Each step leaves room for about one more call, with a limit that cuts most replies off.
  json::Object creeping_budget(std::int64_t number) {
    return {{"at_ms", (number - 1) * storm_ / 8}, {"tokens", 1500 * number + dice_.between(0, 500)}};
  }

  json::Object consumer(std::int64_t number) {
    json::Object plan{{"name", fmt::format("consumer{}", number)},
                      {"idempotent", dice_.one_in(2)},
                      {"concurrency", dice_.pick({1, 3})},
                      {"takes_ms", {0, pace_ / 2}},
                      {"polarity", json::Array{dice_.pick({"positive", "negative"})}}};
    if (dice_.one_in(2)) plan["events"] = json::Array{"resume_request"};
    return plan;
  }

  json::Array faults() {
    json::Array all;
    const std::size_t rarity = dice_.pick({2, 3, 5, 8});
    for (const FaultDescription& kind : fault_kinds()) {
      if (kind.needs_cluster() || kind.erases() || !dice_.one_in(rarity)) continue;
      for (std::int64_t count = kind.is_timed ? dice_.between(1, 3) : 1; count > 0; --count) {
        json::Object fault{{"kind", kind.name}};
        kind.is_timed ? set_moment(fault, kind.kind) : set_odds(fault, kind);
        if (kind.lasts > 0ms)
          fault["for_ms"] = dice_.between(0, dice_.pick({pace_ / 4, 2 * pace_, 8 * pace_}));
        if (kind.kind == FaultKind::clock_jump)
          fault["by_ms"] = dice_.pick({-3'600'000, -900, 900, 3'600'000});
        if (kind.kind == FaultKind::sleep && dice_.one_in(8)) fault["for_ms"] = Millis(3min).count();
        all.emplace_back(std::move(fault));
      }
    }
    if (dice_.one_in(6)) add_double_outage(all);
    if (dice_.one_in(8)) all.emplace_back(long_rate_limit());
    if (has_batches_) add_batch_faults(all);
    return all;
  }

  void make_cluster(json::Object& all) {
    if (!dice_.one_in(4))
      all.insert({{"servers", dice_.pick({1, 2, 2, 2, 2, 3})}, {"tenure_ms", dice_.pick({1000, 3000})}});
    json::Array movable;
    for (const json::Value& route : all["routes"].as_array()) {
      if (route.at("kind") != "human" && json::member(route, "later") != true &&
          json::member(route, "batch") != true)
        movable.push_back(route.at("name"));
    }
    json::Array& nodes = all["nodes"].emplace_array();
    for (std::int64_t number = 1, count = dice_.between(1, 3); !movable.empty() && number <= count;
         ++number) {
      json::Object plan{{"name", fmt::format("node{}", number)}};
      plan["routes"] = dice_.one_in(2) ? movable : json::Array(1, movable[dice_.below(movable.size())]);
      if (dice_.one_in(6)) plan["starts_ms"] = moment();
      nodes.emplace_back(std::move(plan));
    }
    json::Array& faults = all["faults"].as_array();
    for (json::Value& fault : faults) {
      const bool strikes_server =
          describe(fault_named(json::string_at(fault, "kind")).value()).aim == Aim::server;
      if (strikes_server && dice_.one_in(4)) fault.as_object()["target"] = standby_name;
    }
    for (const FaultDescription& kind : fault_kinds()) {
      const bool is_failover = kind.kind == FaultKind::crash || kind.kind == FaultKind::sleep;
      if ((kind.needs_cluster() || is_failover) && dice_.one_in(3)) faults.emplace_back(cluster_fault(kind));
    }
    // A takeover would hardly ever fall between a claim and its call by chance.
    if (dice_.one_in(4))
      faults.emplace_back(
          json::Object{{"kind", "sleep"}, {"point", "claim.after_commit"}, {"for_ms", 5000}, {"times", 2}});
  }

  // Members are given up after seconds, whatever the pace of the work.
  json::Object cluster_fault(const FaultDescription& kind) {
    json::Object fault{{"kind", kind.name}};
    kind.is_timed ? set_moment(fault, kind.kind) : (void)(fault["percent"] = dice_.pick({0.5, 3.0}));
    if (kind.lasts > 0ms) fault["for_ms"] = dice_.between(0, dice_.pick({100, 3000, 8000, 25000}));
    return fault;
  }

  // Most delays that are scaled to the pace end within the pause that the server would take unasked.
  json::Object long_rate_limit() {
    return {{"kind", "rate_limit"}, {"percent", 25.0}, {"for_ms", dice_.between(3000, 20000)}};
  }

  // A batch has few steps, so faults that are spread over all the work would seldom meet one.
  void add_batch_faults(json::Array& all) {
    for (const auto* kind : {"lose_batch_call", "expire_batch", "full_queue", "late_listing"}) {
      if (dice_.one_in(2))
        all.emplace_back(json::Object{{"kind", kind}, {"percent", dice_.pick({15.0, 50.0})}});
    }
    for (std::int64_t count = dice_.between(0, 3); count > 0; --count) {
      all.emplace_back(
          json::Object{{"kind", dice_.pick({"crash", "power_loss", "error", "restart", "kill_actor"})},
                       {"point", dice_.pick({"batch.before_commit", "batch.after_commit"})},
                       {"nth", dice_.between(1, 8)}});
    }
  }

  void add_erasures(json::Array& all) {
    for (std::int64_t count = dice_.between(1, 6); count > 0; --count) {
      json::Object fault{{"kind", dice_.pick({"prune", "forget", "forget"})}};
      set_moment(fault, FaultKind::prune);
      all.emplace_back(std::move(fault));
    }
    if (dice_.one_in(2)) return;
    all.emplace_back(json::Object{{"kind", dice_.pick({"crash", "power_loss", "error"})},
                                  {"point", dice_.pick({"prune.before_commit", "prune.after_commit"})}});
  }

  // Two faults picked apart would hardly ever meet within one sync.
  void add_double_outage(json::Array& all) {
    json::Object fault{{"kind", "crash"},
                       {"point", "disk.sync"},
                       {"at_ms", dice_.pick(bursts_)},
                       {"nth", dice_.between(1, 4)},
                       {"for_ms", dice_.between(0, pace_)}};
    all.emplace_back(fault);
    fault["kind"] = "power_loss";
    all.emplace_back(std::move(fault));
  }

  // Most seeds erase nothing, so those that do aim at that themselves.
  std::string any_point() {
    std::vector<FaultPoint> points = fault_points();
    std::erase_if(points, [](const FaultPoint& point) { return point.name.starts_with("prune."); });
    return dice_.pick(points).name;
  }

  // A moment on the clock mostly finds the server idle. A point finds it in the middle of something.
  void set_moment(json::Object& fault, FaultKind kind) {
    fault["at_ms"] =
        dice_.one_in(3) ? moment() : dice_.pick(bursts_) + dice_.pick({0, 1}) * dice_.between(0, pace_);
    if (kind == FaultKind::error || dice_.one_in(3)) {
      fault["point"] = any_point();
      fault["times"] = dice_.between(1, 2);
    } else if (!dice_.one_in(3)) {
      fault["point"] = dice_.pick({"disk.write", "disk.sync", "actor.step", "actor.step"});
      fault["nth"] = dice_.between(1, fault["point"] == "disk.sync" ? 4 : 40);
    }
  }

  void set_odds(json::Object& fault, const FaultDescription& kind) {
    // A commit makes some twenty writes.
    if (kind.kind == FaultKind::write_error || kind.kind == FaultKind::read_error) {
      fault["percent"] = dice_.pick({0.02, 0.1, 0.5});
    } else {
      fault["percent"] = kind.aim == Aim::nothing ? dice_.pick({0.3, 2.0}) : dice_.pick({2.0, 8.0, 25.0});
    }
  }

  std::uint64_t seed_;
  Dice dice_;
  /// The longest is over the limit up to which heartbeats are not stored.
  std::int64_t lease_ = dice_.pick({100, 300, 1000, 3000, 20000, 70000});
  /// The unit of every other time.
  std::int64_t pace_ = std::min<std::int64_t>(lease_, 3000);
  std::int64_t storm_ = std::max<std::int64_t>(pace_, 500) * dice_.pick({8, 20});
  /// Handoffs that arrive together share commits, and race for workers.
  std::vector<std::int64_t> bursts_{0, moment(), moment(), moment()};
  bool has_relays_ = dice_.one_in(5);
  bool has_panels_ = dice_.one_in(4);
  bool has_items_ = dice_.one_in(3);
  bool has_bible_ = dice_.one_in(5);
  bool has_batches_ = dice_.one_in(3);
};

}  // namespace

Scenario scenario_for(std::uint64_t seed) {
  auto scenario = scenario_from(Generator(seed).scenario());
  ensure(scenario.has_value(), "a seed's scenario has no mistake");
  return std::move(*scenario);
}

}  // namespace bailiff::sim
