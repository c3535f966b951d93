#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "messages/names.hpp"
#include "platform/clock.hpp"
#include "runtime/fault_points.hpp"

namespace bailiff::sim {

// Boost describes no enum of this length, so the names are in the descriptions.
// clang-format off
enum class FaultKind {
  crash, power_loss, restart, kill_actor, error, sleep, clock_jump, disk_full, partition, pause_worker,
  kill_worker, kill_pipeline, trespass, prune, forget, slow_disk, read_error, write_error, sync_error,
  drop_request, drop_reply, repeat_request, delay_request, delay_reply, garbage, wrong_fingerprint,
  excess_permission, second_answer, gives_up, call_fails, call_hangs, cut_off, cannot_start, rate_limit,
  bad_key, bad_request, cached_reply, other_model, returned_reply, short_context, not_ready, refuse_schema,
  long_thought, lose_batch_call, expire_batch, full_queue, late_listing, consumer_down, consumer_dies,
  consumer_dies_late, kill_node, freeze_node, drain_node, partition_node, partition_server, lose_database,
  restart_database, late_commit, break_wire
};
// clang-format on

/// What a fault's `target` may name.
enum class Aim { nothing, actor, client, worker, route, reviewer, message, consumer, server, node, member };

struct FaultDescription {
  FaultKind kind;
  std::string_view name;
  /// It happens at a time or at a point. The other kinds wait for a chance: a message, a write or a call.
  bool is_timed;
  Aim aim;
  /// Unless `for_ms` says otherwise; 0 if it has no length.
  Millis lasts;
  std::string_view summary;

  [[nodiscard]] bool erases() const { return kind == FaultKind::prune || kind == FaultKind::forget; }
  [[nodiscard]] bool needs_cluster() const { return kind >= FaultKind::kill_node; }
};

[[nodiscard]] std::span<const FaultDescription> fault_kinds();
[[nodiscard]] const FaultDescription& describe(FaultKind kind);
[[nodiscard]] std::optional<FaultKind> fault_named(std::string_view name);

/// Those of a real server, and then those that only the simulator has.
[[nodiscard]] const std::vector<FaultPoint>& simulated_points();

inline constexpr std::int64_t certain = 1'000'000;

struct Fault {
  FaultKind kind = FaultKind::crash;
  /// Empty for any.
  std::string target;
  std::string point;
  /// When it happens, or from when it may.
  Millis at{};
  Millis until = Millis::max();
  Millis lasts{};
  Millis by{};
  /// It lets the chances before this one pass, and then takes each with these odds, so many times at most.
  std::int64_t nth = 1;
  std::int64_t odds = certain;
  std::int64_t times = 1;

  [[nodiscard]] bool has_fixed_time() const { return describe(kind).is_timed && point.empty(); }
};

}  // namespace bailiff::sim
