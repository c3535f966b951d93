#include "sim/cast/players.hpp"

namespace bailiff::sim {
namespace {

class LaterAnswer final : public Player {
 public:
  LaterAnswer(World& world, Network& network, const std::string& route, const json::Value& packet,
              Conduct conduct)
      : Player(world, network,
               {route, "attempt/" + json::string_at(packet, "attempt_id"),
                json::string_at(packet.at("callback"), "token")}),
        packet_(packet),
        conduct_(std::move(conduct)) {}

 private:
  void begin() override {
    json::Object request{{"attempt_id", packet_.at("attempt_id")},
                         {"lease_token", packet_.at("callback").at("lease_token")}};
    const bool fails = conduct_.end == Conduct::End::fails;
    if (fails) request.insert({{"reason", "It broke."}, {"partial_text", conduct_.text}});
    if (!fails) request.insert({{"fingerprint", packet_.at("fingerprint")}, {"text", conduct_.text}});
    insist(fails ? "fail" : "complete", std::move(request), [this](const CallRecord&) {
      // Its credential is good for nothing else.
      if (world_.dice.one_in(8))
        call("claim", {{"worker_class", "reviewer"}, {"worker_session_id", name()}},
             [](const CallRecord&) {});
    });
  }

  const json::Value& packet_;
  Conduct conduct_;
};

}  // namespace

std::unique_ptr<Player> make_later_answer(World& world, Network& network, const std::string& route,
                                          const json::Value& packet, Conduct conduct) {
  return std::make_unique<LaterAnswer>(world, network, route, packet, std::move(conduct));
}

}  // namespace bailiff::sim
