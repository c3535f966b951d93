#include "rules/reviews/inbox.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "rules/authority/authority.hpp"
#include "rules/panels/seating.hpp"

namespace bailiff::rules {
namespace {

bool is_answered_by(const Caller& caller, const Attempt& attempt) {
  const Provenance& by = attempt.provenance;
  return attempt.status == AttemptStatus::valid &&
         (is_attempt_caller(caller.name)
              ? by.worker_session_id == "link/" + attempt.id
              : by.reviewer == caller.name && by.attested_by == Attestation::token);
}

Problem ended_as(std::string_view ending, std::string detail) {
  return {.code = Code::lease_lost, .detail = std::move(detail), .extra = {{"ending", ending}}};
}

}  // namespace

HandoffFilter with_people(const Limits& limits, HandoffKey after) {
  constexpr std::int64_t handoffs_per_read = 200;
  return {.state = State::leased,
          .transport = std::string(name_of(RouteKind::human)),
          .limits = limits,
          .after = after,
          .limit = handoffs_per_read};
}

const std::string& review_id_of(const Handoff& handoff) {
  return handoff.is_seat() ? handoff.ties->seat_of.value() : handoff.id;
}

bool may_answer_on(const Route& route, const Caller& caller, const Handoff& handoff,
                   std::string_view worker_class) {
  const bool is_listed = route.reviewers.empty() || std::ranges::count(route.reviewers, caller.name) > 0;
  const bool is_author =
      handoff.independent && std::ranges::count(handoff.askers, caller.name, &Asker::caller) > 0;
  return is_listed && !is_author && !check_worker_class(caller, worker_class) &&
         !check_reach(caller, handoff);
}

bool may_review(const Caller& caller, const Handoff& handoff, const Attempt& attempt,
                const std::vector<Route>& routes) {
  if (attempt.provenance.transport != name_of(RouteKind::human)) return false;
  if (is_attempt_caller(caller.name)) return caller.name == attempt.owner;
  const auto route = std::ranges::find(routes, attempt.provenance.route.value_or(""), &Route::name);
  return route != routes.end() && may_answer_on(*route, caller, handoff, handoff.worker_class);
}

Review::Review(const Caller& caller, const Handoff& handoff, const Attempt& named,
               const std::vector<Route>& routes)
    : caller_(caller), named_{&handoff, &named} {
  std::vector<Seat> all{named_};
  // An attempt that has run out, or was withdrawn, gives no say over another.
  const bool may_move = named.status == AttemptStatus::active || named.status == AttemptStatus::valid;
  if (const Handoff* panel = handoff.seated_on(); panel != nullptr && may_move) {
    all.clear();
    for (const PanelSeat& place : panel->panel()->seats) {
      const Handoff* seat = handoff.kin_named(place.handoff_id);
      if (seat != nullptr && !seat->attempts.empty()) all.push_back({seat, &seat->attempts.back()});
    }
  }
  for (const Seat& seat : all) {
    if (!may_review(caller, *seat.handoff, *seat.attempt, routes)) continue;
    if (is_answered_by(caller, *seat.attempt)) own_vote_ = seat;
    if (seat.attempt->status == AttemptStatus::active) open_.push_back(seat);
    if (seat.attempt->status == AttemptStatus::cancelled) cancelled_.push_back(seat);
  }
  if (own_vote_ || has_voted(caller.name, handoff)) open_.clear();
}

Holds::Seats Review::seats() const {
  Holds::Seats ids;
  for (const Seat& seat : open_)
    ids.insert(seat.attempt->id == named_.attempt->id ? ids.begin() : ids.end(), seat.attempt->id);
  return ids;
}

Problem Review::ended() const {
  const Attempt& named = *named_.attempt;
  const Handoff* panel = named_.handoff->seated_on();
  const bool is_link = is_attempt_caller(caller_.name);
  if (!is_link && (own_vote_ || has_voted(caller_.name, *named_.handoff)))
    return ended_as("voted", fmt::format("This question has been answered by {}.", caller_.name));
  if (named.status == AttemptStatus::expired)
    return ended_as("expired", "The time for this review has run out.");
  const bool is_answered = named.status == AttemptStatus::valid;
  if (panel != nullptr && panel->result && !(is_link && is_answered))
    return ended_as("decided", "The panel has decided, and needs no more votes.");
  if (!is_answered || !cancelled_.empty()) return ended_as("withdrawn", "This review has been withdrawn.");
  const std::string by = named.provenance.reviewer.value_or("someone else");
  Problem problem = ended_as("answered", fmt::format("This question has been answered by {}.", by));
  problem.extra.insert({{"answered_by", by}, {"attested_by", name_of(named.provenance.attested_by)}});
  return problem;
}

Expected<Review::Seat> Review::seat_for(const Hash& answer, Holds& holds, Instant now) const {
  if (is_open()) {
    const std::string id = holds.take_to_answer(seats(), caller_.name, now);
    return *std::ranges::find(open_, id, [](const Seat& seat) { return seat.attempt->id; });
  }
  const bool is_taken = named_.attempt->status == AttemptStatus::valid;
  // It may be repeating a vote whose reply was lost. Otherwise a second vote is refused as such.
  if (own_vote_) return is_taken || own_vote_->attempt->answer.value().hash == answer ? *own_vote_ : named_;
  // A vote that the panel did not need is no second answer to another's seat, which it would flag.
  if (!is_taken || !named_.handoff->is_seat() || is_attempt_caller(caller_.name)) return named_;
  if (cancelled_.empty()) return ended();
  return cancelled_.front();
}

}  // namespace bailiff::rules
