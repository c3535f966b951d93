#pragma once

#include <variant>

#include "messages/route.hpp"
#include "messages/work.hpp"

// What the members of a cluster say to each other. cluster/frame_codec.cpp lists the fields that cross.
namespace bailiff {

/// Raised with any change to a frame. Members of different versions refuse each other.
inline constexpr std::int64_t cluster_protocol = 3;

namespace frame {

/// Whoever dialled sends one each second, and the other side sends it back.
struct Ping {};
struct Welcome {
  std::string server;
};
/// The connection closes after it.
struct Refusal {
  std::string reason;
  /// Where the active server is, if that is another.
  std::string address;
};

// Between a node and the active server.

struct Join {
  /// Random, so that it tells one run of the node from another.
  std::string process;
  std::vector<Route> routes;
  /// Those that it is running, or has yet to report.
  std::vector<std::string> attempts;
};
/// The node takes no more work. The server sends it back, and nothing is assigned after that.
struct Leave {};
struct Assign {
  std::string route;
  Packet packet;
  Millis lease{};
  Terms terms;
};
struct Heartbeat {
  std::string attempt_id;
};
/// The attempt has ended, so its call is to stop.
struct Recall {
  std::string attempt_id;
};
struct Report {
  std::string attempt_id;
  Outcome outcome;
};
/// The answer to a report. Until one is settled, the node keeps the outcome, and sends it again.
struct Noted {
  std::string attempt_id;
  bool is_settled = false;
};

// Between a standby and the active server. Each request gets one answer, by its number.

struct StandBy {};
struct Forward {
  std::int64_t number = 0;
  std::string operation;
  json::Value body;
  Caller caller;
};
/// Whose token has this secret?
struct Identify {
  std::int64_t number = 0;
  std::string secret;
};
/// Can it take writes?
struct Probe {
  std::int64_t number = 0;
};
/// The client of that request has gone.
struct HungUp {
  std::int64_t number = 0;
};
struct Answered {
  std::int64_t number = 0;
  std::int64_t status = 0;
  json::Value body;
  std::optional<Caller> caller;
};

}  // namespace frame

using Frame =
    std::variant<frame::Ping, frame::Welcome, frame::Refusal, frame::Join, frame::Leave, frame::Assign,
                 frame::Heartbeat, frame::Recall, frame::Report, frame::Noted, frame::StandBy, frame::Forward,
                 frame::Identify, frame::Probe, frame::HungUp, frame::Answered>;

}  // namespace bailiff
