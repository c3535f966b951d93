#include "persistence/persistence_actor.hpp"

#include <deque>

#include "messages/actors/actor.hpp"

namespace bailiff {
namespace {

/// A commit waits for the round before it.
constexpr std::ptrdiff_t most_reads_in_a_round = 256;
/// After this many jobs in a row that each served one request, the next is taken to have no company either.
constexpr int quiet_spell = 16;

void note(News& news, Transaction& transaction) {
  const auto note_entry = [&](const auto& step) {
    if (step) news.journal_sequence = std::max(news.journal_sequence, step->entry.sequence);
  };
  note_entry(transaction.event);
  note_entry(transaction.session);
  note_entry(transaction.token);
  note_entry(transaction.budget);
  for (const Step<Item>& item : transaction.items) note_entry(&item);
  for (const Step<Batch>& batch : transaction.batches) note_entry(&batch);
  for (const Change* change : transaction.changes()) {
    note_entry(change);
    if (change->entry.action == "validated" && change->after.semantic)
      news.event_types.emplace(result_event_type);
    news.owed.insert(change->after.owed.begin(), change->after.owed.end());
  }
  if (const auto& event = transaction.event) {
    if (event->after.revision == 1) news.event_types.insert(event->after.type);
    news.owed.insert(event->after.owed.begin(), event->after.owed.end());
  }
}

template <class Work>
std::optional<Problem> problem_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const StoreError& error) {
    return error.problem();
  } catch (const std::exception& error) {
    return StoreError(StoreFault::unavailable, error.what()).problem();
  }
}

class PersistenceActor final : public Actor<PersistenceHandle> {
 public:
  PersistenceActor(caf::actor_config& config, Store* store, Executor* executor, Metrics* metrics,
                   std::shared_ptr<Tenure> tenure, bool reopen)
      : Actor(config, "persistence"),
        store_(*store),
        executor_(*executor),
        metrics_(*metrics),
        tenure_(std::move(tenure)),
        reopen_(reopen) {}

  void on_exit() override {
    // Callers must not wait for ever, and only the store can tell them what became of their commits.
    for (Job& job : running_) job.finish(nullptr);
    for (auto& promise : next_.promises) promise.deliver(lost());
    for (const Reading& reading : next_reads_) reading.finish(nullptr);
    running_.clear();
    next_reads_.clear();
    next_ = {};
    manager_ = nullptr;
    listeners_.clear();
  }

 private:
  struct Batch {
    std::vector<std::shared_ptr<Transaction>> transactions;
    std::vector<caf::typed_response_promise<CommitDone>> promises;
  };

  /// `finish` gets null if the actor dies first.
  struct Job {
    std::function<void(const StoreJobDone*)> finish;
  };

  struct Reading {
    std::function<void(Store&)> job;
    std::function<void(const ReadDone*)> finish;
  };

  /// The part of a read that goes to the store's thread.
  struct ReadJob {
    std::function<void(Store&)> read;
    ReadDone outcome;
  };

  static caf::error lost() { return caf::make_error(caf::sec::request_receiver_down); }

  Behavior make_behavior() override {
    if (reopen_) reopen();
    return {
        [this](Commit& commit) {
          next_.transactions.push_back(std::move(commit.transaction));
          auto promise = next_.promises.emplace_back(make_response_promise<CommitDone>());
          gather();
          return promise;
        },
        [this](Read& request) {
          auto promise = make_response_promise<ReadDone>();
          read(std::move(request.job), [promise](const ReadDone* ended) mutable {
            ended != nullptr ? promise.deliver(*ended) : promise.deliver(lost());
          });
          return promise;
        },
        [this](Inspect& call) {
          read(std::move(call.read), [respond = call.respond](const ReadDone* ended) {
            if (ended != nullptr)
              respond(ended->problem ? Expected<std::monostate>(*ended->problem) : std::monostate());
          });
        },
        [this](const Subscribe& subscribe) { manager_ = subscribe.manager; },
        [this](const Listen& listen) { listeners_.push_back(listen.listener); },
        [this](const Gathered&) {
          is_gathering_ = false;
          read_next();
          commit_next();
        },
        [this](const StoreJobDone& ended) {
          const Job job = std::move(running_.front());
          running_.pop_front();
          job.finish(&ended);
        },
    };
  }

  /// Every result comes back through this actor in order, so no read overtakes the news of an earlier commit.
  void run(std::size_t requests, std::function<std::vector<CommitStatus>(Store&)> work,
           std::function<void(const StoreJobDone*)> finish) {
    lone_jobs_ = requests == 1 && running_.empty() ? std::min(lone_jobs_ + 1, quiet_spell) : 0;
    running_.push_back({std::move(finish)});
    auto job = [self = handle(), &store = store_, work = std::move(work)] {
      StoreJobDone ended;
      ended.problem = problem_of([&] { ended.statuses = work(store); });
      tell(self, std::move(ended));
    };
    lone_jobs_ == quiet_spell ? executor_.post_alone(std::move(job)) : executor_.post(std::move(job));
  }

  void read(std::function<void(Store&)> job, std::function<void(const ReadDone*)> finish) {
    next_reads_.push_back({std::move(job), std::move(finish)});
    gather();
  }

  /// So that the requests which are in the mailbox already share the round of the first.
  void gather() {
    if (!std::exchange(is_gathering_, true)) tell(handle(), Gathered{});
  }

  /// As with commits, those that arrive during one round share the next.
  void read_next() {
    if (reading_ || next_reads_.empty()) return;
    reading_ = true;
    const auto end = next_reads_.begin() + std::min(std::ssize(next_reads_), most_reads_in_a_round);
    const auto jobs = std::make_shared<std::vector<ReadJob>>();
    std::vector<std::function<void(const ReadDone*)>> finishes;
    for (auto reading = next_reads_.begin(); reading != end; ++reading) {
      jobs->push_back({std::move(reading->job)});
      finishes.push_back(std::move(reading->finish));
    }
    next_reads_.erase(next_reads_.begin(), end);
    run(
        jobs->size(),
        [jobs](Store& store) {
          store.read_together([&] {
            for (ReadJob& job : *jobs) job.outcome.problem = problem_of([&] { job.read(store); });
          });
          return std::vector<CommitStatus>();
        },
        [this, jobs, finishes = std::move(finishes)](const StoreJobDone* ended) {
          for (std::size_t i = 0; i < finishes.size(); ++i) {
            if (ended != nullptr && ended->problem) (*jobs)[i].outcome.problem = ended->problem;
            finishes[i](ended != nullptr ? &(*jobs)[i].outcome : nullptr);
          }
          reading_ = false;
          if (ended == nullptr) return;
          if (ended->problem && tenure_) return die(*ended->problem);
          read_next();
        });
  }

  void reopen() {
    run(
        0,
        [tenure = tenure_](Store& store) {
          store.reopen(tenure ? std::optional(tenure->epoch()) : std::nullopt);
          return std::vector<CommitStatus>();
        },
        [this](const StoreJobDone* ended) {
          if (ended != nullptr && ended->problem) die(*ended->problem);
        });
  }

  void commit_next() {
    if (committing_ || next_.transactions.empty()) return;
    committing_ = true;
    const auto transactions = std::make_shared<std::vector<Transaction>>();
    transactions->reserve(next_.transactions.size());
    for (const auto& one : std::exchange(next_.transactions, {})) transactions->push_back(std::move(*one));
    run(
        transactions->size(),
        [transactions, &metrics = metrics_, tenure = tenure_](Store& store) {
          if (!may_act(tenure)) throw StoreError(StoreFault::unavailable, "this server is no longer active");
          const Metrics::CommitTimer timer(metrics);
          return store.commit(*transactions);
        },
        [this, transactions,
         promises = std::exchange(next_.promises, {})](const StoreJobDone* ended) mutable {
          if (ended == nullptr || ended->problem) {
            for (auto& promise : promises) promise.deliver(lost());
            if (ended != nullptr) die(*ended->problem);
            return;
          }
          committing_ = false;
          commit_next();
          announce(*transactions, ended->statuses);
          for (std::size_t i = 0; i < promises.size(); ++i)
            promises[i].deliver(CommitDone{ended->statuses[i]});
        });
  }

  void announce(std::vector<Transaction>& transactions, const std::vector<CommitStatus>& statuses) {
    Committed committed;
    committed.handoffs.reserve(transactions.size());
    News news;
    for (std::size_t i = 0; i < transactions.size(); ++i) {
      if (statuses[i] != CommitStatus::committed) continue;
      note(news, transactions[i]);
      for (Change* change : transactions[i].changes()) committed.handoffs.push_back(std::move(change->after));
      std::ranges::move(transactions[i].accounts, std::back_inserter(committed.accounts));
    }
    if (!committed.handoffs.empty() || !committed.accounts.empty()) tell(manager_, std::move(committed));
    if (news.journal_sequence == 0) return;
    for (const Listener& listener : listeners_) tell(listener, news);
  }

  Store& store_;
  Executor& executor_;
  Metrics& metrics_;
  std::shared_ptr<Tenure> tenure_;
  bool reopen_;
  ManagerHandle manager_;
  std::vector<Listener> listeners_;
  std::deque<Job> running_;
  Batch next_;
  bool committing_ = false;
  std::deque<Reading> next_reads_;
  bool reading_ = false;
  bool is_gathering_ = false;
  int lone_jobs_ = 0;
};

}  // namespace

PersistenceHandle spawn_persistence(caf::actor_system& system, Store& store, Executor& executor,
                                    Metrics& metrics, std::shared_ptr<Tenure> tenure, bool reopen) {
  return system.spawn<PersistenceActor>(&store, &executor, &metrics, std::move(tenure), reopen);
}

}  // namespace bailiff
