#include "rules/attempts/lease.hpp"

#include <algorithm>
#include <list>

#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"
#include "messages/views.hpp"
#include "rules/answers/reading.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/panels/panel.hpp"
#include "rules/panels/seating.hpp"
#include "rules/routing/roster.hpp"
#include "rules/routing/routing.hpp"

namespace bailiff {
namespace {

/// How long a worker that has been told to stop has to say what it had.
constexpr Millis time_to_report = 5s;
/// The same when the process is stopping, which leaves time to commit before the root gives up on us.
constexpr Millis time_to_report_at_shutdown = 3s;
constexpr std::size_t largest_kept_texts_bytes = 32768;

std::size_t size_of(const Texts& texts) {
  return texts.question.size() + texts.enclosures.size() + texts.withheld.size() + texts.output.size();
}

/// Texts that cannot be read are as good as altered: the attempt then fails, and says so.
std::shared_ptr<const Texts> read_texts(Store& store, HandoffKey key) {
  try {
    return store.texts(key, Parts::all);
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::damaged) throw;
    return std::make_shared<const Texts>();
  }
}

/// It serves one request at a time, so that each sees what the last one committed. Its mailbox thus settles
/// the race between an answer, a heartbeat, a cancel and the expiry: whichever arrived first wins.
class LeaseActor final : public Actor<LeaseHandle> {
 public:
  LeaseActor(caf::actor_config& config, const Staff& staff, ManagerHandle manager, Charge charge,
             bool stays_awake)
      : Actor(config, "lease"),
        environment_(*staff.environment),
        staff_(staff),
        manager_(std::move(manager)),
        store_(this, staff.persistence),
        key_(std::visit([](const auto& some) { return some.key; }, charge)),
        stays_awake_(stays_awake) {
    // What the actors before us had no time to store comes first, or its question would be asked again.
    if (!std::holds_alternative<AttemptCall>(charge)) {
      for (auto& held : environment_.in_hand->of(key_)) inbox_.emplace_back(std::move(held));
    }
    std::visit([this](auto& some) { inbox_.emplace_back(std::move(some)); }, charge);
  }

  void on_exit() override {
    kill(worker_);
    store_.close();
    inbox_.clear();
    dossier_ = nullptr;
    staff_ = {};
    manager_ = nullptr;
    worker_ = nullptr;
  }

 private:
  using Request = std::variant<rules::Turn, Pull, Orphan, AttemptCall, Reissue, Alarm, Heartbeat, Report,
                               WorkerDied, NodeLost, CancelAttempt, Release, Retire, OutcomesInHand::Held>;

  /// All that a dozing lease remembers of its handoff. Its attempt is active.
  struct Doze {
    /// The caller whose heartbeats need no look at the store.
    std::optional<std::string> renewer;
    WallTime expires_at;
  };

  Behavior make_behavior() override {
    serve_next();
    return {
        [this](Alarm& alarm) { receive(alarm); },
        [this](Heartbeat& heartbeat) { receive(std::move(heartbeat)); },
        [this](Report& report) { receive(std::move(report)); },
        [this](WorkerDied& died) { receive(died); },
        [this](NodeLost& lost) { receive(lost); },
        [this](CancelAttempt& cancel) { receive(std::move(cancel)); },
        [this](AttemptCall& call) {
          store_is_down_ && !should_hold(call) ? call.respond(cannot_write()) : receive(std::move(call));
        },
        [this](Reissue& reissue) { receive(reissue); },
        [this](Release& release) { receive(release); },
        [this](Retire& retire) {
          if (retire.has_ended && dossier_ && dossier_->handoff.is_seat() && is_active()) stale_ = true;
          receive(retire);
        },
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
      if (doze_ && serve_dozing(inbox_.front())) {
        pop_request();
        continue;
      }
      if (stale_ || lacks_texts_for(inbox_.front())) return load();
      std::visit([this](auto& request) { serve(request); }, inbox_.front());
      if (busy_) return;
      pop_request();
    }
    if (busy_) return;
    if (!retired_ || worker_) return rest();
    tell(staff_.expiry, SetAlarm{handle()});
    quit();
  }

  void resume() {
    busy_ = false;
    serve_next();
  }

  void pop_request() {
    inbox_.pop_front();
    // Its worker's heartbeats were refused meanwhile.
    if (std::exchange(store_is_down_, false) && is_active() && environment_.dispatch != Dispatch::none)
      set_term(rules::during_outage(term_, now().steady));
  }

  void finish_request() {
    pop_request();
    resume();
  }

  /// Lets go of what can be read again.
  void rest() {
    if (!dossier_) return;
    if (dossier_->texts && (!stays_awake_ || size_of(*dossier_->texts) > largest_kept_texts_bytes))
      dossier_->texts = nullptr;
    if (stays_awake_ || stale_ || worker_ || !is_active()) return;
    const Attempt& attempt = own_attempt();
    const bool renews_in_memory = !attempt.is_by_hand() && !rules::renewal_needs_storing(attempt);
    doze_ = {renews_in_memory ? std::optional(attempt.owner) : std::nullopt, attempt.expires_at};
    dossier_ = nullptr;
    stale_ = true;
  }

  /// False if the request needs the handoff. Those that come to every lease, and often, do not.
  bool serve_dozing(Request& request) {
    if (auto* alarm = std::get_if<Alarm>(&request)) return !lapse_at(*alarm);
    if (std::holds_alternative<Retire>(request)) {
      retired_ = true;
      return true;
    }
    const auto* call = std::get_if<AttemptCall>(&request);
    if (call == nullptr || call->outcome || call->number != number_ || call->caller != doze_.value().renewer)
      return false;
    renew(call->respond);
    return true;
  }

  bool lacks_texts_for(const Request& request) const {
    if (dossier_ && dossier_->texts) return false;
    if (const auto* call = std::get_if<AttemptCall>(&request)) return call->outcome != nullptr;
    if (const auto* report = std::get_if<Report>(&request)) return report->outcome.has_value();
    // A seat that fails may open the tie-break, which is a copy of the question.
    if (dossier_ && dossier_->handoff.is_seat())
      return !std::holds_alternative<Heartbeat>(request) && !std::holds_alternative<Retire>(request);
    return std::holds_alternative<rules::Turn>(request) || std::holds_alternative<Pull>(request) ||
           std::holds_alternative<OutcomesInHand::Held>(request) ||
           std::holds_alternative<WorkerDied>(request) || std::holds_alternative<Reissue>(request) ||
           std::holds_alternative<CancelAttempt>(request);
  }

  void load() {
    busy_ = true;
    const bool with_texts = lacks_texts_for(inbox_.front());
    store_.read(
        [key = key_, with_state = stale_, with_texts](Store& store) {
          return std::pair(with_state ? std::optional(store.with_kin(store.handoff(key))) : std::nullopt,
                           with_texts ? read_texts(store, key) : nullptr);
        },
        [this](auto loaded) {
          if (!loaded)
            return loaded.error().code == Code::store_damaged ? turn_away(loaded.error()) : wait_for_store();
          auto& [handoff, texts] = *loaded;
          if (!dossier_) dossier_ = std::make_unique<Dossier>();
          if (handoff) move_to(std::move(*handoff));
          if (const auto doze = std::exchange(doze_, std::nullopt)) expiry() = doze->expires_at;
          if (handoff) stale_ = false;
          if (texts) take(std::move(texts));
          resume();
        });
  }

  /// A late answer to a handoff that cannot be read would be held for ever.
  void turn_away(const Problem& damage) {
    const auto* call = std::get_if<AttemptCall>(&inbox_.front());
    if (call == nullptr || number_ != 0) return wait_for_store();
    call->respond(damage);
    quit();
  }

  // An answer must not be held to a contract that has been altered since the claim.
  void take(std::shared_ptr<const Texts> texts) {
    dossier_->texts = std::move(texts);
    if (is_active() && !rules::question_is_intact(*dossier_))
      inbox_.emplace_front(Orphan{key_, number_, rules::Loss::question_damaged});
  }

  /// An answer in hand is held until the store is back, and no lease expires meanwhile. All else is refused.
  void wait_for_store() {
    announce_recovery();
    Request& request = inbox_.front();
    if (auto* turn = std::get_if<rules::Turn>(&request)) turn->revision = 0;
    if (auto* pull = std::get_if<Pull>(&request); pull != nullptr && std::exchange(pull->revision, 0) != 0)
      tell(manager_, Granted{key_, pull->claim});
    if (const auto* call = std::get_if<AttemptCall>(&request)) {
      call->respond(cannot_write());
      if (!is_answer(*call)) return finish_request();
    }
    if (std::holds_alternative<Alarm>(request) && (!stale_ || doze_)) {
      set_term(rules::during_outage(term_, now().steady));
      return finish_request();
    }
    store_is_down_ = true;
    tell_later(handle(), pause_for_store, Resume{});
  }

  static bool is_answer(const AttemptCall& call) {
    return call.outcome && std::holds_alternative<Answer>(*call.outcome);
  }

  /// One answer is enough to hold: its worker repeats it.
  bool should_hold(const AttemptCall& call) const {
    return is_answer(call) && std::ranges::none_of(inbox_, [](const Request& request) {
             return std::holds_alternative<AttemptCall>(request);
           });
  }

  Transaction with_consequences(Change change) const {
    if (!dossier_->handoff.is_seat()) return {std::move(change)};
    return rules::with_consequences(*dossier_, std::move(change), {identity(), environment_.consumers},
                                    {now().wall});
  }

  void commit(Change change, std::function<void()> then = {}) {
    busy_ = true;
    Transaction transaction = with_consequences(std::move(change));
    Handoff after = rules::as_left_by(transaction, dossier_->handoff);
    store_.commit(std::move(transaction),
                  [this, after = std::move(after), then = std::move(then)](CommitStatus status) mutable {
                    if (status == CommitStatus::unavailable) return wait_for_store();
                    if (status == CommitStatus::refused) {
                      // A claim that its session's cap refuses would be refused for ever.
                      if (auto* turn = std::get_if<rules::Turn>(&inbox_.front())) turn->revision = 0;
                      stale_ = true;
                      return resume();
                    }
                    move_to(std::move(after));
                    if (then) then();
                    finish_request();
                  });
  }

  void move_to(Handoff after) {
    const bool was_active = is_active();
    dossier_->handoff = std::move(after);
    if (!was_active || is_active()) return;
    const Attempt& ended = dossier_->handoff.attempt(number_);
    environment_.metrics.count_attempt(name_of(ended.status),
                                       ended.provenance.route.value_or(ended.provenance.transport));
    log_attempt("attempt ended");
    if (ended.cost && ended.cost->charged().tokens > ended.cost->reserved.tokens) {
      log::warn(
          "attempt {} is billed for {} tokens, more than the worst case that it reserved, so a cap may have "
          "been passed",
          ended.id, ended.cost->charged().tokens);
    }
    if (const auto& node = ended.provenance.node) tell(staff_.nodes, RecallFromNode{*node, ended.id});
    tell(worker_, StopWork{});
    report_due_ = now().steady + time_to_report;
    await_report();
  }

  void serve(const rules::Turn& turn) {
    route_ = turn.route.value();
    if (dossier_->handoff.revision != turn.revision ||
        !rules::may_seat(*turn.routes, route_, dossier_->handoff))
      return vacate();
    routes_ = turn.routes;
    begin_attempt(rules::attempt_over(route(), dossier_->handoff, identity(), environment_.listens),
                  [this] { start_call(); });
  }

  void start_call() {
    Errand errand{grant(), now().wall};
    if (!route().node.empty()) {
      return tell(
          staff_.nodes,
          AssignToNode{route().node, {route().name, std::move(errand.grant.packet), errand.grant.lease}});
    }
    if (is_attempt_caller(own_attempt().owner))
      errand.credential = rules::attempt_credential(identity(), own_attempt().id);
    auto hold = [&in_hand = *environment_.in_hand, key = key_, id = own_attempt().id,
                 number = number_](const Outcome& outcome) {
      const auto* failure = std::get_if<Failure>(&outcome);
      if (failure == nullptr || !failure->partial_reply.empty())
        in_hand.hold(key, {id, number, std::make_shared<const Outcome>(outcome)});
    };
    worker_ = spawn_worker(system(),
                           {std::move(errand), environment_.adapters.at(route_).get(), &environment_.clock,
                            staff_.expiry, handle(), staff_.tenure, std::move(hold)});
    tell(staff_.reclaim, WatchWorker{worker_, handle()});
  }

  void serve(const Pull& pull) {
    if (dossier_->handoff.revision != pull.revision ||
        rules::is_among(*pull.terms.worker, rules::seated_elsewhere(dossier_->handoff)))
      return vacate();
    begin_attempt(rules::attempt_for(pull.terms, dossier_->handoff, identity()),
                  [this, claim = pull.claim] { tell(manager_, Granted{key_, claim, grant()}); });
  }

  void begin_attempt(Attempt attempt, std::function<void()> deliver) {
    commit(rules::claim(dossier_->handoff, std::move(attempt), occasion()),
           [this, deliver = std::move(deliver)] {
             number_ = dossier_->handoff.attempts.back().number;
             log_attempt("attempt started");
             if (!rules::question_is_intact(*dossier_))
               return (void)inbox_.emplace(std::next(inbox_.begin()),
                                           Orphan{key_, number_, rules::Loss::question_damaged});
             set_term(rules::begin_term(own_attempt().lease, dossier_->handoff.policy.attempt_timeout,
                                        now().steady));
             deliver();
           });
  }

  bool is_own_token(const std::string& token) const {
    return same_secret(token, rules::lease_token(identity(), own_attempt().id));
  }

  Grant grant() const { return rules::grant_of(*dossier_, own_attempt(), identity()); }

  void serve(const Reissue& reissue) {
    if (is_active()) tell(manager_, Granted{key_, reissue.claim, grant()});
  }

  void serve(const Orphan& orphan) {
    number_ = orphan.attempt_number;
    if (!is_active()) return vacate();
    const auto recovered = [this] { announce_recovery(); };
    const bool never_reached_its_person =
        orphan.loss == rules::Loss::restart && own_attempt().is_by_hand() && !own_attempt().is_handed_over;
    if (!own_attempt().is_outside() || never_reached_its_person ||
        orphan.loss == rules::Loss::question_damaged) {
      return commit(rules::end_attempt(dossier_->handoff, rules::ending_for(orphan.loss), occasion()),
                    recovered);
    }
    if (const auto& node = own_attempt().provenance.node)
      tell(staff_.nodes, ExpectFromNode{*node, own_attempt().id});
    const Now time = now();
    // It was not away: a relay begins in the store, and its lease actor only now.
    if (own_attempt().is_by_hand() && orphan.loss != rules::Loss::restart) {
      set_term(rules::as_stored(own_attempt(), dossier_->handoff.policy.attempt_timeout, time));
      return recovered();
    }
    term_ = rules::after_restart(own_attempt(), dossier_->handoff.policy.attempt_timeout, time);
    // No worker can reach a command such as `list`, so it neither spends the grace nor lets the lease expire.
    if (environment_.dispatch == Dispatch::none) return recovered();
    set_term(term_);
    if (term_.in_grace == own_attempt().in_grace) return recovered();
    commit(rules::extend(dossier_->handoff, time.wall + (term_.expires_at - time.steady), true, occasion()),
           recovered);
  }

  void serve(Alarm& alarm) {
    if (!is_active()) return await_report();
    if (auto ending = lapse_at(alarm))
      end(own_attempt().is_by_hand() ? rules::unanswered(own_attempt()) : std::move(*ending));
  }

  /// If the term goes on, this sets the next alarm.
  std::optional<rules::Ending> lapse_at(Alarm& alarm) {
    if (alarm.stall > 0ms) term_ = rules::after_stall(term_, std::exchange(alarm.stall, 0ms), now().steady);
    auto ending = rules::lapse(term_, now().steady);
    if (!ending) set_term(term_);
    return ending;
  }

  void await_report() {
    if (!worker_ || !report_due_) return;
    if (*report_due_ > now().steady) return tell(staff_.expiry, SetAlarm{handle(), report_due_});
    if (route().kind != RouteKind::function) return kill(worker_);
    // Its thread cannot be killed, and may yet bring a reject. The job goes on meanwhile.
    report_due_.reset();
    tell(manager_, Vacated{key_, id(), false});
  }

  void serve(const Heartbeat& heartbeat) {
    if (is_active() && is_own_token(heartbeat.lease_token)) renew({});
  }

  void renew(const Responder<Reply>& respond) {
    const Now time = now();
    // Most renewals commit nothing, so the epoch would not stop them.
    if (!may_act(staff_.tenure)) return respond(interrupted());
    const rules::Term term = rules::renewed(term_, time.steady);
    const WallTime expires_at = time.wall + (term.expires_at - time.steady);
    const auto granted = [this, term, expires_at, respond] {
      set_term(term);
      expiry() = expires_at;
      tell(manager_, Renewed{key_, expires_at});
      respond(Reply{200, {{"expires_at", to_rfc3339(expires_at)}}});
    };
    if (doze_ || !rules::renewal_needs_storing(own_attempt())) return granted();
    commit(rules::extend(dossier_->handoff, expires_at, false, occasion()), granted);
  }

  void serve(AttemptCall& call) {
    if (auto problem = rules::check_owner(dossier_->handoff, call, number_)) return call.respond(*problem);
    const Attempt& attempt = dossier_->handoff.attempt(call.number);
    const bool is_running = attempt.status == AttemptStatus::active;
    if (!call.outcome) return is_running ? renew(call.respond) : call.respond(rules::lease_lost(attempt));
    if (is_running && attempt.provenance.node) {
      Outcome outcome = vetted(call.number, *call.outcome);
      if (routes_) learn_from(std::get_if<Failure>(&outcome));
      call.outcome = std::make_shared<const Outcome>(std::move(outcome));
    }
    auto reply = [this, call] {
      call.respond(rules::reply_to(dossier_->handoff, call.number, *call.outcome));
    };
    auto change =
        rules::conclude(*dossier_, call.number, *call.outcome, environment_.consumers, occasion(call.caller));
    change ? commit(std::move(*change), std::move(reply)) : reply();
  }

  void serve(Report& report) {
    if (!is_own_token(report.lease_token)) return;
    worker_ = nullptr;
    if (report.outcome) report.outcome = vetted(number_, std::move(*report.outcome));
    learn_from(report.outcome ? std::get_if<Failure>(&*report.outcome) : nullptr);
    report.outcome ? store_outcome(number_, *report.outcome) : hand_over();
  }

  void serve(const OutcomesInHand::Held& held) {
    const auto& attempts = dossier_->handoff.attempts;
    // A database that has gone back in time may not know the attempt.
    if (std::ranges::count(attempts, held.attempt_id, &Attempt::id) == 0 ||
        !rules::question_is_intact(*dossier_))
      return environment_.in_hand->drop(key_, held.attempt_id);
    store_outcome(held.attempt_number, vetted(held.attempt_number, *held.outcome));
  }

  void store_outcome(std::int64_t number, const Outcome& outcome) {
    auto drop = [this, id = dossier_->handoff.attempt(number).id] { environment_.in_hand->drop(key_, id); };
    auto change = rules::conclude(*dossier_, number, outcome, environment_.consumers, occasion());
    change ? commit(std::move(*change), std::move(drop)) : drop();
  }

  /// The outcome of a call over a route, under the name that it deserves.
  Outcome vetted(std::int64_t number, Outcome outcome) const {
    if (auto* failure = std::get_if<Failure>(&outcome);
        failure != nullptr && failure->blame == Blame::runtime) {
      if (!is_stopping_) return outcome;
      const rules::Ending ending = rules::ending_for(rules::Loss::shutdown);
      failure->code = ending.code;
      failure->detail = ending.detail;
    } else if (auto dropped = rules::dropped_prompt(*dossier_, dossier_->handoff.attempt(number), outcome)) {
      return std::move(*dropped);
    }
    return outcome;
  }

  /// What the end of the call shows of its route. `failure` is null if it went well.
  void learn_from(Failure* failure) {
    if (failure != nullptr) {
      failure->is_final =
          rules::bars_route(failure->code) && !rules::has_other_route(dossier_->handoff, *routes_, route_);
    }
    if (std::exchange(route_has_heard_, true) || (failure != nullptr && failure->blame == Blame::runtime))
      return;
    RouteNews news{route_, key_};
    if (failure != nullptr && failure->blame == Blame::route)
      news.trouble = {failure->detail, failure->retry_after, failure->patience};
    tell(manager_, std::move(news));
  }

  void hand_over() {
    if (!is_active()) return;
    commit(rules::hand_over(dossier_->handoff, route().lease, occasion()), [this] {
      set_term(rules::begin_term(route().lease, dossier_->handoff.policy.attempt_timeout, now().steady));
    });
  }

  void serve(const WorkerDied& /*died*/) {
    worker_ = nullptr;
    if (!is_active()) return;
    const auto held = environment_.in_hand->of(key_);
    const auto own = std::ranges::find(held, own_attempt().id, &OutcomesInHand::Held::attempt_id);
    own != held.end() ? serve(*own) : end(rules::ending_for(rules::Loss::worker_died));
  }

  void serve(const NodeLost& lost) {
    if (is_active() && lost.attempt_number == number_) end(rules::ending_for(rules::Loss::node_lost));
  }

  void serve(const CancelAttempt& cancel) {
    if (!is_active()) return tell(manager_, cancel.call);
    Transaction transaction =
        with_consequences(rules::cancel(dossier_->handoff, occasion(cancel.call.caller.name))->value());
    Handoff after = rules::as_left_by(transaction, dossier_->handoff);
    Reply reply{200, view_of(after, cancel.related, std::nullopt), dossier_->texts};
    busy_ = true;
    auto then = [this, call = cancel.call, after = std::move(after)](CommitStatus status) {
      if (status == CommitStatus::committed) move_to(after);
      if (status == CommitStatus::refused) tell(manager_, call);
      stale_ = status == CommitStatus::refused;
      finish_request();
    };
    store_.carry_out({std::move(reply), std::move(transaction)}, cancel.call.respond, cancel.call.request_key,
                     std::move(then));
  }

  void serve(const Release& release) {
    if (!is_active() || own_attempt().is_handed_over) return;
    // Its answer may have arrived, and be on its way to us.
    if (worker_ && !std::exchange(is_stopping_, true)) {
      tell(worker_, StopWork{});
      return tell_later(handle(), time_to_report_at_shutdown, Release{});
    }
    end(rules::ending_for(release.undelivered ? rules::Loss::undelivered : rules::Loss::shutdown));
  }

  void serve(const Retire& /*retire*/) { retired_ = true; }

  void end(rules::Ending ending) {
    commit(rules::end_attempt(dossier_->handoff, std::move(ending), occasion()));
  }

  void set_term(const rules::Term& term) {
    term_ = term;
    tell(staff_.expiry, SetAlarm{handle(), term.expires_at});
  }

  void vacate() {
    vacated_ = true;
    announce_recovery();
    tell(manager_, Vacated{key_, id(), number_ == 0});
  }

  void announce_recovery() {
    if (std::holds_alternative<Orphan>(inbox_.front())) tell(manager_, Recovered{key_});
  }

  void log_attempt(std::string_view message) const {
    const Attempt& attempt = own_attempt();
    const bool is_routine = attempt.status == AttemptStatus::active || attempt.status == AttemptStatus::valid;
    const log::Level level = is_routine ? log::Level::debug : log::Level::info;
    if (!log::enabled(level)) return;
    const json::Value* trace = dossier_->handoff.trace.if_contains("traceparent");
    const std::string route = attempt.provenance.route.value_or("");
    log::write(level, message,
               {{"handoff_id", dossier_->handoff.id},
                {"attempt_id", attempt.id},
                {"status", name_of(attempt.status)},
                {"code", attempt.code},
                {"route", route},
                {"caller", attempt.owner},
                {"traceparent", trace != nullptr ? json::string_of(*trace) : ""}});
  }

  const Route& route() const { return routes_->at(route_); }
  const StoreIdentity& identity() const { return environment_.store.identity(); }
  const Attempt& own_attempt() const { return dossier_->handoff.attempt(number_); }
  WallTime& expiry() { return doze_ ? doze_->expires_at : dossier_->handoff.attempt(number_).expires_at; }
  bool is_active() const {
    if (doze_) return true;
    return number_ != 0 && !vacated_ && dossier_->handoff.attempt(number_).status == AttemptStatus::active;
  }
  Now now() const { return environment_.clock.now(); }
  rules::Occasion occasion(std::string_view caller = runtime_name) const {
    return {now().wall, std::string(caller), environment_.random.next()};
  }

  const Environment& environment_;
  Staff staff_;
  ManagerHandle manager_;
  StoreClient store_;
  HandoffKey key_;
  bool stays_awake_;
  std::list<Request> inbox_;

  /// Null before the first load and during a doze. Its texts are null while they are not held.
  std::unique_ptr<Dossier> dossier_;
  std::optional<Doze> doze_;
  /// 0 until it has an attempt.
  std::int64_t number_ = 0;
  /// Null unless this actor began the attempt, over a route.
  RouteTable routes_;
  std::size_t route_ = 0;
  rules::Term term_;
  std::optional<Instant> report_due_;
  /// Until it has reported.
  WorkerHandle worker_;

  /// The store holds something newer than `dossier_`.
  bool stale_ = true;
  bool busy_ = false;
  bool store_is_down_ = false;
  bool route_has_heard_ = false;
  bool is_stopping_ = false;
  bool vacated_ = false;
  bool retired_ = false;
};

}  // namespace

LeaseHandle spawn_lease(caf::actor_system& system, const Staff& staff, const ManagerHandle& manager,
                        Charge charge, bool stays_awake) {
  return system.spawn<LeaseActor>(staff, manager, std::move(charge), stays_awake);
}

}  // namespace bailiff
