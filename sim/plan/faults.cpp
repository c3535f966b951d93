#include "sim/plan/faults.hpp"

#include <algorithm>

namespace bailiff::sim {

std::span<const FaultDescription> fault_kinds() {
  using enum FaultKind;
  constexpr bool timed = true;
  constexpr bool chance = false;
  static const std::vector<FaultDescription> all{
      {crash, "crash", timed, Aim::server, 1s, "The server is killed, and started again"},
      {power_loss, "power_loss", timed, Aim::server, 1s, "As crash, and unsynced writes are lost or torn"},
      {restart, "restart", timed, Aim::server, 1s, "The server stops in good order, and is started again"},
      {kill_actor, "kill_actor", timed, Aim::actor, 0s, "One actor is killed"},
      {error, "error", timed, Aim::nothing, 0s, "The step at a point fails"},
      {sleep, "sleep", timed, Aim::server, 1min, "The server stands still while time passes"},
      {clock_jump, "clock_jump", timed, Aim::server, 0s,
       "The server's wall clock is set forward or back, by by_ms"},
      {disk_full, "disk_full", timed, Aim::nothing, 10s, "No file can grow"},
      {partition, "partition", timed, Aim::client, 10s, "A client cannot reach the server"},
      {pause_worker, "pause_worker", timed, Aim::worker, 1min,
       "A worker stands still, and then goes on as if it had not"},
      {kill_worker, "kill_worker", timed, Aim::worker, 1s, "A worker is killed, and started again"},
      {kill_pipeline, "kill_pipeline", timed, Aim::nothing, 1s,
       "A pipeline is killed, and resumes from its session"},
      {trespass, "trespass", timed, Aim::nothing, 0s, "An intruder tries for more than its token allows"},
      {prune, "prune", timed, Aim::nothing, 0s,
       "An operator erases the text of all that is finished, and compacts"},
      {forget, "forget", timed, Aim::nothing, 0s,
       "An operator erases the text of one resource, whatever its state"},
      {slow_disk, "slow_disk", chance, Aim::nothing, 2s, "A read or commit takes long"},
      {read_error, "read_error", chance, Aim::nothing, 0s, "A read of the disk fails"},
      {write_error, "write_error", chance, Aim::nothing, 0s, "A write fails part of the way"},
      {sync_error, "sync_error", chance, Aim::nothing, 0s, "A sync fails, so a commit's outcome is unknown"},
      {drop_request, "drop_request", chance, Aim::message, 0s, "A request is lost"},
      {drop_reply, "drop_reply", chance, Aim::message, 0s, "A reply is lost, after its commit"},
      {repeat_request, "repeat_request", chance, Aim::message, 1s, "A request arrives a second time, later"},
      {delay_request, "delay_request", chance, Aim::message, 2s,
       "A request is held up, and others overtake it"},
      {delay_reply, "delay_reply", chance, Aim::message, 2s, "A reply is held up, and others overtake it"},
      {garbage, "garbage", chance, Aim::reviewer, 0s,
       "A reply is prose, contradicts itself, or breaks the contract"},
      {wrong_fingerprint, "wrong_fingerprint", chance, Aim::worker, 0s,
       "A worker answers another fingerprint"},
      {excess_permission, "excess_permission", chance, Aim::worker, 0s,
       "A worker uses a permission that it was not given"},
      {second_answer, "second_answer", chance, Aim::worker, 0s,
       "A worker answers again, with the other verdict"},
      {gives_up, "gives_up", chance, Aim::worker, 0s, "A worker releases its lease"},
      {call_fails, "call_fails", chance, Aim::reviewer, 0s,
       "A route's call crashes, or a worker reports a failure"},
      {call_hangs, "call_hangs", chance, Aim::reviewer, 0s,
       "A route or a worker never answers, though it is alive"},
      {cut_off, "cut_off", chance, Aim::reviewer, 0s, "A reply breaks off just after its verdict"},
      {cannot_start, "cannot_start", chance, Aim::route, 0s, "A route's call cannot be made"},
      {rate_limit, "rate_limit", chance, Aim::route, 5s,
       "A provider or a service answers 429, and names a delay"},
      {bad_key, "bad_key", chance, Aim::route, 0s, "A provider or a service answers 401"},
      {bad_request, "bad_request", chance, Aim::route, 0s, "A provider or a service answers 400"},
      {cached_reply, "cached_reply", chance, Aim::route, 0s,
       "A provider's reply has the id and the reason of any cached one to that question"},
      {other_model, "other_model", chance, Aim::route, 0s,
       "A provider answers with a spare model, the same for all"},
      {returned_reply, "returned_reply", chance, Aim::route, 0s,
       "A provider returns the model's reply inside a 400"},
      {short_context, "short_context", chance, Aim::route, 0s,
       "A provider reads only the start of a prompt, and answers all the same"},
      {not_ready, "not_ready", chance, Aim::route, 0s, "A provider or a service answers 503"},
      {refuse_schema, "refuse_schema", chance, Aim::route, 0s, "A provider refuses a request for its schema"},
      {long_thought, "long_thought", chance, Aim::route, 0s,
       "A model thinks for longer than its usual limit allows"},
      {lose_batch_call, "lose_batch_call", chance, Aim::route, 0s,
       "A request about a batch is lost, or its reply is"},
      {expire_batch, "expire_batch", chance, Aim::route, 0s, "A batch ends before all its requests have run"},
      {full_queue, "full_queue", chance, Aim::route, 0s, "A provider has no room for a batch"},
      {late_listing, "late_listing", chance, Aim::route, 20s,
       "A new batch is missing from its provider's list"},
      {consumer_down, "consumer_down", chance, Aim::consumer, 0s, "A configured consumer cannot be reached"},
      {consumer_dies, "consumer_dies", chance, Aim::consumer, 1s,
       "A consumer dies between its receipt and its effect"},
      {consumer_dies_late, "consumer_dies_late", chance, Aim::consumer, 1s,
       "A consumer dies between its effect and confirming it"},
      {kill_node, "kill_node", timed, Aim::node, 5s, "A node is killed, and started again"},
      {freeze_node, "freeze_node", timed, Aim::node, 10s,
       "A node stands still, and then goes on as if it had not"},
      {drain_node, "drain_node", timed, Aim::node, 5s, "A node drains, and is started again"},
      {partition_node, "partition_node", timed, Aim::node, 10s, "A node cannot reach any server"},
      {partition_server, "partition_server", timed, Aim::server, 10s,
       "A server is cut off from all but its clients"},
      {lose_database, "lose_database", timed, Aim::server, 10s, "A server cannot reach the database"},
      {restart_database, "restart_database", timed, Aim::nothing, 2s,
       "The database loses power, and is started again"},
      {late_commit, "late_commit", chance, Aim::nothing, 2s,
       "A commit reaches the database after its server has given up on it"},
      {break_wire, "break_wire", chance, Aim::member, 0s, "A connection between members breaks"}};
  return all;
}

const FaultDescription& describe(FaultKind kind) {
  return *std::ranges::find(fault_kinds(), kind, &FaultDescription::kind);
}

std::optional<FaultKind> fault_named(std::string_view name) {
  const auto found = std::ranges::find(fault_kinds(), name, &FaultDescription::name);
  return found != fault_kinds().end() ? std::optional(found->kind) : std::nullopt;
}

const std::vector<FaultPoint>& simulated_points() {
  static const std::vector<FaultPoint> all = [] {
    std::vector<FaultPoint> points = fault_points();
    points.insert(points.end(), {{"disk.write", "Before a write to the disk"},
                                 {"disk.sync", "Before a sync of the disk"},
                                 {"actor.step", "Before any actor takes a message"}});
    return points;
  }();
  return all;
}

}  // namespace bailiff::sim
