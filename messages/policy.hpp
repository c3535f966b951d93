#pragma once

#include "json/value.hpp"
#include "messages/names.hpp"
#include "platform/clock.hpp"

namespace bailiff {

/// Where an output's verdict is, and which verdicts are good news.
struct VerdictRule {
  std::string pointer = "/verdict";
  /// Empty for a job that gives no verdict.
  json::Array positive = {"pass", "accept", "approve", true};

  bool operator==(const VerdictRule&) const = default;
};
BOOST_DESCRIBE_STRUCT(VerdictRule, (), (pointer, positive))

/// How a question is carried. None of it is part of the question.
struct Policy {
  std::vector<std::string> capabilities;
  std::int64_t priority = 0;
  Millis delay = 0ms;
  std::int64_t max_attempts = 5;
  Millis backoff = 1s;
  Millis lease = 60s;
  Millis attempt_timeout = 1h;
  std::int64_t max_question_bytes = std::int64_t{1} << 20;
  VerdictRule verdict;
  /// Where an output quotes the input. In these pointers, `*` stands for every item or member.
  std::vector<std::string> quote_pointers;

  bool operator==(const Policy&) const = default;
};
BOOST_DESCRIBE_STRUCT(Policy, (),
                      (capabilities, priority, delay, max_attempts, backoff, lease, attempt_timeout,
                       max_question_bytes, verdict, quote_pointers))

}  // namespace bailiff
