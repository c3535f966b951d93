#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

/// The rungs of a submit, as a view shows them. The second seat of a class on a rung is `CLASS-2`.
json::Array rungs_asked_for(const json::Value& request) {
  json::Array rungs;
  for (const json::Value& rung : list_at(request, "/panel/rungs")) {
    std::map<std::string, int> seen;
    json::Array names;
    for (const std::string& name : json::strings_of(at(rung, "/seats")))
      names.emplace_back(++seen[name] == 1 ? name : fmt::format("{}-{}", name, seen[name]));
    json::Array decides;
    for (const auto* verdict : {"pass", "reject"}) {
      if (at(rung, "/decides").is_null() || has(list_at(rung, "/decides"), verdict))
        decides.emplace_back(verdict);
    }
    rungs.emplace_back(json::Object{{"seats", std::move(names)}, {"decides", std::move(decides)}});
  }
  return rungs;
}

void check_rungs_kept(const Observations& observed, Findings& findings) {
  for (const CallRecord* call : observed.acknowledged("submit")) {
    const json::Value& stored = observed.source(text_at(call->reply, "/handoff_id"));
    if (call->status != 201 || stored.is_null() || is_carried(stored)) continue;
    findings.require(list_at(stored, "/panel/rungs") == rungs_asked_for(call->request),
                     "{} has other rungs than it was submitted with.", label_of(stored));
  }
  for (const json::Value& handoff : observed.stored.handoffs) {
    findings.require(!is_carried(handoff) ||
                         at(handoff, "/panel/rungs") == at(origin_of(observed, handoff), "/panel/rungs"),
                     "{} has other rungs than gave its verdict.", label_of(handoff));
  }
}

class Ladder {
 public:
  Ladder(const Observations& observed, Findings& findings, const json::Value& ladder)
      : observed_(observed), findings_(findings), ladder_(ladder), name_(label_of(ladder)) {
    for (const json::Value& seat : list_at(ladder, "/panel/seats"))
      seats_[text_at(seat, "/name")] = &observed.source(text_at(seat, "/handoff_id"));
  }

  void check() {
    const Climb climb = climb_with(votes_before(INT64_MAX));
    check_state(climb);
    if (!at(ladder_, "/result").is_null()) check_tally(climb);
    for (const auto& [name, seat] : seats_) {
      if (!seat->is_null()) check_opening(name, *seat);
    }
  }

 private:
  /// `pass` or `reject`, by the name of the seat.
  using Votes = std::map<std::string, std::string>;

  /// How far some votes take it.
  struct Climb {
    /// From 1.
    std::int64_t rung = 0;
    std::vector<std::string> seats;
    /// Empty while it is undecided.
    std::string verdict;
    /// The seats of the rungs below.
    std::set<std::string> passed;
  };

  [[nodiscard]] Votes votes_before(std::int64_t sequence) const {
    Votes votes;
    for (const auto& [name, seat] : seats_) {
      if (sequence_of(observed_, *seat, "validated") < sequence)
        votes[name] = at(*seat, "/result/polarity") == "positive" ? "pass" : "reject";
    }
    return votes;
  }

  [[nodiscard]] Climb climb_with(const Votes& votes) const {
    Climb climb;
    for (const json::Value& rung : list_at(ladder_, "/panel/rungs")) {
      ++climb.rung;
      climb.passed.insert(climb.seats.begin(), climb.seats.end());
      climb.seats = json::strings_of(at(rung, "/seats"));
      std::set<std::string> said;
      for (const std::string& seat : climb.seats) {
        if (!votes.contains(seat)) return climb;
        said.insert(votes.at(seat));
      }
      if (said.size() != 1 || !has(list_at(rung, "/decides"), json::Value(*said.begin()))) continue;
      climb.verdict = *said.begin();
      break;
    }
    return climb;
  }

  void check_state(const Climb& climb) {
    const std::string state = text_at(ladder_, "/state");
    const std::string verdict = text_at(ladder_, "/result/verdict");
    findings_.require(verdict == climb.verdict, "The votes on {} come to '{}', and its tally to '{}'.", name_,
                      climb.verdict, verdict);
    const auto is_open = [](const auto& seat) {
      return has({"queued", "leased"}, at(*seat.second, "/state"));
    };
    findings_.require(std::ranges::any_of(seats_, is_open) == (state == "queued"),
                      "{} is {}, which does not fit its seats.", name_, state);
    for (const std::string& seat : climb.seats) {
      findings_.require(!seats_.at(seat)->is_null(), "{} has got to rung {}, and never opened its seat {}.",
                        name_, climb.rung, seat);
    }
  }

  void check_tally(const Climb& climb) {
    const std::int64_t named = json::integer_at(at(ladder_, "/result/output"), "rung");
    findings_.require(named == climb.rung, "Rung {} decides {}, and its tally names rung {}.", climb.rung,
                      name_, named);
    json::Array given;
    Votes with_discards = votes_before(INT64_MAX);
    for (const json::Value& place : list_at(ladder_, "/panel/seats")) {
      const json::Value& seat = *seats_.at(text_at(place, "/name"));
      if (!at(seat, "/result").is_null()) given.push_back(at(seat, "/result/result_hash"));
      if (has(list_at(seat, "/flags"), "discarded_negative"))
        with_discards[text_at(place, "/name")] = "reject";
    }
    json::Array counted;
    for (const json::Value& vote : list_at(ladder_, "/result/output/votes"))
      counted.push_back(at(vote, "/result_hash"));
    findings_.require(counted == given, "The tally of {} lists other votes than its seats gave.", name_);
    findings_.require(has(list_at(ladder_, "/flags"), "discarded_negative") ==
                          (climb.verdict == "pass" && climb_with(with_discards).verdict != "pass"),
                      "{} is not flagged as its votes are.", name_);
  }

  void check_opening(const std::string& name, const json::Value& seat) {
    const std::int64_t opened = sequence_of(observed_, seat, "submitted");
    // A vote that is known already is taken at once, on any rung.
    if (is_carried(seat) && sequence_of(observed_, seat, "validated") == opened + 1) return;
    const Climb climb = climb_with(votes_before(opened));
    if (!findings_.require(std::ranges::count(climb.seats, name) > 0,
                           "{} opened before the rungs below had voted and left it undecided.",
                           label_of(seat)))
      return;
    std::int64_t last_vote = 0;
    for (const std::string& lower : climb.passed)
      last_vote = std::max(last_vote, sequence_of(observed_, *seats_.at(lower), "validated"));
    findings_.require(last_vote == 0 || is_one_commit(last_vote, opened),
                      "{} did not open in the commit of the last vote below it.", label_of(seat));
  }

  /// The entries of a commit follow each other, have one time, and are all about the ladder or its seats.
  [[nodiscard]] bool is_one_commit(std::int64_t first, std::int64_t last) const {
    const json::Array& journal = observed_.stored.journal;
    return std::all_of(journal.begin() + first - 1, journal.begin() + last, [&](const json::Value& entry) {
      const json::Value& subject = observed_.source(text_at(entry, "/subject"));
      return at(entry, "/at") == at(journal[first - 1], "/at") && &ruling_of(observed_, subject) == &ladder_;
    });
  }

  const Observations& observed_;
  Findings& findings_;
  const json::Value& ladder_;
  std::string name_;
  /// By name; JSON null for one that has not opened.
  std::map<std::string, const json::Value*> seats_;
};

}  // namespace

void check_ladders(const Observations& observed, Findings& findings) {
  check_rungs_kept(observed, findings);
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (is_ladder(handoff) && at(handoff, "/follows").is_null()) Ladder(observed, findings, handoff).check();
  }
}

}  // namespace bailiff::sim
