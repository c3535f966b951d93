#pragma once

#include "sim/checks/observations.hpp"
#include "sim/world/world.hpp"

namespace bailiff::sim {

/// What a run cost and how long it took, by which two settings can be compared.
struct Figures {
  std::int64_t handoffs = 0;
  std::int64_t passed = 0;
  std::int64_t rejected = 0;
  std::int64_t flagged = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;
  std::int64_t waiting = 0;
  std::int64_t attempts = 0;
  /// Reviews that a worker or a route began, and those beyond the first of each handoff.
  std::int64_t paid_calls = 0;
  std::int64_t duplicate_calls = 0;
  std::int64_t events = 0;
  std::int64_t effects = 0;
  /// From the planned submit to the stored result, for each that has one.
  std::vector<Millis> times_to_verdict;

  void add(const Figures& other);
};

/// When each journal entry was committed, by its sequence number less one: as the note that tells of it.
[[nodiscard]] std::vector<const Note*> commit_notes(const std::deque<Note>& notes);

[[nodiscard]] Figures figures_of(const Scenario& scenario, const Observations& observed,
                                 const std::deque<Note>& notes);

[[nodiscard]] json::Object to_json(const Figures& figures);

/// The same, for a person.
[[nodiscard]] std::vector<std::string> sentences_of(const Figures& figures);

}  // namespace bailiff::sim
