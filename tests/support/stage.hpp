#pragma once

#include <deque>

#include "api/api.hpp"
#include "platform/processes.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {

/// A child process that does what the test tells it to.
struct FakeChild {
  ProcessSpec spec;
  std::stop_token stop;
  Processes::Done done;
  /// What it has written, should it be stopped.
  std::string output;

  [[nodiscard]] bool running() const { return static_cast<bool>(done); }
  [[nodiscard]] const std::string& route() const { return spec.command.at(0); }
  [[nodiscard]] json::Value packet() const { return literal(spec.input); }
};

inline const std::vector<Route> no_routes;

enum class DiskFault { none, full, outcome_unknown };

/// The production actors, operations and SQLite store on one thread. Time moves only when told to.
class Stage {
 public:
  /// Empty until the call has been answered.
  using Pending = std::shared_ptr<std::optional<api::Response>>;

  explicit Stage(std::vector<Route> routes = {route("first")}, Dispatch dispatch = Dispatch::all,
                 const std::vector<Consumer>& consumers = {});
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  /// Queues a call, and runs nothing yet.
  Pending begin(const std::string& operation, json::Value body, Caller caller = local_caller(),
                HangUp hang_up = nullptr);
  api::Response call(const std::string& operation, json::Value body, Caller caller = local_caller());
  /// Returns the handoff's id.
  std::string submit(json::Value handoff = review());
  json::Value view(const std::string& id);
  /// The attempts' statuses, such as "failed valid".
  std::string attempts(const std::string& id);
  bool is_sound();

  /// Every child so far, in the order started.
  std::deque<FakeChild>& children();
  /// These two queue the news, and `settle` delivers it.
  void end_child(std::size_t index, ProcessResult result);
  void answer(std::size_t index, std::string reply) { end_child(index, {.output = std::move(reply)}); }

  /// Runs until nothing is left to do at this moment.
  void settle();
  void advance(Millis time);
  /// Time passes, and nothing runs.
  void stall(Millis time);
  void set_wall_clock_by(Millis shift);

  /// Kills the newest actor that has this role.
  void kill_actor(std::string_view role);
  /// From now on it gets none of its mail.
  void freeze_actor(std::string_view role);
  /// `downtime` passes before the restart.
  void crash_and_restart(Millis downtime = 0ms);
  /// `meanwhile` runs once the stop has been asked for.
  void stop_and_restart(Millis patience = 0ms, const std::function<void()>& meanwhile = [] {});

  /// How many handoffs the manager reads at a time, from its next start.
  void set_queue_page(std::int64_t size);
  /// The store's thread does so many more jobs, and is then held.
  void hold_store_after(std::size_t jobs);

  void set_disk(DiskFault fault);
  /// While held, the store's thread does nothing, as during a long sync.
  void hold_store(bool held);
  /// The size of each batch that has been committed.
  [[nodiscard]] const std::vector<std::size_t>& batches() const;
  /// How often the store has been asked for a list of handoffs.
  [[nodiscard]] std::size_t lists() const;

 private:
  struct World;
  std::unique_ptr<World> world_;
};

}  // namespace bailiff::test
