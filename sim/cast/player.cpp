#include "sim/cast/player.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

constexpr Millis longest_pause = 8s;

}  // namespace

void Player::start_at(Millis time) {
  world_.agenda.at(time, [this] {
    if (life_ > 0) note("", "starts again");
    is_running_ = true;
    begin();
  });
}

bool Player::kill(Millis downtime, const std::string& story) {
  if (!std::exchange(is_running_, false)) return false;
  ++life_;
  paused_until_ = Millis::min();
  note("", story, Tone::fault).until = world_.now() + downtime;
  network_.hang_up(name());
  start_at(world_.now() + downtime);
  return true;
}

bool Player::pause(Millis lasts) {
  if (!is_running_) return false;
  paused_until_ = std::max(paused_until_, world_.now() + lasts);
  note("", "stands still for " + spoken(lasts), Tone::fault).until = paused_until_;
  return true;
}

void Player::in_life(std::int64_t life, Agenda::Event event) {
  if (life != life_) return;
  if (paused_until_ <= world_.now()) return event();
  world_.agenda.at(paused_until_, [this, life, event = std::move(event)] { in_life(life, event); });
}

void Player::after(Millis delay, Agenda::Event event) {
  world_.agenda.after(delay, [this, life = life_, event = std::move(event)] { in_life(life, event); });
}

void Player::call(const std::string& operation, json::Value request, Network::Then then) {
  network_.call(identity_, operation, std::move(request),
                [this, life = life_, then = std::move(then)](const CallRecord& record) {
                  in_life(life, [then, &record] { then(record); });
                });
}

void Player::insist(const std::string& operation, json::Value request, Network::Then then, Millis pause) {
  call(operation, std::move(request), [this, then = std::move(then), pause](const CallRecord& record) {
    if (record.is_conclusive()) return then(record);
    after(world_.dice.within({pause / 4, pause}), [this, &record, then, pause] {
      insist(record.operation, record.request, then, std::min(5 * pause, longest_pause));
    });
  });
}

json::Object Player::keyed(json::Object request) {
  request["request_key"] = fmt::format("{}-{}", name(), ++keys_used_);
  return request;
}

Note& Player::note(std::string about, std::string text, Tone tone) {
  return world_.note(name(), std::move(about), std::move(text), tone);
}

}  // namespace bailiff::sim
