#include "rules/standing/carrier.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/authority/authority.hpp"
#include "rules/evidence/pruning.hpp"
#include "rules/panels/count.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/panels/seating.hpp"

namespace bailiff::rules {
namespace {

const std::vector<Consumer> no_consumers;

/// Otherwise it is only in a ledger, and whoever is carried its verdict has that first-hand in this store.
bool is_stored(const Handoff& origin) {
  return origin.key != 0;
}

Ties ties_of(const Handoff& handoff) {
  return handoff.ties ? *handoff.ties : Ties();
}

json::Object routing_facts(const Handoff& handoff) {
  return {{"ties", to_json(ties_of(handoff))}, {"routing_hash", routing_hash(handoff)}};
}

/// A verdict is read by the rule under which it was given.
void take_terms(Handoff& own, const Handoff& origin) {
  if (own.gate == origin.gate) own.worker_class = origin.worker_class;
  own.policy.verdict = origin.policy.verdict;
  own.policy.quote_pointers = origin.policy.quote_pointers;
}

/// Gives an id to each seat for which `opens` holds, and none to the rest.
void name_seats(Handoff& panel, const std::function<bool(std::size_t)>& opens) {
  Ties ties = ties_of(panel);
  for (std::size_t i = 0; ties.panel && i < ties.panel->seats.size(); ++i) {
    PanelSeat& seat = ties.panel->seats[i];
    seat.handoff_id = opens(i) ? offshoot_of(panel, seat.name, seat.worker_class).id : "";
  }
  panel.ties = held(std::move(ties));
}

}  // namespace

Carrier::Carrier(const Docket& docket, const Court& court, Occasion occasion, Transaction begun)
    : docket_(docket),
      store_(court.store),
      consumers_(court.consumers),
      routes_(court.routes),
      occasion_(std::move(occasion)),
      transaction_(std::move(begun)) {}

Handoff Carrier::add(Change change) {
  Handoff after = change.after;
  if (after.revision == 1 && transaction_.censuses.empty())
    transaction_.censuses.push_back({.of = after.fingerprint, .count = docket_.askings});
  if (transaction_.change || !transaction_.consequences.empty()) {
    transaction_.consequences.push_back(std::move(change));
  } else {
    transaction_.change = std::move(change);
  }
  return after;
}

void Carrier::rest_on(const Handoff& origin) {
  if (is_stored(origin)) transaction_.premises.push_back({origin.key, origin.revision});
}

// The census tells of a new asking, but not of one that gets its answer, or stops following another gate.
void Carrier::rest_on_unanswered(const Handoff& own) {
  for (const Dossier& one : docket_.cases) {
    const Handoff& other = one.handoff;
    if (other.id != own.id && !other.result && other.base_gate() == own.base_gate()) rest_on(other);
  }
}

Transaction Carrier::finish() && {
  for (const auto& [id, input_hash] : to_erase_) {
    const auto changes = transaction_.changes();
    const auto last = std::find_if(changes.rbegin(), changes.rend(),
                                   [&id = id](const Change* change) { return change->after.id == id; });
    add(without_texts((*last)->after, input_hash, occasion_));
  }
  return std::move(transaction_);
}

const Dossier* Carrier::origin_for(const Handoff& own, const Texts& texts) const {
  const std::vector<std::string> forbidden_text = forbidden_text_of(texts);
  const Seeker seeker{own, forbidden_text, docket_, routes_};
  if (const Dossier* twin = seeker.origin_at(own.gate)) return twin;
  if (own.is_appeal()) return nullptr;
  if (const Panel* panel = own.panel()) {
    // A vote against that cannot be carried stops the panel, as such a reject would.
    for (const PanelSeat& seat : panel->seats) {
      for (const Dossier* vote : seeker.votes_of(seat.worker_class)) {
        if (obstacle_to_carrying(*vote, own, forbidden_text, docket_)) return vote;
      }
    }
    return nullptr;
  }
  // A judge that has had its say on a panel is not asked again alone.
  const auto votes = seeker.votes_of(own.worker_class);
  return votes.empty() ? seeker.open_for_its_class() : votes.front();
}

Handoff Carrier::begin(Handoff fresh, const std::shared_ptr<const Texts>& texts) {
  const Dossier* origin = origin_for(fresh, *texts);
  std::vector<const Dossier*> votes;
  if (origin != nullptr) {
    Ties ties = ties_of(fresh);
    ties.follows = origin->handoff.id;
    fresh.ties = held(std::move(ties));
    name_seats(fresh, [](std::size_t) { return false; });
  } else {
    rest_on_unanswered(fresh);
    if (fresh.panel() != nullptr) votes = seat_with_votes(fresh, *texts);
  }
  Change change = record_new(std::move(fresh), texts, occasion_);
  change.is_copy =
      origin != nullptr && is_stored(origin->handoff) && origin->handoff.gate == change.after.gate;
  Handoff own = add(std::move(change));
  if (origin != nullptr) return carry_appeal(follow(std::move(own), *texts, origin), *texts);
  if (own.panel() == nullptr) return own;
  own = convene(std::move(own), *texts, votes, nullptr);
  hold_back_asides(own);
  return own;
}

Handoff Carrier::catch_up(Handoff own, const Texts& texts) {
  if (own.pruned) return own;
  if (own.is_following() && own.state != State::cancelled) {
    const Dossier* origin = origin_for(own, texts);
    own = follow(std::move(own), texts, origin);
  } else if (own.state == State::queued && !own.is_appeal()) {
    own = take_answers(std::move(own), texts);
  }
  return carry_appeal(std::move(own), texts);
}

Handoff Carrier::follow(Handoff own, const Texts& texts, const Dossier* origin) {
  Ties ties = ties_of(own);
  if (origin == nullptr) {
    // Its origin was erased or, at another gate, stopped before it had a verdict, or has a pass that cannot
    // be carried.
    rest_on_unanswered(own);
    ties.follows.reset();
    own.ties = held(std::move(ties));
    own.state = State::queued;
    const auto votes = own.panel() != nullptr ? seat_with_votes(own, texts) : std::vector<const Dossier*>();
    transaction_.censuses.push_back({.of = own.fingerprint, .count = docket_.askings});
    json::Object facts = routing_facts(own);
    own = add(record(std::move(own), "reopened", std::move(facts), occasion_));
    return own.panel() != nullptr ? convene(std::move(own), texts, votes, nullptr) : own;
  }
  if (!origin->handoff.result) {
    const State due = origin->handoff.is_settled() ? State::failed : State::queued;
    if (own.state == due && ties.follows == origin->handoff.id) return own;
    rest_on(origin->handoff);
    own.state = due;
    ties.follows = origin->handoff.id;
    return add(record_ties(std::move(own), std::move(ties), due == State::failed ? "undecided" : "reopened",
                           {}, occasion_));
  }
  if (const auto obstacle = obstacle_to_carrying(*origin, own, forbidden_text_of(texts), docket_))
    return refuse(std::move(own), *origin, *obstacle);
  return origin->handoff.panel() != nullptr ? carry_panel(std::move(own), texts, *origin)
                                            : carry_vote(std::move(own), *origin);
}

Attempt Carrier::carried_attempt(const Handoff& own, const Handoff& origin) const {
  const Attempt& given = origin.attempts.back();
  Attempt attempt{.id = next_attempt_id(own, store_),
                  .number = std::ssize(own.attempts) + 1,
                  .owner = given.owner,
                  .provenance = given.provenance,
                  .claimed_at = occasion_.at,
                  .expires_at = occasion_.at};
  attempt.provenance.transport = carried_transport;
  attempt.provenance.carried_from = origin.id;
  return attempt;
}

Handoff Carrier::carry_vote(Handoff own, const Dossier& origin) {
  const Handoff& from = origin.handoff;
  const Attempt& given = from.attempts.back();
  rest_on(from);
  take_terms(own, from);
  Ties ties = ties_of(own);
  ties.follows.reset();
  ties.panel.reset();
  own.ties = held(std::move(ties));
  own.attempts.push_back(carried_attempt(own, from));
  if (from.discarded_negative()) own.attempts.back().late_answer = from.negative_reply();
  Assessment assessment{.note = given.answer.value(),
                        .output = origin.texts->output,
                        .verdict = {from.result.value().verdict, from.result.value().polarity}};
  if (given.code == unverified_quote) assessment.unverified_quotes.push_back("those of " + from.id);
  if (from.pruned) to_erase_[own.id] = from.pruned->input_hash;
  json::Object facts = routing_facts(own);
  // Whoever was to act on it was owed it where it was given, unless it was given aside.
  const bool is_owed = is_ruling(own) && from.aside() && !given.provenance.carried_from;
  if (is_owed) {
    rest_on_unanswered(own);
    transaction_.censuses.push_back({.of = own.fingerprint, .count = docket_.askings});
  }
  return add(accept(std::move(own), std::move(assessment), is_owed ? consumers_ : no_consumers, occasion_,
                    std::move(facts)));
}

// It goes on following, so a retry comes here again and never to a judge.
Handoff Carrier::refuse(Handoff own, const Dossier& origin, const Obstacle& obstacle) {
  if (own.state == State::failed && !own.attempts.empty()) return own;
  Attempt attempt = carried_attempt(own, origin.handoff);
  attempt.provenance = {.worker_session_id = "carry/" + attempt.id,
                        .transport = std::string(carried_transport),
                        .carried_from = origin.handoff.id};
  attempt.owner = runtime_name;
  attempt.status = AttemptStatus::invalid;
  attempt.code = obstacle.code;
  attempt.detail = fmt::format(
      "The same question was rejected as {}, so it is not asked again. That verdict cannot be carried here, "
      "as {}. Change the text, or else that setting.",
      origin.handoff.id, obstacle.reason);
  attempt.ended_at = occasion_.at;
  own.attempts.push_back(std::move(attempt));
  own.state = State::failed;
  Ties ties = ties_of(own);
  ties.follows = origin.handoff.id;
  own.ties = held(std::move(ties));
  json::Object facts = routing_facts(own);
  return add(record_attempt(std::move(own), "attempt_ended", std::move(facts), occasion_));
}

Handoff Carrier::carry_panel(Handoff own, const Texts& texts, const Dossier& origin) {
  const Handoff& from = origin.handoff;
  std::vector<const Dossier*> votes;
  for (const PanelSeat& seat : from.panel()->seats) {
    const Dossier* vote = docket_.find(seat.handoff_id);
    votes.push_back(vote != nullptr && vote->handoff.result ? vote : nullptr);
  }
  rest_on(from);
  take_terms(own, from);
  own.ties = held({.panel = *from.panel()});
  own.state = State::queued;
  name_seats(own, [&](std::size_t i) { return votes[i] != nullptr; });
  if (from.pruned) to_erase_[own.id] = from.pruned->input_hash;
  json::Object facts = routing_facts(own);
  return convene(add(record(std::move(own), "rerouted", std::move(facts), occasion_)), texts, votes, &from);
}

std::vector<const Dossier*> Carrier::known_votes(const Handoff& panel, const Texts& texts) const {
  const std::vector<std::string> forbidden_text = forbidden_text_of(texts);
  const Seeker seeker{panel, forbidden_text, docket_, routes_};
  const auto kin = std::make_shared<std::vector<Handoff>>(1, panel);
  for (const Handoff* seat : panel.other_seats()) kin->push_back(*seat);
  std::vector<const Dossier*> votes;
  for (const PanelSeat& place : panel.panel()->seats) {
    const Dossier*& vote = votes.emplace_back(nullptr);
    const Handoff* opened = panel.kin_named(place.handoff_id);
    if (opened != nullptr && opened->state != State::queued) continue;
    Handoff seat = offshoot_of(panel, place.name, place.worker_class);
    seat.ties = held({.seat_of = panel.id});
    seat.kin = kin;
    const auto known = seeker.votes_of(opened != nullptr ? opened->worker_class : place.worker_class);
    const auto fresh = std::ranges::find_if(
        known, [&](const Dossier* one) { return !second_say_by(seat, one->handoff.attempts.back()); });
    if (fresh == known.end()) continue;
    vote = *fresh;
    seat.kin = nullptr;
    seat.attempts = {vote->handoff.attempts.back()};
    seat.result = vote->handoff.result;
    kin->push_back(std::move(seat));
  }
  return votes;
}

// A vote for the tie-break or a higher rung is taken at once, as nothing could look for it when its turn
// comes. It cannot change an outcome that the others decide.
std::vector<const Dossier*> Carrier::seat_with_votes(Handoff& panel, const Texts& texts) const {
  std::vector<const Dossier*> votes = known_votes(panel, texts);
  Votes cast(votes.size());
  for (std::size_t i = 0; i < votes.size(); ++i) {
    if (votes[i] != nullptr) cast[i] = votes[i]->handoff.result.value().polarity == Polarity::positive;
  }
  const Count count = count_of(*panel.panel(), cast);
  if (const auto rungs = std::span(panel.panel()->rungs); count.passes && !rungs.empty()) {
    // Seats are in the order in which the rungs first name them.
    std::int64_t last = 0;
    for (const Rung& rung : rungs.first(count.rung + 1)) last = std::max(last, std::ranges::max(rung.seats));
    std::fill(votes.begin() + last + 1, votes.end(), nullptr);
  }
  name_seats(panel, [&](std::size_t i) {
    return votes[i] != nullptr || (!count.passes && std::ranges::count(count.sitting, i) > 0);
  });
  return votes;
}

// A seat cannot follow an aside, so one that nobody has taken up waits for the panel instead. If the panel
// does not come to ask its class, it is then asked after all.
void Carrier::hold_back_asides(const Handoff& panel) {
  for (const Dossier& one : docket_.cases) {
    const Handoff& other = one.handoff;
    if (!other.aside() || other.state != State::queued || other.is_following() || panel.is_settled() ||
        other.base_gate() != panel.base_gate() ||
        std::ranges::count(panel.panel()->seats, other.worker_class, &PanelSeat::worker_class) == 0)
      continue;
    add(record_ties(other, {.follows = panel.id}, "rerouted", {}, occasion_));
  }
}

Handoff Carrier::take_answers(Handoff own, const Texts& texts) {
  if (own.panel() != nullptr) return take_votes(std::move(own), texts);
  const std::vector<std::string> forbidden_text = forbidden_text_of(texts);
  const auto given = Seeker{own, forbidden_text, docket_, routes_}.votes_of(own.worker_class);
  const bool takes_it = !given.empty() && (own.aside() || given.front()->handoff.aside());
  return takes_it ? follow(std::move(own), texts, given.front()) : own;
}

Handoff Carrier::take_votes(Handoff panel, const Texts& texts) {
  std::vector<const Dossier*> votes = known_votes(panel, texts);
  // Any other was there to be taken when it began, or is one of its own.
  std::ranges::replace_if(
      votes, [](const Dossier* one) { return one != nullptr && !one->handoff.aside(); }, nullptr);
  if (std::ranges::count(votes, nullptr) == std::ssize(votes)) return panel;
  const Ties before = ties_of(panel);
  name_seats(panel, [&](std::size_t i) {
    return votes[i] != nullptr || !before.panel.value().seats[i].handoff_id.empty();
  });
  json::Object facts = routing_facts(panel);
  return convene(add(record(std::move(panel), "rerouted", std::move(facts), occasion_)), texts, votes,
                 nullptr);
}

Handoff Carrier::convene(Handoff own, const Texts& texts, const std::vector<const Dossier*>& votes,
                         const Handoff* origin) {
  std::vector<Handoff> seats;
  for (std::size_t i = 0; i < votes.size(); ++i) {
    const PanelSeat& place = own.panel()->seats[i];
    if (place.handoff_id.empty()) continue;
    if (const Dossier* opened = docket_.find(place.handoff_id)) {
      rest_on(opened->handoff);
      seats.push_back(as_left_by(transaction_, opened->handoff));
    } else {
      Change opening = open_seat(own, place, texts, occasion_);
      // A measurement's judge may hear an appeal, so one that comes to vote must be found as a voter.
      opening.is_copy =
          votes[i] != nullptr && is_stored(votes[i]->handoff) && votes[i]->handoff.aside() != Aside::measure;
      seats.push_back(add(std::move(opening)));
    }
    if (votes[i] != nullptr) seats.back() = carry_vote(std::move(seats.back()), *votes[i]);
  }
  const Setting setting{store_, origin == nullptr ? consumers_ : no_consumers};
  for (Change& change : convened(own, std::move(seats), texts, origin, setting, occasion_)) {
    if (Handoff after = add(std::move(change)); after.id == own.id) own = std::move(after);
  }
  return own;
}

Handoff Carrier::carry_appeal(Handoff own, const Texts& texts) {
  if (!own.result || own.pruned || own.is_seat()) return own;
  Ties ties = ties_of(own);
  if (ties.appealed_as) {
    const Dossier* heard = docket_.find(*ties.appealed_as);
    if (heard != nullptr && heard->handoff.result)
      carry_appeal(as_left_by(transaction_, heard->handoff), texts);
    return own;
  }
  if (std::ranges::none_of(docket_.cases, [](const Dossier& one) { return one.handoff.is_appeal(); }))
    return own;
  Handoff second = offshoot_of(own, name_of_appeal(own), "");
  const std::vector<std::string> forbidden_text = forbidden_text_of(texts);
  const Dossier* lodged = Seeker{second, forbidden_text, docket_, routes_}.origin_at(second.gate);
  // To cancel an appeal is to withdraw it.
  if (lodged == nullptr || !lodged->handoff.is_appeal() || lodged->handoff.state == State::cancelled)
    return own;
  std::string reason = json::string_at(read_part(lodged->texts->enclosures), "appeal_reason");
  for (const std::string& forbidden : forbidden_text) reason = text::replaced(reason, forbidden, "[…]");
  second.worker_class = lodged->handoff.worker_class;
  second.ties =
      held({.appeal = Appeal{own.id, lodged->handoff.ties->appeal.value().caller, hash_of(reason)}});
  ties.appealed_as = second.id;
  own = add(record_ties(std::move(own), std::move(ties), "appealed", {}, occasion_));
  begin(std::move(second),
        std::make_shared<const Texts>(texts.question, json::write(json::Object{{"appeal_reason", reason}}),
                                      texts.withheld));
  return own;
}

Expected<Decision> follow_on(const Found& found, const Court& court, WallTime now) {
  const Dossier& own = found.dossier.value();
  if (!own.handoff.is_following() || own.handoff.state != State::queued) return Decision();
  if (auto problem = check_verdicts_intact(found.docket, own.handoff)) return *problem;
  Carrier carrier(found.docket, court, {now});
  carrier.catch_up(own.handoff, *own.texts);
  return Decision{{}, std::move(carrier).finish()};
}

Expected<Transaction> retry_with_origin(const Found& found, const Rerouting& rerouting, const Caller& caller,
                                        const Setting& setting, WallTime now) {
  auto own = retry_with_kin(found.dossier.value(), rerouting, caller, setting, now);
  if (!own || !found.origin) return own;
  const Handoff& origin = found.origin->handoff;
  const bool reroutes = rerouting.worker_class || !rerouting.policy.empty();
  // One at another gate was asked for its own sake, and holds this one up only while it is open.
  if (origin.gate != found.dossier->handoff.gate) return own;
  if (origin.result || origin.pruned || !(origin.is_settled() || reroutes)) return own;
  if (auto problem = check_control(caller, origin)) return *problem;
  auto revived = retry_with_kin(*found.origin, rerouting, caller, setting, now);
  if (!revived) return revived.error();
  append(*own, std::move(*revived));
  return own;
}

void append(Transaction& transaction, Transaction more) {
  for (Change* change : more.changes()) transaction.consequences.push_back(std::move(*change));
  std::ranges::copy(more.premises, std::back_inserter(transaction.premises));
}

}  // namespace bailiff::rules
