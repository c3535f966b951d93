#include "rules/panels/panel.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/ensure.hpp"
#include "platform/text.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/panels/tally.hpp"

namespace bailiff::rules {
namespace {

void update(std::vector<Handoff>& kin, const Handoff& after) {
  const auto own = std::ranges::find(kin, after.id, &Handoff::id);
  (own != kin.end() ? *own : kin.emplace_back()) = after;
}

const Handoff* panel_around(const Handoff& handoff) {
  if (handoff.is_following()) return nullptr;
  return handoff.panel() != nullptr ? handoff.kin_named(handoff.id) : handoff.seated_on();
}

/// To stop it would save nothing, and its answer is evidence.
bool is_in_a_paid_call(const Handoff& seat) {
  const Attempt* active = seat.active_attempt();
  return active != nullptr && active->provenance.route && !active->is_handed_over && !active->is_by_hand();
}

/// A panel and its seats, as a transaction that is being put together leaves them.
class Sitting {
 public:
  Sitting(const Dossier& before, Change change, const Setting& setting, const Occasion& occasion)
      : texts_(before.texts.get()),
        court_(setting),
        occasion_{occasion.at},
        panel_(*panel_around(before.handoff)) {
    for (const Handoff& one : *before.handoff.kin) {
      if (one.is_seat()) seats_.push_back(one);
      if (one.id != before.handoff.id) transaction_.premises.push_back({one.key, one.revision});
    }
    note(change.after);
    transaction_.change = std::move(change);
  }

  Sitting(Handoff panel, std::vector<Handoff> seats, const Texts& texts, const Handoff* origin,
          const Setting& setting, const Occasion& occasion)
      : texts_(&texts),
        court_(setting),
        occasion_{occasion.at},
        panel_(std::move(panel)),
        seats_(std::move(seats)),
        origin_(origin) {}

  void add(Change change) {
    note(change.after);
    transaction_.consequences.push_back(std::move(change));
  }

  Transaction conclude() && {
    if (panel_.result) {
      flag_if_due();
    } else if (panel_.state == State::cancelled) {
      cancel_seats([](const Handoff&) { return true; });
    } else if (tally().is_decided()) {
      cancel_seats(std::not_fn(is_in_a_paid_call));
      is_sitting() ? move_to(State::queued) : count();
    } else if (is_sitting()) {
      move_to(State::queued);
    } else if (const auto next = tally().next_to_open(); !next.empty()) {
      open(next);
    } else {
      move_to(State::failed);
    }
    return std::move(transaction_);
  }

 private:
  void note(const Handoff& after) { after.id == panel_.id ? void(panel_ = after) : update(seats_, after); }

  [[nodiscard]] const Panel& rule() const { return *panel_.panel(); }
  [[nodiscard]] bool is_sitting() const { return !std::ranges::all_of(seats_, &Handoff::is_settled); }

  [[nodiscard]] Tally tally() const {
    std::vector<const Handoff*> seats;
    seats.reserve(seats_.size());
    for (const Handoff& seat : seats_) seats.push_back(&seat);
    return {rule(), seats};
  }

  void cancel_seats(const std::function<bool(const Handoff&)>& is_meant) {
    for (const Handoff& seat : seats_) {
      if (!seat.is_settled() && is_meant(seat)) add(cancel(seat, occasion_)->value());
    }
  }

  void move_to(State state) {
    if (panel_.state == state) return;
    Handoff after = panel_;
    after.state = state;
    add(record(std::move(after), state == State::failed ? "undecided" : "reopened", {}, occasion_));
  }

  void open(const std::vector<std::int64_t>& places) {
    ensure(texts_ != nullptr, "a seat that settles has its texts at hand");
    Handoff after = panel_;
    after.state = State::queued;
    Ties ties = *after.ties;
    Handoff undelayed = after;
    undelayed.policy.delay = 0ms;
    std::vector<Change> openings;
    for (const std::int64_t place : places) {
      PanelSeat& seat = ties.panel.value().seats[place];
      seat.handoff_id = openings.emplace_back(open_seat(undelayed, seat, *texts_, occasion_)).after.id;
    }
    add(record_ties(std::move(after), std::move(ties),
                    rule().rungs.empty() ? "tie_break_opened" : "rung_opened", {}, occasion_));
    for (Change& opening : openings) add(std::move(opening));
  }

  /// The count is an attempt that begins and ends at once. It carries the flags of its votes.
  void count() {
    const Tally votes = tally();
    const json::Object output = votes.output();
    const std::string canonical = json::canonical(output);
    Assessment assessment{.output = json::write(output), .verdict = verdict_of(output, {})};
    assessment.note = {hash_of(canonical), std::ssize(canonical), assessment.verdict.polarity};
    const std::string id = next_attempt_id(panel_, court_.store);
    Attempt attempt{.id = id,
                    .number = std::ssize(panel_.attempts) + 1,
                    .owner = std::string(runtime_name),
                    .provenance = {.worker_session_id = "tally/" + id, .transport = std::string(panel_name)},
                    .claimed_at = occasion_.at,
                    .expires_at = occasion_.at,
                    .late_answer = votes.decisive_discard()};
    if (origin_ != nullptr) {
      attempt.provenance.transport = carried_transport;
      attempt.provenance.carried_from = origin_->id;
    }
    std::vector<Change> receipts;
    for (const Handoff* voter : votes.deciders()) {
      const Attempt& vote = voter->attempts.back();
      if (vote.provenance.attested_by == Attestation::declared)
        attempt.provenance.attested_by = Attestation::declared;
      if (vote.code == unverified_quote) assessment.unverified_quotes.push_back("those of " + voter->gate);
    }
    for (const Handoff* voter : votes.voters()) {
      if (auto receipt = receipt_for(*voter)) receipts.push_back(std::move(*receipt));
    }
    for (Change& receipt : receipts) add(std::move(receipt));
    Handoff after = panel_;
    after.attempts.push_back(std::move(attempt));
    add(accept(std::move(after), std::move(assessment), court_.consumers, occasion_));
  }

  /// Or every vote would look like a result that nobody has applied.
  [[nodiscard]] std::optional<Change> receipt_for(const Handoff& voter) const {
    const Found found{Dossier{voter}};
    const Source source(found);
    if (source.receipt_of(panel_name) != nullptr || source.is_owed_to(panel_name)) return std::nullopt;
    Receipt receipt = source.new_receipt(std::string(panel_name), court_.store, occasion_.at);
    receipt.effect = Effect::done;
    return source.put(std::move(receipt), "consumed", occasion_).change;
  }

  void flag_if_due() {
    if (const auto discarded = panel_.discarded_negative() ? std::nullopt : tally().decisive_discard())
      add(note_late_answer(panel_, std::ssize(panel_.attempts), *discarded, occasion_));
  }

  const Texts* texts_;
  const Setting& court_;
  Occasion occasion_;
  Handoff panel_;
  std::vector<Handoff> seats_;
  const Handoff* origin_ = nullptr;
  Transaction transaction_;
};

/// What a panel and an appeal fix when they begin.
std::optional<Problem> check_terms_kept(const Handoff& handoff, const Rerouting& rerouting,
                                        const Caller& caller) {
  if (!handoff.ties) return std::nullopt;
  if (policy_from(rerouting.policy, handoff.policy).verdict != handoff.policy.verdict)
    return field_problem(
        Code::invalid_request, "/policy",
        "cannot change what counts as positive, which is fixed for a panel, a seat and an appeal");
  const auto& appeal = handoff.ties->appeal;
  if (appeal && rerouting.worker_class && caller.name != appeal->caller && !caller.may(Scope::admin))
    return Problem{Code::forbidden,
                   "Only whoever appealed, or an admin, may change who hears it. Retry it as it is."};
  return std::nullopt;
}

std::optional<Problem> check_retry(const Handoff& handoff, const Handoff& panel, const Rerouting& rerouting) {
  const std::string id = text::shell_word(panel.id);

  if (!handoff.is_seat()) {
    if (!rerouting.worker_class) return std::nullopt;
    return field_problem(
        Code::invalid_request, "/target_worker_class",
        fmt::format("is not for a panel. Retry one of its seats, which `bailiff show {}` lists", id));
  }
  if (panel.state == State::cancelled)
    return Problem{Code::wrong_state,
                   fmt::format("Its panel was cancelled. `bailiff retry {}` revives that.", id)};
  if (!Tally(*panel.panel(), handoff.other_seats()).is_decided()) return std::nullopt;
  return Problem{Code::wrong_state,
                 fmt::format("Its panel is decided, and takes no more votes. See `bailiff show {}`.", id)};
}

}  // namespace

Change open_seat(const Handoff& panel, const PanelSeat& seat, const Texts& texts, const Occasion& occasion) {
  Handoff opened = offshoot_of(panel, seat.name, seat.worker_class);
  opened.ties = std::make_shared<const Ties>(Ties{.seat_of = panel.id});
  Texts own{.question = texts.question, .withheld = texts.withheld};
  const json::Value enclosures = read_part(texts.enclosures);
  if (const json::Value* references = json::find(enclosures, "relay_or_native_refs"))
    own.enclosures = json::write(json::Object{{"relay_or_native_refs", *references}});
  return record_new(std::move(opened), std::make_shared<const Texts>(std::move(own)), occasion);
}

Transaction with_consequences(const Dossier& before, Change change, const Setting& setting,
                              const Occasion& occasion) {
  if (panel_around(before.handoff) == nullptr) return {std::move(change)};
  return Sitting(before, std::move(change), setting, occasion).conclude();
}

std::vector<Change> convened(Handoff panel, std::vector<Handoff> seats, const Texts& texts,
                             const Handoff* origin, const Setting& setting, const Occasion& occasion) {
  return Sitting(std::move(panel), std::move(seats), texts, origin, setting, occasion)
      .conclude()
      .consequences;
}

Expected<Transaction> retry_with_kin(const Dossier& dossier, const Rerouting& rerouting, const Caller& caller,
                                     const Setting& setting, WallTime now) {
  auto change = retry(dossier, rerouting, caller, now);
  if (!change) return change.error();
  if (auto problem = check_terms_kept(dossier.handoff, rerouting, caller)) return *problem;
  const Handoff* panel = panel_around(dossier.handoff);
  if (panel == nullptr) return Transaction{std::move(*change)};
  if (auto problem = check_retry(dossier.handoff, *panel, rerouting)) return *problem;
  Sitting sitting(dossier, std::move(*change), setting, {now});
  if (!dossier.handoff.is_seat()) {
    for (const Handoff* seat : dossier.handoff.other_seats()) {
      // One that has voted, or is being answered, is refused and left as it is.
      if (auto revived = retry({*seat, dossier.texts}, rerouting, caller, now))
        sitting.add(std::move(*revived));
    }
  }
  return std::move(sitting).conclude();
}

Handoff as_left_by(Transaction& transaction, const Handoff& before) {
  std::vector<Handoff> kin = before.kin ? *before.kin : std::vector<Handoff>();
  Handoff after = before;
  for (const Change* change : transaction.changes()) {
    if (before.kin) update(kin, change->after);
    if (change->after.id == before.id) after = change->after;
  }
  if (before.kin) after.kin = std::make_shared<const std::vector<Handoff>>(std::move(kin));
  after.rulings = before.rulings;
  return after;
}

}  // namespace bailiff::rules
