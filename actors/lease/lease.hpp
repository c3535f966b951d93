#pragma once

#include <list>

#include "actors/actors.hpp"
#include "actors/store_client.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff {

/// Private to this folder. It serves one request at a time, so that each sees what the last one committed.
/// Its mailbox thus settles the race between an answer, a heartbeat, a cancel and the expiry: whichever
/// arrived first wins.
///
/// If the store refuses its revision as stale, it reloads and validates again, so no result rests on an old
/// view. A question that is read again is hashed again, so no answer is held to an altered contract.
class LeaseActor final : public Actor<LeaseHandle> {
 public:
  LeaseActor(caf::actor_config& config, const Staff& staff, ManagerHandle manager, Charge charge,
             bool stays_awake);
  void on_exit() override;

 private:
  using Request = std::variant<rules::Turn, Pull, Orphan, AttemptCall, Reissue, Alarm, Heartbeat, Report,
                               WorkerDied, NodeLost, CancelAttempt, Release, Retire, OutcomesInHand::Held>;

  /// All that a dozing lease remembers of its handoff. Its attempt is active.
  struct Doze {
    /// The caller whose heartbeats need no look at the store.
    std::optional<std::string> renewer;
    WallTime expires_at;
  };

  // inbox.cpp: requests, one at a time, and the store.
  Behavior make_behavior() override;
  void receive(Request request);
  void serve_next();
  void resume();
  void pop_request();
  void finish_request();
  /// Lets go of what can be read again.
  void rest();
  /// False if the request needs the handoff. Those that come to every lease, and often, do not.
  bool serve_dozing(Request& request);
  bool lacks_texts_for(const Request& request) const;
  void load();
  /// A late answer to a handoff that cannot be read would be held for ever.
  void turn_away(const Problem& damage);
  void take(std::shared_ptr<const Texts> texts);
  /// An answer in hand is held until the store is back, and no lease expires meanwhile. All else is refused.
  void wait_for_store();
  static bool is_answer(const AttemptCall& call);
  /// One answer is enough to hold: its worker repeats it.
  bool should_hold(const AttemptCall& call) const;
  Transaction with_consequences(Change change) const;
  void commit(Change change, std::function<void()> then = {});
  void serve(const Retire& retire);

  // start.cpp: how it comes by its attempt.
  void serve(const rules::Turn& turn);
  void start_call();
  void serve(const Pull& pull);
  void begin_attempt(Attempt attempt, std::function<void()> deliver);
  Grant grant() const;
  void serve(const Reissue& reissue);
  void serve(const Orphan& orphan);
  void hand_over();
  void vacate();
  void announce_recovery();

  // term.cpp: heartbeats and the expiry.
  void serve(Alarm& alarm);
  /// If the term goes on, this sets the next alarm.
  std::optional<rules::Ending> lapse_at(Alarm& alarm);
  void serve(const Heartbeat& heartbeat);
  void renew(const Responder<Reply>& respond);
  void set_term(const rules::Term& term);

  // end.cpp: outcomes, and the other ways in which an attempt ends.
  void move_to(Handoff after);
  bool is_own_token(const std::string& token) const;
  void await_report();
  void serve(AttemptCall& call);
  void serve(Report& report);
  void serve(const OutcomesInHand::Held& held);
  void store_outcome(std::int64_t number, const Outcome& outcome);
  Outcome vetted(std::int64_t number, Outcome outcome) const;
  /// What the end of the call shows of its route. `outcome` is null if the answer will come later.
  void learn_from(Outcome* outcome);
  void serve(const WorkerDied& died);
  void serve(const NodeLost& lost);
  void serve(const CancelAttempt& cancel);
  void serve(const Release& release);
  void end(rules::Ending ending);
  void log_attempt(std::string_view message) const;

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

  // There may be 100,000 of these. With CAF's part, one just fits the allocator's blocks of 1,280 bytes.
  const Environment& environment_;
  Staff staff_;
  ManagerHandle manager_;
  StoreClient store_;
  HandoffKey key_;
  std::list<Request> inbox_;

  /// Null before the first load and during a doze. Its texts are null while they are not held.
  std::unique_ptr<Dossier> dossier_;
  std::unique_ptr<Doze> doze_;
  /// 0 until it has an attempt.
  std::int64_t number_ = 0;
  /// Null unless this actor began the attempt over a route, or it is in a batch.
  RouteTable routes_;
  std::size_t route_ = 0;
  rules::Term term_;
  std::optional<Instant> report_due_;
  /// Until it has reported.
  WorkerHandle worker_;

  bool stays_awake_;
  /// The store holds something newer than `dossier_`.
  bool stale_ = true;
  bool busy_ = false;
  bool store_is_down_ = false;
  bool route_has_heard_ = false;
  bool is_stopping_ = false;
  bool is_singled_out_ = false;
  bool vacated_ = false;
  bool retired_ = false;
};

}  // namespace bailiff
