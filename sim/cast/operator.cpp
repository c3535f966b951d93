#include "sim/cast/players.hpp"

namespace bailiff::sim {
namespace {

constexpr Millis time_between_looks = 5s;

class Operator final : public Player {
 public:
  Operator(World& world, Network& network, Identity identity, const Deployment& deployment)
      : Player(world, network, std::move(identity)), deployment_(deployment) {}

 private:
  void begin() override {
    after(time_between_looks, [this] {
      insist("list_effects", {{"effect", "in_doubt"}}, [this](const CallRecord& call) {
        settle(json::elements(json::member(call.reply, "effects")), 0);
      });
    });
  }

  void settle(const json::Array& effects, std::size_t place) {
    if (place == effects.size()) return begin();
    const std::string id = json::string_at(effects[place], "receipt_id");
    if (deployment_.is_delivering(id)) return settle(effects, place + 1);
    json::Object settlement{{"receipt_id", id},
                            {"call", json::member(effects[place], "call")},
                            {"applied", world_.applied.contains(id)}};
    // A colleague who looked into the call before this one says the same, only now.
    if (auto outdated = said_.extract(id)) {
      settlement = std::move(outdated.mapped());
    } else {
      said_[id] = settlement;
    }
    insist("settle_effect", keyed(settlement),
           [this, &effects, place](const CallRecord&) { settle(effects, place + 1); });
  }

  const Deployment& deployment_;
  /// By receipt.
  std::map<std::string, json::Object> said_;
};

}  // namespace

std::unique_ptr<Player> make_operator(World& world, Network& network, Identity identity,
                                      const Deployment& deployment) {
  return std::make_unique<Operator>(world, network, std::move(identity), deployment);
}

}  // namespace bailiff::sim
