#pragma once

#include <map>
#include <memory>

#include "messages/caller.hpp"
#include "messages/names.hpp"
#include "messages/policy.hpp"
#include "messages/receipt.hpp"
#include "messages/spend.hpp"
#include "messages/terms.hpp"
#include "messages/ties.hpp"
#include "platform/crypto.hpp"

namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(State, queued, leased, validated, consumed, failed, cancelled)
BOOST_DEFINE_ENUM_CLASS(AttemptStatus, active, valid, invalid, failed, expired, released, cancelled)
BOOST_DEFINE_ENUM_CLASS(Polarity, positive, negative, neutral)
BOOST_DEFINE_ENUM_CLASS(Attestation, runtime, token, declared)

/// Why a gate's question is put to a class beside the gate's own judge.
BOOST_DEFINE_ENUM_CLASS(Aside, measure, spot_check)

/// `GATE#measure#CLASS` or `GATE#spot-check#CLASS`. No seat has such a gate, as its name has no `#`.
[[nodiscard]] std::string gate_of(Aside aside, std::string_view gate, std::string_view worker_class);

/// The store's number for a handoff, in order of arrival.
using HandoffKey = std::int64_t;

struct Asker {
  std::string session_id;
  std::string caller;

  bool operator==(const Asker&) const = default;
};
BOOST_DESCRIBE_STRUCT(Asker, (), (session_id, caller))

inline constexpr std::string_view relay_transport = "relay";
inline constexpr std::string_view carried_transport = "carried";

/// The flag on a result that quotes what its input does not hold, and the code of its attempt.
inline constexpr std::string_view unverified_quote = "unverified_quote";

struct Provenance {
  std::string worker_session_id;
  std::string transport;
  /// The configured route that carried it.
  std::optional<std::string> route;
  std::optional<std::string> provider;
  std::optional<std::string> requested_model;
  /// The one that answered.
  std::optional<std::string> model;
  Attestation attested_by = Attestation::runtime;
  /// The provider's id for its reply.
  std::optional<std::string> response_id;
  /// Who answered by hand.
  std::optional<std::string> reviewer;
  /// The worker node that made the call.
  std::optional<std::string> node;
  /// The handoff whose verdict it repeats. But for the transport, the rest is then that one's.
  std::optional<std::string> carried_from;
  /// The entry of a ledger from which it came into this store, however often it has been carried since.
  std::optional<std::string> ledger;
};
BOOST_DESCRIBE_STRUCT(Provenance, (),
                      (worker_session_id, transport, route, provider, requested_model, model, attested_by,
                       response_id, reviewer, node, carried_from, ledger))

/// All that is kept of a reply, unless it becomes the result.
struct AnswerNote {
  Hash hash;
  std::int64_t bytes = 0;
  Polarity polarity = Polarity::neutral;
};
BOOST_DESCRIBE_STRUCT(AnswerNote, (), (hash, bytes, polarity))

/// A `request_key`, with its caller, session and operation, and the request that it came with.
struct RequestKey {
  Hash key;
  Hash request;
};
BOOST_DESCRIBE_STRUCT(RequestKey, (), (key, request))

struct Attempt {
  std::string id;
  /// From 1.
  std::int64_t number = 0;
  /// The caller that holds the lease.
  std::string owner;
  AttemptStatus status = AttemptStatus::active;
  /// Why it ended, as a stable word.
  std::string code;
  /// Its *words*: why it ended, for a person, and why its answer was invalid. They may quote users' text, so
  /// they are stored with the texts.
  std::string detail;
  std::vector<std::string> reasons;
  Provenance provenance;
  /// What the worker says that it used; null if it does not say.
  json::Value usage;
  std::optional<RequestKey> claim_key;
  Millis lease{};
  /// Its expiry was put off for a restart, and its worker has not been heard from since.
  bool in_grace = false;
  WallTime claimed_at;
  WallTime expires_at;
  std::optional<WallTime> ended_at;
  std::optional<AnswerNote> answer;
  /// One that came after it had ended, or that its own worker replaced.
  std::optional<AnswerNote> late_answer;
  /// For a call over a route.
  std::optional<Cost> cost;
  /// For a call to a model's API.
  std::optional<Terms> terms;
  /// Its call has ended, and whoever took it will answer later.
  bool is_handed_over = false;

  /// Its lease token left this process, so it can outlive a restart.
  [[nodiscard]] bool is_outside() const { return owner != runtime_name; }
  [[nodiscard]] bool is_in_a_batch() const { return terms && terms->is_batch; }
  /// A person carries it, so an invalid answer can be corrected.
  [[nodiscard]] bool is_by_hand() const {
    return provenance.transport == relay_transport || provenance.transport == "human";
  }
};
BOOST_DESCRIBE_STRUCT(Attempt, (),
                      (id, number, owner, status, code, provenance, usage, claim_key, lease, in_grace,
                       claimed_at, expires_at, ended_at, answer, late_answer, cost, terms, is_handed_over))

struct Result {
  std::int64_t attempt_number = 0;
  Hash hash;
  json::Value verdict;
  Polarity polarity = Polarity::neutral;
  /// Ties the above to the handoff and its fingerprint, so that no one of them can be edited alone.
  Hash seal;
};
BOOST_DESCRIBE_STRUCT(Result, (), (attempt_number, hash, verdict, polarity, seal))

/// What is kept in place of a handoff's texts, once they have been erased.
struct Pruning {
  WallTime at;
  /// By which a resource's history still tells its versions apart.
  Hash input_hash;
};
BOOST_DESCRIBE_STRUCT(Pruning, (), (at, input_hash))

using Numbers = std::map<std::string, std::int64_t, std::less<>>;

/// What the store keeps with a handoff or an event, to find it by. No rule reads or sets it.
struct Filing {
  /// The id derived from its question, if it was given another.
  std::optional<std::string> question_id;
  bool has_words = false;
  /// How often its attempts have shown how their route is doing.
  std::int64_t observations = 0;
  /// The key of the event that announced its result.
  std::int64_t event = 0;
  /// By consumer: the number of each receipt whose effect is not done, and of each delivery that is due.
  Numbers effects;
  Numbers deliveries;
  /// It takes its verdict from another, and so is not among those that asked its question first-hand.
  bool is_copy = false;
  /// Given by a migration: the other fingerprints under which its verdict is found.
  std::vector<Hash> aliases;
  /// The long strings of its question, which are stored apart.
  std::vector<Hash> shared;
};
BOOST_DESCRIBE_STRUCT(Filing, (),
                      (question_id, has_words, observations, event, effects, deliveries, is_copy, aliases,
                       shared))

/// Where a piece of work stands. Its question and output are in `Texts`.
struct Handoff {
  /// 0 until it is stored.
  HandoffKey key = 0;
  /// Raised by one with every change.
  std::int64_t revision = 0;

  std::string id;
  std::string job_id;
  std::string resource_id;
  std::string gate;
  Hash fingerprint;
  /// It has a `job`, and is not plain work.
  bool semantic = false;
  bool independent = false;
  /// Its input has other members beside a `text`.
  bool has_context = false;
  json::Object trace;
  WallTime created_at;
  std::int64_t question_bytes = 0;
  Outline outline;

  std::string worker_class;
  Policy policy;

  State state = State::queued;
  /// When it last joined the queue, and how long it was to rest there first.
  WallTime queued_at;
  Millis rest{};
  /// How many attempts came before the last `retry`, and so no longer count.
  std::int64_t forgiven_attempts = 0;
  /// The place among its askers of the session that pays for its calls.
  std::int64_t payer = 0;
  /// The hash of its latest journal entry.
  Hash journal_head;

  /// The first one submitted it.
  std::vector<Asker> askers;
  std::vector<Attempt> attempts;
  std::optional<Result> result;
  /// The configured consumers that its result is owed to.
  std::vector<std::string> owed;
  std::vector<Receipt> receipts;
  std::optional<Pruning> pruned;
  Filing filing;

  /// Null for most.
  std::shared_ptr<const Ties> ties;
  /// Not stored. The handoffs that its ties lead to, itself among them, as they stood when it was read; null
  /// if they were not read.
  std::shared_ptr<const std::vector<Handoff>> kin;
  /// Read with its kin. For an open appeal, the attempts that have ruled on its question under any name.
  std::shared_ptr<const std::vector<Attempt>> rulings;

  [[nodiscard]] const Panel* panel() const { return ties && ties->panel ? &*ties->panel : nullptr; }
  [[nodiscard]] bool is_seat() const { return ties && ties->seat_of; }
  [[nodiscard]] bool is_appeal() const { return ties && ties->appeal; }
  /// It has no result, and waits for that of another handoff with the same question.
  [[nodiscard]] bool is_following() const { return ties && ties->follows; }
  /// Its gate, without what a seat, an appeal or a later judge adds after `#`.
  [[nodiscard]] std::string_view base_gate() const {
    return std::string_view(gate).substr(0, gate.find('#'));
  }
  /// Nothing for the appeal of one.
  [[nodiscard]] std::optional<Aside> aside() const;
  /// Who may answer it depends on who has answered its kin.
  [[nodiscard]] bool needs_a_new_judge() const { return is_seat() || is_appeal(); }
  /// Null unless that one is among its kin.
  [[nodiscard]] const Handoff* kin_named(std::string_view name) const;
  /// For a seat, its panel's handoff, if that is among its kin.
  [[nodiscard]] const Handoff* seated_on() const;
  /// Those of its kin that are seats, but not itself.
  [[nodiscard]] std::vector<const Handoff*> other_seats() const;
  /// A tally has its verdict in the usual place, wherever its seats have theirs.
  [[nodiscard]] VerdictRule verdict_rule() const {
    return panel() != nullptr ? VerdictRule() : policy.verdict;
  }

  [[nodiscard]] const std::string& source_session_id() const { return askers.at(0).session_id; }
  [[nodiscard]] const std::string& paying_session() const { return askers.at(payer).session_id; }
  /// That of the token which asked in the paying session, if a token did.
  [[nodiscard]] std::optional<std::string> paying_token_account() const;
  [[nodiscard]] const Attempt& attempt(std::int64_t number) const { return attempts.at(number - 1); }
  [[nodiscard]] Attempt& attempt(std::int64_t number) { return attempts.at(number - 1); }
  [[nodiscard]] const Attempt* active_attempt() const;
  /// It has a result, has failed or was cancelled: nothing more happens unless someone asks.
  [[nodiscard]] bool is_settled() const { return state != State::queued && state != State::leased; }
  [[nodiscard]] bool is_unanswered() const { return !result && active_attempt() == nullptr; }
  /// Its result is positive, but a reply that was thrown away, before or after, was legibly negative.
  [[nodiscard]] bool discarded_negative() const;
  /// The first legibly negative reply that it got, whether or not that became its result.
  [[nodiscard]] std::optional<AnswerNote> negative_reply() const;
};
BOOST_DESCRIBE_STRUCT(Handoff, (),
                      (key, revision, id, job_id, resource_id, gate, fingerprint, semantic, independent,
                       has_context, trace, created_at, question_bytes, outline, worker_class, policy, state,
                       queued_at, rest, forgiven_attempts, payer, journal_head, askers, attempts, result,
                       owed, receipts, pruned, filing, ties))

/// Users' text, each part a JSON document. It is stored apart from the state, so that it can be erased.
/// A part that a handoff lacks, or that was not loaded, is empty.
struct Texts {
  std::string question;
  /// `relay_or_native_refs`, an appeal's reason, and under a given id the routing as first submitted.
  std::string enclosures;
  /// `private` and `forbidden_text`.
  std::string withheld;
  std::string output;
  /// Not stored here. For a tally, the outputs of the seats that voted, by their ids.
  std::map<std::string, std::string> votes;
};

/// Another handoff with the same fingerprint.
struct Relative {
  std::string id;
  std::string gate;
  State state = State::queued;
};

struct Dossier {
  Handoff handoff;
  std::shared_ptr<const Texts> texts;
  std::vector<Relative> related;
};

BOOST_DEFINE_ENUM_CLASS(WaitStatus, semantic_pending, awaiting_external, awaiting_user, backoff)
BOOST_DEFINE_ENUM_CLASS(WaitCause, execution_unavailable, route_paused, route_busy, rate_limit,
                        budget_reserved, budget_reached, worker_busy, with_service, with_person, not_running,
                        backoff, delay, with_panel, same_question, in_batch, behind_batch)

/// Whether such a wait lasts until someone does something about it, or else for hours.
[[nodiscard]] inline bool is_long(WaitCause cause) {
  return cause == WaitCause::execution_unavailable || cause == WaitCause::budget_reached ||
         cause == WaitCause::with_person || cause == WaitCause::in_batch || cause == WaitCause::behind_batch;
}

struct Waiting {
  WaitStatus status = WaitStatus::semantic_pending;
  WaitCause cause = WaitCause::execution_unavailable;
  std::string reason;
  /// With `budget_reached`: whose cap it is.
  std::string capped_account;
};

}  // namespace bailiff
