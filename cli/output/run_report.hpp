#pragma once

#include "cli/commands.hpp"
#include "json/value.hpp"

namespace bailiff::cli {

/// What `run` has learned of one handoff.
struct RunEntry {
  std::string id;
  /// Of the question that this command asked.
  std::string fingerprint;
  std::int64_t priority = 0;
  bool answered_before = false;
  /// When the command began, in RFC 3339.
  std::string began_at;
  /// Without the question.
  json::Value view;
  /// `consumed`, `already_consumed`, or null.
  json::Value consume;
  /// Why its result could not be consumed, if it could not.
  std::string refusal;
  /// Its verdict was appealed, and the appeal decides the exit status in its place.
  bool is_superseded = false;
};

struct Concern {
  std::string heading;
  std::string why;
  auto operator<=>(const Concern&) const = default;
};

/// What a person should know of it; nothing for a clean pass.
[[nodiscard]] std::optional<Concern> concern_about(const RunEntry& entry);

/// Such as "2 passed, 1 rejected. 3 asked now, 0 answered before."
[[nodiscard]] std::string summary_of(const std::vector<RunEntry>& entries);

/// A table, what needs attention and why, a summary, the cost, and what to do next.
void print_report(const std::vector<RunEntry>& entries, bool accept_flagged,
                  const std::function<void()>& print_cost);

[[nodiscard]] Exit exit_for(const RunEntry& entry, bool accept_flagged);
[[nodiscard]] Exit exit_for(const std::vector<RunEntry>& entries, bool accept_flagged);

}  // namespace bailiff::cli
