#pragma once

#include <deque>
#include <map>
#include <string>

#include "json/value.hpp"
#include "messages/problem.hpp"
#include "messages/spend.hpp"
#include "platform/clock.hpp"
#include "sim/plan/faults.hpp"

// What was seen from outside the server. Times are on any one clock that does not go back.

namespace bailiff::sim {

/// One try of a call. A repeat is another.
struct CallRecord {
  /// The name of the token that it used.
  std::string caller;
  std::string operation;
  json::Value request;
  Millis began{};
  /// 0 if no reply came.
  int status = 0;
  json::Value reply;
  Millis ended{};

  [[nodiscard]] bool succeeded() const { return status / 100 == 2; }
  /// A reply came, and it does not ask for the call to be repeated.
  [[nodiscard]] bool is_conclusive() const { return status != 0 && status != 429 && status != 503; }
};

/// One call of a route, as its program saw it.
struct ReviewRecord {
  std::string route;
  json::Value packet;
  Millis began{};
  /// What it wrote; empty if it was stopped.
  std::string reply;
  /// What its provider billed, if that is known.
  Amount bill;
  /// Its provider dropped most of the prompt.
  bool read_only_a_part = false;
  /// For a call that a cache may serve, when its reply is due.
  std::optional<Millis> cached_at;
};

/// A batch, as its provider keeps it.
struct BatchRecord {
  struct Request {
    json::Value packet;
    json::Value body;
    /// Its line among the results, once it has one.
    std::string result;
    ReviewRecord* review = nullptr;
    std::string reply;
  };

  std::string route;
  /// What it was ordered with.
  json::Value order;
  std::vector<Request> requests;
  Millis ordered_at{};
  Millis listed_at{};
  /// In OpenAI's words.
  std::string status = "in_progress";
  /// Another program on the same account has ordered it.
  bool is_foreign = false;
  bool was_cancelled = false;
  /// Its results, and at Anthropic all of it.
  bool is_deleted = false;
};

/// A file that has been uploaded, and not deleted.
struct Upload {
  std::string route;
  std::string name;
  std::vector<BatchRecord::Request> requests;
};

/// A consumer has carried an effect out, or has been asked to once more.
struct EffectRecord {
  std::string consumer;
  std::string receipt_id;
  /// The id of the handoff or the event.
  std::string source_id;
  /// The receiver knows a repeat by its receipt id, and ignores it.
  bool is_idempotent = false;
};

/// One call of the command that is told of reviews.
struct NoticeRecord {
  json::Value body;
  Millis at{};
};

struct History {
  std::deque<CallRecord> calls;
  std::deque<ReviewRecord> reviews;
  std::deque<EffectRecord> effects;
  std::deque<NoticeRecord> notices;
  /// A batch's id is its place here.
  std::deque<BatchRecord> batches;
  std::map<std::string, Upload> uploads;
  /// For each attempt that met a rate limit, until when the provider asked to be left alone.
  std::map<std::string, Millis> asked_pauses;
  /// When each kind of fault first struck.
  std::map<FaultKind, Millis> first_strikes;
  /// A server has exited at once, as in a crash, because a fault ended its root supervisor.
  bool has_lost_a_root = false;

  /// Adds one line of a recorded history, unless it has a mistake.
  [[nodiscard]] std::optional<Problem> add(json::Value line);
};

}  // namespace bailiff::sim
