#pragma once

#include <functional>

#include "json/value.hpp"

namespace bailiff::sim {

/// What is stored, as the operations show it.
struct Survey {
  json::Array handoffs;
  json::Array events;
  json::Array journal;
  /// Where each stands.
  json::Array items;
  /// The reply to `check`.
  json::Value audit;
};

/// Makes a call, and returns the body of its reply. It throws if there is none, or if that is a problem.
using Ask = std::function<json::Value(std::string_view operation, json::Object body)>;

[[nodiscard]] json::Array whole_list(const Ask& ask, std::string_view operation, std::string_view list);

/// The handoffs, without their questions, and the events.
[[nodiscard]] Survey glance(const Ask& ask);

[[nodiscard]] Survey survey(const Ask& ask);

}  // namespace bailiff::sim
