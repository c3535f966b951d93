#include <list>
#include <set>

#include <fmt/core.h>

#include "sim/cast/conduct.hpp"
#include "sim/cast/players.hpp"
#include "sim/cast/programs.hpp"
#include "sim/checks/kinship.hpp"

namespace bailiff::sim {
namespace {

/// A request that was held up can revive a handoff that nobody watches any more.
constexpr Millis time_between_sweeps = 30s;

class Pipeline final : public Player {
 public:
  Pipeline(World& world, Network& network, Identity identity) : Player(world, network, std::move(identity)) {
    for (const HandoffPlan& plan : world.scenario.handoffs) {
      add_errands(question_for(plan), plan.times, plan.worker_class);
      for (const AsidePlan& aside : plan.asides)
        add_errands(question_for(plan, aside), aside.times, plan.worker_class);
    }
    auto& caps = errands_.emplace_back();
    for (const BudgetPlan& plan : world.scenario.budgets) {
      caps.push_back({plan.at, "put_budget", keyed(view_of(plan.cap))});
      caps.back().request["session_id"] = session_name;
    }
    for (const EventPlan& plan : world.scenario.events) {
      errands_.emplace_back().push_back({plan.at,
                                         "post_event",
                                         {{"type", plan.type},
                                          {"idempotency_key", plan.key},
                                          {"payload", plan.payload},
                                          {"session_id", session_name}}});
    }
  }

 private:
  struct Errand {
    Millis at;
    std::string operation;
    json::Object request;
  };

  /// All that a crash takes from it.
  struct Memory {
    std::set<std::string> watched;
    /// The bodies of the consumes that it has yet to make.
    std::deque<json::Object> to_consume;
    std::set<std::string> queued;
    std::optional<std::int64_t> version;
    bool is_consuming = false;
  };

  void add_errands(const json::Object& question, const Timetable& times, const std::string& appeal_class) {
    std::vector<Errand> later;
    if (times.cancel_at) later.push_back({*times.cancel_at, "cancel", keyed({})});
    if (times.retry_at) later.push_back({*times.retry_at, "retry", keyed({})});
    if (times.appeal_at)
      later.push_back(
          {*times.appeal_at, "appeal", {{"reason", "It is unfair."}, {"target_worker_class", appeal_class}}});
    if (times.again_at) errands_.emplace_back().push_back({*times.again_at, "submit", question});
    std::ranges::stable_sort(later, {}, &Errand::at);
    auto& errands = errands_.emplace_back(later.begin(), later.end());
    // Its id makes a submit safe to repeat, so a key is optional.
    errands.push_front({times.at, "submit", world_.dice.one_in(4) ? keyed(question) : question});
  }

  void begin() override {
    memory_ = {};
    for (auto& errands : errands_) run_next(errands);
    sweep(std::exchange(has_begun_, true));
    std::set<std::string> types;
    for (const EventPlan& plan : world_.scenario.events) types.insert(plan.type);
    for (const std::string& type : types) follow(type, nullptr);
  }

  [[nodiscard]] bool has_work_in_hand() const override {
    return !std::ranges::all_of(errands_, &std::list<Errand>::empty);
  }

  void run_next(std::list<Errand>& errands) {
    if (errands.empty()) return;
    after(errands.front().at - world_.now(), [this, &errands] {
      insist(errands.front().operation, errands.front().request, [this, &errands](const CallRecord& call) {
        errands.pop_front();
        if (const auto id = json::optional_string_at(call.reply, "handoff_id")) {
          for (Errand& later : errands) later.request["handoff_id"] = *id;
          watch(*id);
        }
        run_next(errands);
      });
    });
  }

  void sweep(bool is_resuming) {
    insist("get_session", {{"session_id", session_name}, {"consumer", pipeline_name}},
           [=, this](const CallRecord& call) {
             const auto list = [&](std::string_view name) {
               return json::elements(json::member(call.reply, name));
             };
             json::Array unconfirmed;
             for (const json::Value& receipt : list("unconfirmed")) {
               if (json::string_at(receipt, "consumer") == pipeline_name) unconfirmed.push_back(receipt);
             }
             if (is_resuming) {
               note("", fmt::format("reads its session: version {}, {} open, {} unconsumed, {} unconfirmed",
                                    json::integer_at(call.reply, "version"), list("open").size(),
                                    list("unconsumed").size(), unconfirmed.size()));
             }
             memory_.version = std::max(memory_.version.value_or(0), json::integer_at(call.reply, "version"));
             if (!std::ranges::all_of(unconfirmed,
                                      [this](const json::Value& receipt) { return confirm(receipt); }))
               return;
             for (const json::Value& handoff : list("unconsumed")) take(handoff);
             for (const json::Value& handoff : list("open")) {
               if (is_running(handoff)) watch(json::string_at(handoff, "handoff_id"));
             }
             consume_next();
             after(time_between_sweeps, [this] { sweep(false); });
           });
  }

  static bool is_running(const json::Value& handoff) {
    return json::member(handoff, "state") == "queued" || json::member(handoff, "state") == "leased";
  }

  void watch(const std::string& id) {
    if (!memory_.watched.insert(id).second) return;
    insist("get_handoff", {{"handoff_id", id}, {"wait_ms", 3 * long_poll.count()}, {"brief", true}},
           [this, id](const CallRecord& call) {
             memory_.watched.erase(id);
             if (is_running(call.reply)) return after(20ms, [this, id] { watch(id); });
             // An aside is no verdict to apply.
             if (!json::member(call.reply, "result").is_null() && !is_aside(call.reply)) take(call.reply);
           });
  }

  void follow(const std::string& type, const json::Value& cursor) {
    insist("list_events",
           {{"type", type}, {"session_id", session_name}, {"cursor", cursor}, {"wait_ms", long_poll.count()}},
           [this, type](const CallRecord& call) {
             for (const json::Value& event : json::elements(json::member(call.reply, "events"))) {
               if (json::member(event, "external") != true) continue;
               enqueue(json::string_at(event, "event_id"), {{"event_id", event.at("event_id")},
                                                            {"result_hash", event.at("payload_hash")},
                                                            {"hold", true}});
             }
             after(20ms, [this, type, &call] { follow(type, json::member(call.reply, "next_cursor")); });
           });
  }

  void take(const json::Value& handoff) {
    enqueue(json::string_at(handoff, "handoff_id"),
            {{"handoff_id", handoff.at("handoff_id")},
             {"fingerprint", handoff.at("fingerprint")},
             {"result_hash", handoff.at("result").at("result_hash")},
             {"hold", world_.scenario.plan_of(json::string_at(handoff, "resource_id")).has_effect}});
  }

  void enqueue(const std::string& id, json::Object request) {
    if (memory_.queued.insert(id).second) memory_.to_consume.push_back(std::move(request));
    consume_next();
  }

  // The checkpoint counts the receipts, so one that is applied twice or lost shows in the count.
  void consume_next() {
    if (!memory_.version || memory_.to_consume.empty() || std::exchange(memory_.is_consuming, true)) return;
    const std::int64_t version = *memory_.version;
    json::Object request = memory_.to_consume.front();
    request["consumer"] = pipeline_name;
    request["checkpoint"] = {{"session_id", session_name},
                             {"expected_version", version},
                             {"state", json::Object{{"applied", version + 1}}}};
    const char* const operation = request.contains("event_id") ? "consume_event" : "consume";
    insist(operation, keyed(std::move(request)), [this, version](const CallRecord& call) {
      memory_.is_consuming = false;
      if (json::member(call.reply, "code") == "version_conflict") {
        memory_.version = json::integer_at(call.reply, "version");
        return consume_next();
      }
      memory_.to_consume.pop_front();
      if (json::member(call.reply, "status") == "consumed")
        memory_.version = std::max(*memory_.version, version + 1);
      if (json::member(call.reply, "effect") == "pending" && !confirm(call.reply)) return;
      consume_next();
    });
  }

  /// False if it dies on the way.
  bool confirm(const json::Value& receipt) {
    const auto dies = [this](FaultKind kind, const std::string& story) {
      const Fault* fault = world_.strikes(kind, pipeline_name);
      return fault != nullptr && kill(fault->lasts, story);
    };
    if (dies(FaultKind::consumer_dies, "dies between a receipt and its effect")) return false;
    apply_effect(world_, pipeline_name, receipt, true);
    if (dies(FaultKind::consumer_dies_late, "dies before it can confirm that")) return false;
    insist("ack", {{"receipt_id", receipt.at("receipt_id")}}, [](const CallRecord&) {});
    return true;
  }

  /// For each handoff and event, the requests that have yet to be answered, in order.
  std::deque<std::list<Errand>> errands_;
  bool has_begun_ = false;
  Memory memory_;
};

}  // namespace

std::unique_ptr<Player> make_pipeline(World& world, Network& network, Identity identity) {
  return std::make_unique<Pipeline>(world, network, std::move(identity));
}

}  // namespace bailiff::sim
