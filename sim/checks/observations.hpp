#pragma once

#include <map>
#include <unordered_map>

#include "sim/record/history.hpp"
#include "sim/record/survey.hpp"

namespace bailiff::sim {

/// All that is known of one attempt.
struct Trail {
  std::string id;
  /// These two are JSON null if it is not stored.
  const json::Value* handoff;
  const json::Value* attempt;
  /// The claims that were answered with it, and its packet as the first of them had it.
  std::vector<const CallRecord*> claims;
  const json::Value* packet = nullptr;
  /// Heartbeats, answers, failures and releases.
  std::vector<const CallRecord*> calls;
  /// The votes on its panel, of which one that was repeated, or whose reply was lost, may have come to it.
  std::vector<const CallRecord*> strays;
  std::vector<const ReviewRecord*> reviews;

  [[nodiscard]] std::string status() const { return json::string_at(*attempt, "status"); }
  [[nodiscard]] bool is_stored() const { return !attempt->is_null(); }
  /// Whether a call came from the worker that holds the lease, with the lease's token.
  [[nodiscard]] bool is_from_owner(const CallRecord& call) const;
};

/// A history and a survey, indexed. Both outlive it. What is not there is JSON null, or empty.
class Observations {
 public:
  using Calls = std::vector<const CallRecord*>;
  using Entries = std::vector<const json::Value*>;

  Observations(const History& seen, const Survey& surveyed);

  /// A handoff or an event.
  [[nodiscard]] const json::Value& source(const std::string& id) const;
  [[nodiscard]] const json::Value& receipt(const std::string& id) const;
  [[nodiscard]] const std::map<std::string, Trail>& trails() const { return trails_; }

  [[nodiscard]] const Calls& calls(std::string_view operation) const;
  [[nodiscard]] Calls acknowledged(std::string_view operation) const;
  /// The journal's entries about one subject, in order.
  [[nodiscard]] const Entries& entries(const std::string& subject) const;
  [[nodiscard]] Entries entries(const std::string& subject, std::string_view action) const;

  /// For a person: the resource of a handoff or the key of an event, also by an attempt's or a receipt's id.
  [[nodiscard]] std::string name(const std::string& id) const;

  const History& history;
  const Survey& stored;

 private:
  void add_source(const std::string& id, const json::Value& view, const std::string& name);
  Trail& trail(const std::string& attempt_id);

  std::unordered_map<std::string, const json::Value*> sources_;
  std::unordered_map<std::string, const json::Value*> receipts_;
  std::unordered_map<std::string, std::string> names_;
  std::unordered_map<std::string, Entries> entries_;
  std::map<std::string, Calls, std::less<>> calls_;
  std::map<std::string, Trail> trails_;
};

/// The value at a JSON pointer, or null.
[[nodiscard]] const json::Value& at(const json::Value& value, std::string_view pointer);
[[nodiscard]] std::string text_at(const json::Value& value, std::string_view pointer);
[[nodiscard]] const json::Array& list_at(const json::Value& value, std::string_view pointer);
[[nodiscard]] bool has(const json::Array& list, const json::Value& item);

/// Its resource, and for a seat or an appeal the end of its gate: "ch1", or "ch1#editor".
[[nodiscard]] std::string label_of(const json::Value& handoff);

/// Its gate, without what a seat, an appeal or a later judge adds.
[[nodiscard]] std::string base_gate_of(const json::Value& handoff);

/// Whether it brings an answer, from a worker or by hand.
[[nodiscard]] bool is_answer(const CallRecord& call);

/// Whether its verdict was given to another handoff.
[[nodiscard]] bool is_carried(const json::Value& handoff);

/// Eight times the limit that simulated routes have.
[[nodiscard]] bool was_cut_at_the_highest_limit(const json::Value& attempt);

/// Who carried an attempt: its route, or else the worker's session.
[[nodiscard]] std::string carrier_of(const json::Value& attempt);

}  // namespace bailiff::sim
