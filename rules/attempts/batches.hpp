#pragma once

#include "messages/route.hpp"
#include "messages/work.hpp"
#include "rules/occasion.hpp"

// A provider sells a second batch to whoever orders twice. So an order is stored before it is sent, and is
// sent once: if its reply is lost, the batch is looked for.
namespace bailiff::rules {

/// The lease of an attempt in a batch. No provider keeps the answers for longer.
inline constexpr Millis time_to_collect = std::chrono::days(30);

/// Well within the providers' limits, as a batch is in memory while it is sent.
inline constexpr std::int64_t most_batch_requests = 1000;
inline constexpr std::size_t most_batch_bytes = std::size_t{32} << 20;

[[nodiscard]] Hash destination_of(const Route& route);

[[nodiscard]] Step<Batch> open_batch(std::string id, const Route& route, std::vector<BatchEntry> entries,
                                     std::int64_t room, WallTime now);
[[nodiscard]] Step<Batch> move_batch(Batch batch, BatchStage stage, WallTime now);

/// What the journal records of a batch.
[[nodiscard]] json::Object batch_facts(const Batch& batch);

/// Whether the entry's attempt is running.
[[nodiscard]] bool is_running(const BatchEntry& entry, const Handoff& handoff);

/// Whether this outcome could still change the handoff, if only by flagging a pass.
[[nodiscard]] bool is_news(const BatchEntry& entry, const Handoff& handoff, const Outcome& outcome);

/// Whether a batch that the provider does not list was never bought. It has been looked for during `sought`.
[[nodiscard]] bool was_never_bought(const Batch& batch, Millis sought, WallTime now);

/// What ends an attempt that was not bought, at no cost.
[[nodiscard]] Failure never_sent();

/// What ends the attempts of a batch that the provider has turned away. No one question is to blame for that.
[[nodiscard]] Failure turned_away(Failure failure);

/// What comes of a batch for which the provider's queue had no room. It does not say how much it has.
struct Overflow {
  /// See Batch.
  std::int64_t room = 0;
  /// What ends its attempts.
  Failure failure;
};

[[nodiscard]] Overflow overflow_of(const Batch& batch, bool was_alone, std::string diagnostics);

/// The queue may have been full only for a while, so a batch that it took earns the next more room.
[[nodiscard]] std::int64_t room_after_success(const Batch& batch);

}  // namespace bailiff::rules
