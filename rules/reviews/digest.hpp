#pragma once

#include <map>
#include <set>

#include "json/value.hpp"
#include "messages/records.hpp"

namespace bailiff::rules {

/// Decides when to say that reviews wait, so that a whole book makes one notice.
class Digest {
 public:
  /// For each attempt that waits on the route, the id of its review. The seats of a panel have one.
  using Waiting = std::map<std::string, std::string>;

  explicit Digest(Notice notice) : notice_(std::move(notice)) {}

  /// The store has changed.
  void stir(Instant now);

  /// None while there is nothing to look for, or a notice is on its way.
  [[nodiscard]] std::optional<Instant> next_look() const { return telling_ ? std::nullopt : next_look_; }
  /// What changes from here on may be missed by this look, and so needs another.
  void begin_look() { next_look_.reset(); }
  /// The notice to send, if one is due. `note_sent` must then follow.
  [[nodiscard]] std::optional<json::Object> end_look(const Waiting& waiting, Instant now);
  void note_sent(bool has_arrived, Instant now);

 private:
  Notice notice_;
  /// Ids of attempts.
  std::set<std::string> told_;
  std::optional<std::set<std::string>> telling_;
  /// How many were new at the last look, and since when there have been any.
  std::size_t gathered_ = 0;
  Instant gathering_since_;
  std::optional<Instant> quiet_until_;
  std::optional<Instant> next_look_;
};

}  // namespace bailiff::rules
