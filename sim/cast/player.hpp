#pragma once

#include "sim/world/network.hpp"

namespace bailiff::sim {

/// A client process. It can be killed and paused, and nothing of an earlier life reaches a later one.
class Player {
 public:
  Player(World& world, Network& network, Identity identity)
      : world_(world), network_(network), identity_(std::move(identity)) {}
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  virtual ~Player() = default;

  [[nodiscard]] const std::string& name() const { return identity_.client; }

  void start_at(Millis time);

  // These two are false if it is not running.
  bool kill(Millis downtime, const std::string& story = "is killed");
  bool pause(Millis lasts);

  /// It is down, or has something in hand that the store does not know of.
  [[nodiscard]] bool is_busy() const {
    return !is_running_ || paused_until_ > world_.now() || has_work_in_hand();
  }

 protected:
  /// A life begins, with nothing in memory.
  virtual void begin() = 0;
  [[nodiscard]] virtual bool has_work_in_hand() const { return false; }

  void after(Millis delay, Agenda::Event event);
  void call(const std::string& operation, json::Value request, Network::Then then);
  /// Repeats the call until its reply is neither lost nor a request to try again.
  void insist(const std::string& operation, json::Value request, Network::Then then, Millis pause = 100ms);
  /// With a request key that it has never used.
  [[nodiscard]] json::Object keyed(json::Object request);

  Note& note(std::string about, std::string text, Tone tone = Tone::plain);

  World& world_;
  Network& network_;

 private:
  void in_life(std::int64_t life, Agenda::Event event);

  Identity identity_;
  std::int64_t life_ = 0;
  std::int64_t keys_used_ = 0;
  bool is_running_ = false;
  Millis paused_until_ = Millis::min();
};

/// How long a client's long poll waits.
inline constexpr Millis long_poll = 20s;

}  // namespace bailiff::sim
