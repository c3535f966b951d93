#pragma once

#include "cli/commands.hpp"
#include "json/value.hpp"

// What one handoff means for a person, and for the exit status.
namespace bailiff::cli {

/// What a command has learned of one handoff.
struct RunEntry {
  std::string id;
  bool answered_before = false;
  /// Without the question.
  json::Value view;
  /// `consumed`, `already_consumed`, or null.
  json::Value consume;
  /// Why its result could not be consumed, if it could not.
  std::string refusal;
  /// Its result counts with no receipt: the command takes none, or there is nothing left to take.
  bool needs_no_receipt = false;
  /// Its verdict was appealed, and the appeal decides the exit status in its place.
  bool is_superseded = false;
  /// Its result was carried to it.
  bool is_carried = false;
  /// What the item's standing says of it, which its view does not show.
  std::string note;
  /// For JUnit: where its first finding is, or else its item; and all its findings, a line each.
  std::string file;
  std::int64_t line = 0;
  std::string findings;
};

struct Concern {
  std::string heading;
  std::string why;
  auto operator<=>(const Concern&) const = default;
};

/// What a person should know of it; nothing for a clean pass.
[[nodiscard]] std::optional<Concern> concern_about(const RunEntry& entry);

[[nodiscard]] Exit exit_for(const RunEntry& entry, bool accept_flagged);

/// "the text and the rubric changed", from a standing's `changed`.
[[nodiscard]] std::string cause_of(const std::vector<std::string>& changed);

}  // namespace bailiff::cli
