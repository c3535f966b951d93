#include "rules/lease.hpp"

#include <list>

#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"
#include "messages/views.hpp"
#include "rules/consumption.hpp"
#include "rules/outcome.hpp"

namespace bailiff {
namespace {

constexpr Millis pause_for_store = 1s;

/// Texts that cannot be read are as good as altered: the attempt then fails, and says so.
std::shared_ptr<const Texts> read_texts(Store& store, HandoffKey key) {
  try {
    return std::make_shared<const Texts>(store.texts(key, Parts::all));
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::damaged) throw;
    return std::make_shared<const Texts>();
  }
}

/// It serves one request at a time, so that each sees what the last one committed. Its mailbox thus settles
/// the race between an answer, a heartbeat, a cancel and the expiry: whichever arrived first wins.
class LeaseActor final : public Actor<LeaseHandle> {
 public:
  using Charge = std::variant<rules::Turn, Orphan>;

  LeaseActor(caf::actor_config& config, const Staff& staff, ManagerHandle manager, const Charge& charge)
      : Actor(config, "lease"),
        environment_(*staff.environment),
        staff_(staff),
        manager_(std::move(manager)),
        store_(this, staff.persistence),
        key_(std::visit([](const auto& some) { return some.key; }, charge)) {
    std::visit([this](const auto& some) { inbox_.emplace_back(some); }, charge);
  }

  void on_exit() override {
    kill(worker_);
    store_.close();
    inbox_.clear();
    dossier_ = {};
    staff_ = {};
    manager_ = nullptr;
    worker_ = nullptr;
  }

 private:
  using Request =
      std::variant<rules::Turn, Orphan, Alarm, Heartbeat, Report, WorkerDied, CancelAttempt, Release, Retire>;

  Behavior make_behavior() override {
    serve_next();
    return {
        [this](Alarm& alarm) { receive(alarm); },
        [this](Heartbeat& heartbeat) { receive(std::move(heartbeat)); },
        [this](Report& report) { receive(std::move(report)); },
        [this](WorkerDied& died) { receive(died); },
        [this](CancelAttempt& cancel) { receive(std::move(cancel)); },
        [this](Release& release) { receive(release); },
        [this](Retire& retire) { receive(retire); },
        [this](Resume&) { resume(); },
    };
  }

  void receive(Request request) {
    inbox_.push_back(std::move(request));
    serve_next();
  }

  // A request stays at the front of the inbox until it is done, so it is served again after a reload or a
  // pause.
  void serve_next() {
    while (!busy_ && !inbox_.empty()) {
      if (stale_) return load();
      std::visit([this](auto& request) { serve(request); }, inbox_.front());
      if (!busy_) inbox_.pop_front();
    }
    if (busy_ || !retired_ || worker_) return;
    tell(staff_.expiry, SetAlarm{handle()});
    quit();
  }

  void resume() {
    busy_ = false;
    serve_next();
  }

  void finish_request() {
    inbox_.pop_front();
    resume();
  }

  void load() {
    busy_ = true;
    store_.read(
        [key = key_, texts = dossier_.texts](Store& store) {
          return Dossier{store.handoff(key), texts ? texts : read_texts(store, key)};
        },
        [this](Expected<Dossier> loaded) {
          if (!loaded) return wait_for_store();
          dossier_ = std::move(*loaded);
          stale_ = false;
          resume();
        });
  }

  /// An answer in hand is held, and no lease expires, until the store is back.
  void wait_for_store() {
    announce_recovery();
    // A claim is not held: by then nobody may want it.
    if (auto* turn = std::get_if<rules::Turn>(&inbox_.front())) turn->revision = 0;
    tell_later(handle(), pause_for_store, Resume{});
  }

  void commit(Change change, std::function<void()> then = {}) {
    busy_ = true;
    Handoff after = change.after;
    store_.commit({std::move(change)},
                  [this, after = std::move(after), then = std::move(then)](CommitStatus status) mutable {
                    if (status == CommitStatus::unavailable) return wait_for_store();
                    if (status == CommitStatus::refused) {
                      stale_ = true;
                      return resume();
                    }
                    dossier_.handoff = std::move(after);
                    log_progress();
                    if (then) then();
                    if (!is_active()) tell(worker_, StopWork{});
                    finish_request();
                  });
  }

  void serve(const rules::Turn& turn) {
    const Handoff& handoff = dossier_.handoff;
    if (handoff.revision != turn.revision) return vacate();
    const Route& route = environment_.routes.at(turn.route);
    route_ = turn.route;
    commit(
        rules::claim(handoff, rules::attempt_over(route, handoff, environment_.store.identity()), occasion()),
        [this] { start_work(); });
  }

  void start_work() {
    const Handoff& handoff = dossier_.handoff;
    const Attempt& attempt = handoff.attempts.back();
    number_ = attempt.number;
    if (!rules::question_is_intact(dossier_)) {
      inbox_.emplace_back(Orphan{key_, number_, rules::Loss::question_damaged});
      return;
    }
    token_ = rules::lease_token(environment_.store.identity(), attempt.id);
    set_term(rules::begin_term(attempt.lease, handoff.policy.attempt_timeout, now().steady));
    worker_ = spawn_worker(system(), staff_, handle(),
                           {rules::packet_for(dossier_, attempt), token_, attempt.lease, route_});
    tell(staff_.reclaim, WatchWorker{worker_, handle()});
  }

  void serve(const Orphan& orphan) {
    number_ = orphan.attempt_number;
    if (!is_active()) return vacate();
    commit(rules::end_attempt(dossier_.handoff, rules::ending_for(orphan.loss), occasion()),
           [this] { announce_recovery(); });
  }

  void serve(const Alarm& alarm) {
    if (!is_active()) return;
    if (alarm.stall > 0ms) term_ = rules::after_stall(term_, alarm.stall, now().steady);
    if (auto ending = rules::lapse(term_, now().steady)) return end(std::move(*ending));
    set_term(term_);
  }

  void serve(const Heartbeat& heartbeat) {
    if (!is_active() || !same_secret(heartbeat.lease_token, token_)) return;
    const Now time = now();
    const rules::Term term = rules::renewed(term_, time.steady);
    const WallTime expires_at = time.wall + (term.expires_at - time.steady);
    if (rules::renewal_needs_storing(term)) {
      return commit(rules::extend(dossier_.handoff, expires_at, occasion()),
                    [this, term] { set_term(term); });
    }
    set_term(term);
    dossier_.handoff.attempt(number_).expires_at = expires_at;
    tell(manager_, Renewed{key_, expires_at});
  }

  void serve(const Report& report) {
    if (!same_secret(report.lease_token, token_)) return;
    worker_ = nullptr;
    if (const auto* failure = std::get_if<Failure>(&report.outcome);
        failure != nullptr && failure->blame == Blame::route) {
      tell(manager_, PauseRoute{route_, failure->detail});
    }
    if (auto change = rules::conclude(dossier_, number_, report.outcome, occasion()))
      commit(std::move(*change));
  }

  void serve(const WorkerDied& /*died*/) {
    worker_ = nullptr;
    if (is_active()) end(rules::ending_for(rules::Loss::worker_died));
  }

  void serve(const CancelAttempt& cancel) {
    if (!is_active()) return tell(manager_, cancel.call);
    Change change = rules::cancel(dossier_.handoff, {now().wall, cancel.call.caller.name})->value();
    Reply reply{200, view_of(change.after, cancel.related, std::nullopt), dossier_.texts};
    busy_ = true;
    store_.carry_out(cancel.call, {std::move(reply), std::move(change)}, key_,
                     [this, call = cancel.call](CommitStatus status) {
                       if (status == CommitStatus::refused) tell(manager_, call);
                       if (status == CommitStatus::committed) tell(worker_, StopWork{});
                       if (status != CommitStatus::unavailable) stale_ = true;
                       finish_request();
                     });
  }

  void serve(const Release& /*release*/) {
    if (is_active()) end(rules::ending_for(rules::Loss::shutdown));
  }

  void serve(const Retire& /*retire*/) { retired_ = true; }

  void end(rules::Ending ending) {
    commit(rules::end_attempt(dossier_.handoff, std::move(ending), occasion()));
  }

  void set_term(const rules::Term& term) {
    term_ = term;
    tell(staff_.expiry, SetAlarm{handle(), term.expires_at});
  }

  void vacate() {
    vacated_ = true;
    announce_recovery();
    tell(manager_, Vacated{key_, id()});
  }

  void announce_recovery() {
    if (std::holds_alternative<Orphan>(inbox_.front())) tell(manager_, Recovered{key_});
  }

  void log_progress() {
    const Handoff& handoff = dossier_.handoff;
    const Attempt& attempt = number_ == 0 ? handoff.attempts.back() : handoff.attempt(number_);
    log::info("handoff {}: attempt {} on route {} is {}{}{}", handoff.id, attempt.number,
              attempt.provenance.route.value_or("none"), name_of(attempt.status),
              attempt.code.empty() ? "" : ": ", attempt.code);
  }

  bool is_active() const {
    return number_ != 0 && !vacated_ && dossier_.handoff.attempt(number_).status == AttemptStatus::active;
  }
  Now now() const { return environment_.clock.now(); }
  rules::Occasion occasion() const { return {.at = now().wall, .jitter = environment_.random.next()}; }

  const Environment& environment_;
  Staff staff_;
  ManagerHandle manager_;
  StoreClient store_;
  HandoffKey key_;
  std::list<Request> inbox_;

  Dossier dossier_;
  /// 0 until it has an attempt.
  std::int64_t number_ = 0;
  std::size_t route_ = 0;
  std::string token_;
  rules::Term term_;
  /// Until it has reported.
  WorkerHandle worker_;

  /// The store holds something newer than `dossier_`.
  bool stale_ = true;
  bool busy_ = false;
  bool vacated_ = false;
  bool retired_ = false;
};

}  // namespace

LeaseHandle spawn_lease(caf::actor_system& system, const Staff& staff, const ManagerHandle& manager,
                        std::variant<rules::Turn, Orphan> charge) {
  return system.spawn<LeaseActor>(staff, manager, charge);
}

}  // namespace bailiff
