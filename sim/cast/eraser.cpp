#include "sim/cast/players.hpp"

namespace bailiff::sim {
namespace {

class Eraser final : public Player {
 public:
  Eraser(World& world, Network& network, std::optional<std::string> resource)
      : Player(world, network, {"operator", "local"}), resource_(std::move(resource)) {}

 private:
  void begin() override { erase_from(nullptr); }

  [[nodiscard]] bool has_work_in_hand() const override { return !is_done_; }

  void erase_from(const json::Value& cursor) {
    json::Object request{{"cursor", cursor}};
    if (resource_) {
      request["resource_id"] = *resource_;
    } else {
      request["older_than_ms"] = 0;
    }
    insist(resource_ ? "forget" : "prune", std::move(request), [this](const CallRecord& call) {
      const json::Value& next = json::member(call.reply, "next_cursor");
      if (!next.is_null()) return erase_from(next);
      insist("compact", json::Object(), [this](const CallRecord&) { is_done_ = true; });
    });
  }

  std::optional<std::string> resource_;
  bool is_done_ = false;
};

}  // namespace

std::unique_ptr<Player> make_eraser(World& world, Network& network, std::optional<std::string> resource) {
  return std::make_unique<Eraser>(world, network, std::move(resource));
}

}  // namespace bailiff::sim
