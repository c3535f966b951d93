#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

/// The longest that reviews are gathered for one notice, with the pauses around that.
constexpr Millis time_to_tell = 2min;

bool is_with_a_person(const json::Value& attempt) {
  return at(attempt, "/provenance/transport") == "human";
}

/// Whether this list shows the panel undecided, with a seat that its reader could yet fill.
bool could_vote_on(const CallRecord& look, const json::Value& panel_id) {
  bool is_open = false;
  for (const json::Value& view : list_at(look.reply, "/handoffs")) {
    if (at(view, "/handoff_id") == panel_id && !at(view, "/result").is_null()) return false;
    if (at(view, "/seat_of") != panel_id) continue;
    if (text_at(view, "/result/provenance/reviewer") == look.caller) return false;
    is_open =
        is_open || (at(view, "/state") == "leased" && is_with_a_person(list_at(view, "/attempts").back()));
  }
  return is_open;
}

void check_votes_sealed(const Observations& observed, Findings& findings) {
  std::map<std::string, const CallRecord*> last_looks;
  for (const CallRecord* look : observed.acknowledged("list_handoffs")) {
    if (!look->caller.starts_with("person")) continue;
    const CallRecord* before = std::exchange(last_looks[look->caller], look);
    if (before == nullptr || before->ended > look->began) continue;
    for (const json::Value& seat : list_at(before->reply, "/handoffs")) {
      findings.require(at(seat, "/seat_of").is_null() || at(seat, "/result").is_null() ||
                           !could_vote_on(*look, at(seat, "/seat_of")),
                       "{} read the vote of {} before their own.", look->caller, label_of(seat));
    }
  }
}

/// A restart ends all holds, and a slow call lets one run out, so this is for a run with no faults.
void check_no_collision(const Observations& observed, Findings& findings) {
  for (const CallRecord* vote : observed.calls("answer_review")) {
    findings.require(
        at(vote->reply, "/ending") != "answered" && at(vote->reply, "/code") != "result_hash_conflict",
        "{} reviewed {} in vain, as another answered it.", vote->caller,
        observed.name(text_at(vote->request, "/attempt_id")));
  }
}

void check_notices(const Observations& observed, Findings& findings, bool had_faults) {
  std::map<std::string, std::int64_t> untold;
  for (const auto& [id, trail] : observed.trails()) {
    if (is_with_a_person(*trail.attempt)) ++untold[text_at(*trail.attempt, "/provenance/route")];
  }
  for (const NoticeRecord& notice : observed.history.notices) {
    const std::int64_t fresh = json::integer_at(notice.body, "new");
    findings.require(fresh > 0 && fresh <= json::integer_at(notice.body, "waiting"),
                     "A notice told of nothing new.");
    findings.require((untold[text_at(notice.body, "/route")] -= fresh) >= 0 || had_faults,
                     "A review was told of twice.");
  }
  if (had_faults) return;
  // Only a team is sent notices, and only a team asks for the next review.
  for (const CallRecord* next : observed.acknowledged("next_review")) {
    const std::string id = text_at(next->reply, "/attempt_id");
    const auto trail = observed.trails().find(id);
    if (trail == observed.trails().end() || trail->second.calls.empty()) continue;
    const CallRecord& answer = *trail->second.calls.front();
    findings.require(
        !answer.succeeded() || answer.began - next->ended < time_to_tell || !observed.history.notices.empty(),
        "Nobody was told that {} waited.", observed.name(id));
  }
}

}  // namespace

void check_reviews(const Observations& observed, Findings& findings) {
  const bool had_faults = !observed.history.first_strikes.empty();
  check_votes_sealed(observed, findings);
  if (!had_faults) check_no_collision(observed, findings);
  check_notices(observed, findings, had_faults);
}

}  // namespace bailiff::sim
