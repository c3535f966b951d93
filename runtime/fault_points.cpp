#include "runtime/fault_points.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <set>

#include "platform/ensure.hpp"

namespace bailiff {
namespace {

struct CommitKind {
  std::string name;
  std::string what;
  /// The journal's words for it.
  std::vector<std::string_view> actions;
};

const std::vector<CommitKind>& commit_kinds() {
  static const std::vector<CommitKind> all{
      {"submit",
       "a handoff, or a repeat that changes it",
       {"submitted", "rerouted", "asked_again", "appealed", "item_asked", "item_gone"}},
      {"claim", "a new attempt", {"claimed"}},
      {"renewal", "a long lease's heartbeat, or a restart's grace", {"extended", "given_grace"}},
      {"hand_over", "that a service or a person will answer later", {"handed_over"}},
      {"batch", "a step of a batch", {"batch_opened", "batch_sending", "batch_sent", "batch_closed"}},
      {"result", "a valid answer", {"validated"}},
      {"attempt_end", "an attempt's end without a result", {"attempt_ended", "undecided"}},
      {"late_answer",
       "the note of a late answer, or of a person's invalid one",
       {"answered_late", "answer_refused"}},
      {"cancel", "a cancel", {"cancelled"}},
      {"retry", "a retry", {"retried", "reopened"}},
      {"receipt", "a receipt", {"consumed"}},
      {"ack", "an effect's confirmation", {"acknowledged"}},
      {"effect",
       "an effect's failure, doubt or new start",
       {"effect_started", "effect_deferred", "effect_in_doubt"}},
      {"settle", "the settling of an effect in doubt", {"settled"}},
      {"event", "an event from outside", {"event_posted"}},
      {"session", "a checkpoint", {"checkpointed"}},
      {"budget", "a session's cap", {"budget_set"}},
      {"prune", "the erasing of a handoff's texts or an event's payload", {"pruned"}},
      {"token", "a token, or its revocation", {"token_created", "token_revoked"}}};
  return all;
}

void add_kinds(std::set<std::string>& kinds, const Transaction& transaction) {
  const auto add = [&](const auto& step) {
    if (!step) return;
    const auto kind = std::ranges::find_if(commit_kinds(), [&](const CommitKind& known) {
      return std::ranges::count(known.actions, step->entry.action) > 0;
    });
    ensure(kind != commit_kinds().end(), "every kind of commit has its fault points");
    kinds.insert(kind->name);
  };
  add(transaction.change);
  for (const Step<Item>& item : transaction.items) add(&item);
  for (const Step<Batch>& batch : transaction.batches) add(&batch);
  add(transaction.event);
  add(transaction.session);
  add(transaction.token);
  add(transaction.budget);
}

}  // namespace

const std::vector<FaultPoint>& fault_points() {
  static const std::vector<FaultPoint> all = [] {
    std::vector<FaultPoint> points;
    for (const CommitKind& kind : commit_kinds()) {
      points.push_back({kind.name + ".before_commit", "Before committing " + kind.what});
      points.push_back({kind.name + ".after_commit", "After committing " + kind.what});
    }
    points.insert(points.end(), {{"filing.before_commit", "Before the records are brought up to the journal"},
                                 {"filing.after_commit", "After the records were brought up to the journal"},
                                 {"route.before_call", "Before a route is called"},
                                 {"route.after_call", "After a route's call has ended"},
                                 {"consumer.before_call", "Before a configured consumer is called"},
                                 {"consumer.after_call", "After a configured consumer's call has ended"}});
    return points;
  }();
  return all;
}

std::vector<CommitStatus> StoreWithFaults::commit(std::span<Transaction> batch) {
  std::set<std::string> kinds;
  const auto fails = [&](const char* side) {
    return std::ranges::count_if(kinds, [&](const auto& kind) { return injector_.fails_at(kind + side); }) >
           0;
  };
  for (const Transaction& transaction : batch) add_kinds(kinds, transaction);
  std::vector<CommitStatus> statuses(batch.size(), CommitStatus::unavailable);
  if (fails(".before_commit")) return statuses;

  statuses = Store::commit(batch);
  kinds.clear();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (statuses[i] == CommitStatus::committed) add_kinds(kinds, batch[i]);
  }
  if (fails(".after_commit"))
    throw StoreError(StoreFault::unavailable, "a fault was injected after a commit");
  return statuses;
}

bool StoreWithFaults::file() {
  if (!has_unfiled()) return true;
  if (injector_.fails_at("filing.before_commit") || !Store::file()) return false;
  if (injector_.fails_at("filing.after_commit"))
    throw StoreError(StoreFault::unavailable, "a fault was injected after a filing");
  return true;
}

CallsWithFaults::CallsWithFaults(FaultInjector& injector, Executor& executor, const std::string& party,
                                 Processes& processes, Http& http)
    : injector_(injector),
      executor_(executor),
      before_(party + ".before_call"),
      after_(party + ".after_call"),
      processes_(processes),
      http_(http) {}

template <class Ended>
void CallsWithFaults::pass(std::function<void(std::function<void(Ended)>)> call, Ended never_began,
                           Ended lost, std::function<void(Ended)> done) {
  auto conclude = [this, lost = std::move(lost), done](Ended ended) {
    executor_.post(
        [this, lost, done, ended = std::move(ended)] { done(injector_.fails_at(after_) ? lost : ended); });
  };
  executor_.post(
      [this, call = std::move(call), never_began = std::move(never_began), done = std::move(done),
       conclude = std::move(conclude)] { injector_.fails_at(before_) ? done(never_began) : call(conclude); });
}

void CallsWithFaults::run(ProcessSpec spec, std::stop_token stop, Processes::Done done) {
  pass<ProcessResult>([this, spec = std::move(spec), stop = std::move(stop)](
                          Processes::Done ended) { processes_.run(spec, stop, std::move(ended)); },
                      {.end = ProcessEnd::not_started, .status = EIO},
                      {.end = ProcessEnd::signalled, .status = SIGKILL}, std::move(done));
}

void CallsWithFaults::send(HttpRequest request, std::stop_token stop, Http::Done done) {
  const std::string why = "A fault was injected";
  pass<HttpResult>(
      [this, request = std::move(request), stop = std::move(stop)](Http::Done ended) {
        http_.send(request, stop, std::move(ended));
      },
      {.end = HttpEnd::unreachable, .error = why}, {.end = HttpEnd::broken, .error = why}, std::move(done));
}

}  // namespace bailiff
