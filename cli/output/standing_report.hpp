#pragma once

#include <span>

#include "cli/output/verdicts.hpp"
#include "messages/item.hpp"

// What `run` and `status` tell a person: what needs attention, then the passes, and last the totals.
namespace bailiff::cli {

/// How an item came by its verdict in this run.
enum class Answered { not_yet, now, carried, before };

/// One item at one gate.
struct Row {
  std::string name;
  std::string gate;
  Standing standing = Standing::unasked;
  Exit exit = Exit::ok;
  Answered answered = Answered::not_yet;
  /// Its appeal has passed, and the command does not go by appeals.
  bool awaits_acceptance = false;
  bool can_be_retried = false;
  /// How its standing has flipped, and why; mostly empty.
  std::string flip;
  std::vector<std::pair<std::string, Concern>> concerns;
  /// The handoff that tells its whole story, if it has a concern.
  std::string story;
};

/// `entries` are its handoff and that one's appeals, with their views. A clean pass needs none.
[[nodiscard]] Row row_of(const json::Value& standing, std::span<const RunEntry> entries,
                         const Leniency& accepts);

/// Such as "2 passed, 1 rejected. 3 asked now, 0 answered before."
[[nodiscard]] std::string totals_of(const std::vector<Row>& rows, bool is_of_a_run);

/// All but the totals.
void print_rows(const std::vector<Row>& rows, const Leniency& accepts);

[[nodiscard]] Exit exit_for(const std::vector<Row>& rows);

}  // namespace bailiff::cli
