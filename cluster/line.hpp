#pragma once

#include "messages/wire.hpp"
#include "rules/routing/cluster.hpp"

namespace bailiff::cluster {

/// The dialling end of a connection to the active server, and whether that server is still heard.
class Line {
 public:
  Line(std::shared_ptr<Wire> wire, const Frame& greeting, Instant now)
      : wire_(std::move(wire)), heard_at_(now), pinged_at_(now) {
    wire_->send(greeting);
  }
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line() { wire_->close(); }

  [[nodiscard]] bool carries(const WireNews& news) const { return news.wire == wire_; }
  [[nodiscard]] const std::string& address() const { return wire_->peer().address; }
  [[nodiscard]] bool is_welcomed() const { return is_welcomed_; }

  [[nodiscard]] bool is_silent(Instant now) const {
    return now - heard_at_ >= (is_welcomed_ ? rules::longest_silence : rules::time_to_connect);
  }

  void hear(const Frame& frame, Instant now) {
    heard_at_ = now;
    is_welcomed_ = is_welcomed_ || std::holds_alternative<frame::Welcome>(frame);
  }

  void send(const Frame& frame) const { wire_->send(frame); }

  void ping_if_due(Instant now) {
    if (!is_welcomed_ || now - pinged_at_ < rules::ping_interval) return;
    pinged_at_ = now;
    send(frame::Ping{});
  }

 private:
  std::shared_ptr<Wire> wire_;
  Instant heard_at_;
  Instant pinged_at_;
  bool is_welcomed_ = false;
};

}  // namespace bailiff::cluster
