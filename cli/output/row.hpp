#pragma once

#include <set>
#include <span>

#include "cli/output/verdicts.hpp"
#include "messages/item.hpp"

// What `run` and `status` have to tell of one item.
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
  /// It is a reject that is only counted.
  bool is_folded = false;
  /// How its standing has flipped, and why; mostly empty.
  std::string flip;
  std::vector<std::pair<std::string, Concern>> concerns;
  /// The handoff that tells its whole story, if it has a concern.
  std::string story;
};

/// A table may have thousands of rejects, so all but its first few are only counted.
class Fold {
 public:
  /// It says the same whenever it is asked about one item.
  [[nodiscard]] bool hides(const json::Value& standing);

 private:
  std::set<std::string> shown_;
};

/// `entries` are its handoff and that one's appeals, with their views. A clean pass needs none, nor
/// does one that is folded.
[[nodiscard]] Row row_of(const json::Value& standing, std::span<const RunEntry> entries,
                         const Leniency& accepts, bool is_folded);

/// For a report: the last judge's words, or why there are none.
[[nodiscard]] std::string reason_in(std::span<const RunEntry> entries);

}  // namespace bailiff::cli
