#include "json/parse.hpp"
#include "json/write.hpp"
#include "sim/cast/players.hpp"

namespace bailiff::sim {
namespace {

constexpr Millis time_between_visits = 2s;
/// How often a refused answer is corrected.
constexpr int corrections = 3;

class Person final : public Player {
 public:
  using Player::Player;

 private:
  void begin() override {
    for (const HandoffPlan& plan : world_.scenario.handoffs) {
      if (plan.relay_at && name() == person_name)
        after(*plan.relay_at - world_.now(), [this, &plan] { relay(plan); });
    }
    if (std::ranges::any_of(world_.scenario.routes,
                            [](const RoutePlan& plan) { return plan.route.kind == RouteKind::human; }))
      world_.scenario.people > 1 ? take_next() : look();
  }

  [[nodiscard]] bool has_work_in_hand() const override {
    return std::ranges::any_of(world_.scenario.handoffs,
                               [this](const HandoffPlan& plan) { return plan.relay_at >= world_.now(); });
  }

  void look() {
    insist("list_reviews", json::Object(), [this](const CallRecord& call) {
      for (const json::Value& review : json::elements(json::member(call.reply, "reviews"))) {
        if (seen_.insert(json::string_at(review, "attempt_id")).second) open(review);
      }
      after(time_between_visits, [this] { look(); });
    });
  }

  void take_next() {
    insist("next_review", json::Object(), [this](const CallRecord& next) {
      const json::Value& id = json::member(next.reply, "attempt_id");
      if (id.is_null()) return after(time_between_visits, [this] { take_next(); });
      insist("get_review", json::Object{{"attempt_id", id}}, [this](const CallRecord& call) {
        if (!call.succeeded()) return take_next();
        const json::Object about{{"resource_id", call.reply.at("resource_id")}};
        // Twice, so that the second look shows whether the panel was still open at the first.
        insist("list_handoffs", about, [this, about, packet = json::members(call.reply)](const CallRecord&) {
          insist("list_handoffs", about, [this, packet](const CallRecord&) {
            answer("answer_review", packet, corrections, [this] { take_next(); });
          });
        });
      });
    });
  }

  void open(const json::Value& review) {
    insist("get_review", json::Object{{"attempt_id", review.at("attempt_id")}},
           [this](const CallRecord& call) {
             if (call.succeeded()) answer("answer_review", json::members(call.reply), corrections);
           });
  }

  void relay(const HandoffPlan& plan) {
    insist("list_handoffs", json::Object{{"resource_id", plan.name}},
           [this, &plan](const CallRecord& listed) {
             for (const json::Value& handoff : json::elements(json::member(listed.reply, "handoffs"))) {
               const json::Object request{{"handoff_id", handoff.at("handoff_id")},
                                          {"lease_ms", 3 * world_.scenario.by_hand.takes.most.count() + 100}};
               insist("relay_export", keyed(request), [this, &plan](const CallRecord& call) {
                 if (!call.succeeded()) return;
                 answer("relay_import",
                        {{"attempt_id", call.reply.at("attempt_id")},
                         {"fingerprint", call.reply.at("fingerprint")},
                         {"resource_id", plan.name}},
                        corrections);
               });
             }
           });
  }

  void answer(
      const std::string& operation, const json::Object& packet, int corrections_left,
      const std::function<void()>& then = [] {}) {
    const Conduct conduct = conduct_of(world_, name(), world_.scenario.by_hand, packet);
    if (conduct.end == Conduct::End::hangs)
      return world_.scenario.people > 1 ? after(time_between_visits, then) : void();
    json::Object request{{"attempt_id", packet.at("attempt_id")}};
    if (operation == "answer_review") {
      request.insert({{"fingerprint", packet.at("fingerprint")}, {"text", conduct.text}});
    } else {
      request.insert({{"text", pasted(packet, conduct.text)},
                      {"reviewer", "another chat"},
                      {"worker_session_id", "chat"}});
    }
    after(conduct.takes, [=, this] {
      insist(operation, request, [=, this](const CallRecord& call) {
        if (json::member(call.reply, "code") == "semantic_invalid" && corrections_left > 0)
          return answer(operation, packet, corrections_left - 1, then);
        then();
      });
    });
  }

  /// What is not whole JSON is pasted as it is, with no envelope.
  static std::string pasted(const json::Object& packet, std::string_view reply) {
    const auto output = json::parse_prefix(reply.substr(std::min(reply.find('{'), reply.size())));
    if (!output) return std::string(reply);
    return "Here you are: " + json::write(json::Object{{"attempt_id", packet.at("attempt_id")},
                                                       {"fingerprint", packet.at("fingerprint")},
                                                       {"output", output->value}});
  }

  std::set<std::string> seen_;
};

}  // namespace

std::unique_ptr<Player> make_person(World& world, Network& network, Identity identity) {
  return std::make_unique<Person>(world, network, std::move(identity));
}

}  // namespace bailiff::sim
