#pragma once

#include "messages/handoff.hpp"

// Attempts that go to a provider together, and are answered later for half the price.
namespace bailiff {

/// `opened`: nothing has been bought. `sending`: it may have been. `sent`: the provider has it.
/// `closed`: its attempts have ended, and the provider holds nothing of it.
BOOST_DEFINE_ENUM_CLASS(BatchStage, opened, sending, sent, closed)

struct BatchEntry {
  HandoffKey key = 0;
  std::int64_t number = 0;
  /// By which the provider names its answer. An attempt is in one batch, ever.
  std::string attempt_id;

  auto operator<=>(const BatchEntry&) const = default;
};
BOOST_DESCRIBE_STRUCT(BatchEntry, (), (key, number, attempt_id))

struct Batch {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  /// Random.
  std::string id;
  std::string route;
  /// Of the route's kind and URL. Another server would say that it has no such batch.
  Hash destination;
  BatchStage stage = BatchStage::opened;
  WallTime changed_at;
  /// What the provider told us before the order, by which it can be found if the reply to that is lost.
  std::string clue;
  std::string provider_id;
  /// If the provider's queue had been full, the most requests that a batch could have; else 0.
  std::int64_t room = 0;
  /// Empty once it is closed.
  std::vector<BatchEntry> entries;
  Hash journal_head;
};
BOOST_DESCRIBE_STRUCT(Batch, (),
                      (key, revision, id, route, destination, stage, changed_at, clue, provider_id, room,
                       entries, journal_head))

}  // namespace bailiff
