#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>

#include "actors/environment.hpp"
#include "messages/wire.hpp"

namespace bailiff::cluster {
class Membership;
struct NodeSetup;
struct Candidacy;
}  // namespace bailiff::cluster

namespace bailiff::sim {

inline constexpr std::array<std::string_view, 15> actor_roles{
    "root",        "manager", "lease",   "worker", "consumer", "courier", "clerk", "feed",
    "persistence", "expiry",  "reclaim", "nodes",  "steward",  "deputy",  "node"};

/// Holds its jobs until it is told to run one.
struct ManualExecutor final : Executor {
  void post(std::function<void()> job) override { jobs.push_back(std::move(job)); }

  void run_one() {
    const auto job = std::move(jobs.front());
    jobs.pop_front();
    job();
  }

  /// Dropping one job may post another.
  void drop_all() {
    while (!jobs.empty()) std::exchange(jobs, {}).clear();
  }

  std::deque<std::function<void()>> jobs;
};

/// The production actors on one thread, a message at a time, with timers that fire only when told the time.
/// This is the only file that knows how CAF is made to do that.
class SteppedActors final : public ControlPlane {
 public:
  using Id = std::uint64_t;

  explicit SteppedActors(Instant now);
  SteppedActors(const SteppedActors&) = delete;
  SteppedActors& operator=(const SteppedActors&) = delete;
  /// `halt` comes first. Between the two, drop whatever holds a callback into an actor.
  ~SteppedActors() override;

  /// Those of a server, or else those of a node.
  void start(const Environment& environment);
  void start(const cluster::NodeSetup& setup);
  /// For a server that has started.
  cluster::Membership& join(cluster::Candidacy candidacy, Dialler& dialler);

  void send(Call call) override;
  [[nodiscard]] const StoreIdentity& identity() const override;

  /// How many actors have mail.
  [[nodiscard]] std::size_t runnable() const;
  [[nodiscard]] Id id_at(std::size_t place) const;
  /// Lets one of those take one message. If an exception ends it, returns its role.
  std::optional<std::string> run(std::size_t place);

  [[nodiscard]] std::optional<Instant> next_timer() const;
  void set_time(Instant now);

  /// Those that have run and not ended, oldest first. An empty role is any.
  [[nodiscard]] std::vector<std::pair<Id, std::string>> living(std::string_view role) const;
  void kill(Id id);

  /// Asks for a stop in good order.
  void stop(Millis patience);
  [[nodiscard]] bool root_has_ended() const;
  [[nodiscard]] bool all_have_ended() const;

  /// Kills every actor. Each first takes its earlier mail, so cut off the disk and the network before this.
  void halt();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::sim
