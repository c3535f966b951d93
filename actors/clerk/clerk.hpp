#pragma once

#include <deque>

#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "adapters/batches/batch_desk.hpp"
#include "messages/actors/actor.hpp"
#include "rules/attempts/batches.hpp"

namespace bailiff {

/// Private to this folder. It is the only writer of batches. It ends no attempt itself: it brings each
/// outcome to the attempt's lease actor, as an outside worker would.
///
/// It commits each stage of a batch before it acts on that. Only the clerk that packed a batch has its
/// requests, and it drops them as it orders, so one that finds a batch at `sending` can only look for it.
/// The provider's copy is deleted once all its answers are stored.
class ClerkActor final : public Actor<ClerkHandle> {
 public:
  ClerkActor(caf::actor_config& config, const Staff& staff);
  void on_exit() override;

 private:
  /// What one route has that is in no batch yet.
  struct Tray {
    std::deque<BatchEntry> waiting;
    /// Those that an earlier process left unsent.
    std::vector<BatchEntry> strays;
    Instant first_at;
    Instant last_at;
    bool is_packing = false;
    /// See Batch. With a limit, the route has one batch out at a time.
    std::int64_t room = 0;
    /// What the manager has yet to hear, and the trouble that it last heard of.
    BatchesAtRest news;
  };

  struct Parcel {
    std::vector<BatchEntry> entries;
    std::vector<std::string> lines;
    std::size_t bytes = 0;
  };

  /// The replies of the lease actors, which come on any thread.
  struct Receipts {
    std::atomic<std::size_t> awaited = 0;
    std::atomic<bool> must_repeat = false;
  };

  enum class Request { prepare, order, search, collect, cancel, clear };

  /// An open batch. One at revision 0 is only a list of strays.
  struct Job {
    Batch batch;
    std::size_t route = 0;
    /// Only the clerk that packed it has these, and only until it orders. So it is ordered once.
    BatchLines lines;
    /// Nothing more is done until this is stored.
    std::optional<Step<Batch>> unstored;
    /// Its attempts' outcomes, until those are stored.
    std::shared_ptr<BatchNews> ending;
    std::shared_ptr<Receipts> receipts;
    /// Why its order had no reply, if this clerk knows.
    std::optional<Failure> doubt;
    std::set<std::string> strangers;
    std::string trouble;

    Request asked = Request::prepare;
    Instant asked_at;
    /// When it was ordered, or first looked for in vain.
    std::optional<Instant> since;
    Instant due;
    Millis pause{};

    bool is_busy = false;
    /// Only the provider, or a person, can move it on.
    bool is_at_rest = false;
    /// Its route now leads elsewhere.
    bool is_stranded = false;
    bool has_running_attempts = true;
    bool was_cancelled = false;
    /// All that is left is to have it deleted.
    bool is_answered = false;
    /// The provider has taken nothing of it.
    bool left_no_trace = false;
  };

  // clerk.cpp: what to do next.
  Behavior make_behavior() override;
  void load();
  void take_up(Batch batch, bool has_running_attempts);
  void advance();
  bool may_step(const Job& job) const;
  void report_if_at_rest(std::size_t route);
  void drop(const Job& job);

  // packing.cpp: from attempts to a batch.
  void enlist(Enlist given);
  /// When it should next be packed, unless it must wait for something else than time.
  std::optional<Instant> packing_time(std::size_t route) const;
  bool has_batch_out(std::size_t route, const Job* but = nullptr) const;
  void pack(std::size_t route, const std::shared_ptr<Parcel>& parcel);
  void add(std::size_t route, Parcel& parcel, const BatchEntry& entry, const std::optional<Dossier>& dossier);
  Job& add_job(std::size_t route, Batch batch);

  // steps.cpp: the life of one batch.
  void step(Job& job);
  void store(Job& job);
  void look_at_attempts(Job& job);
  void ask(Job& job, Request request);
  void take(Job& job, BatchNews news);
  void take_order(Job& job, BatchNews news);
  void take_search(Job& job, BatchNews news);
  void take_progress(Job& job, BatchNews news);
  void move_on(Job& job, BatchStage stage);
  void turn_back(Job& job, BatchNews news, Failure why);
  void deliver(Job& job);
  void confirm(Job& job);
  void rest(Job& job, const std::optional<Failure>& trouble = {});
  void free_after(Job& job, Millis pause);

  static bool has_running_attempts(Store& store, const std::vector<BatchEntry>& entries);
  const BatchDesk& desk_of(std::size_t route) const { return *environment_.adapters.at(route)->batch_desk(); }
  Now now() const { return environment_.clock.now(); }

  const Environment& environment_;
  ExpiryHandle expiry_;
  ManagerHandle manager_;
  std::shared_ptr<Tenure> tenure_;
  StoreClient store_;
  std::stop_source stop_;

  /// By route.
  std::vector<Tray> trays_;
  std::map<std::string, Job> jobs_;
  /// All that are in a tray, a parcel or a job.
  std::set<BatchEntry> known_;
  std::vector<Enlist> early_;
  /// Nothing is done past a damaged batch, whose questions would be bought again.
  std::string damage_;
  bool is_loaded_ = false;
  /// A command collects only once it waits for something, so that it can say what that cost.
  bool is_needed_ = false;
  std::optional<Instant> alarm_;
  std::optional<Instant> stop_at_;
};

}  // namespace bailiff
