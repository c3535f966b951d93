#include <set>

#include "platform/text.hpp"
#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

using Marks = std::set<std::string>;

bool has_carried_vote(const Observations& observed, const json::Value& panel) {
  return std::ranges::any_of(list_at(panel, "/panel/seats"), [&](const json::Value& seat) {
    return is_carried(observed.source(text_at(seat, "/handoff_id")));
  });
}

/// One panel and its seats.
class Bench {
 public:
  Bench(const Observations& observed, Findings& findings, const json::Value& panel)
      : observed_(observed), findings_(findings), panel_(panel), name_(label_of(panel)) {
    for (const json::Value& seat : list_at(panel, "/panel/seats")) {
      const json::Value& stored = observed.source(text_at(seat, "/handoff_id"));
      if (at(seat, "/tie_break") == true)
        (stored.is_null() ? may_open_tie_break_ : has_opened_tie_break_) = true;
      // Votes that are carried can decide it before the other seats open.
      if ((at(seat, "/tie_break") == true || is_ladder(panel) || has_carried_vote(observed, panel)) &&
          at(seat, "/handoff_id").is_null())
        continue;
      if (findings.require(at(stored, "/fingerprint") == at(panel, "/fingerprint") &&
                               at(stored, "/seat_of") == at(panel, "/handoff_id") &&
                               at(stored, "/askers") == at(panel, "/askers"),
                           "A seat of {} is gone, or has another question or other askers.", name_))
        seats_.push_back(&stored);
    }
  }

  void check() {
    check_voters();
    // It counts in another way, and has a checker for that.
    if (is_ladder(panel_)) return;
    is_carried(panel_) ? check_rule_of_origin() : check_rule();
    check_count();
    if (has_opened_tie_break_ && !is_carried(*seats_.back())) check_tie_break();
  }

 private:
  struct Count {
    std::int64_t positive = 0;
    std::int64_t others = 0;
  };

  [[nodiscard]] std::int64_t needed() const { return json::integer_at(at(panel_, "/panel"), "votes_needed"); }
  [[nodiscard]] std::int64_t size() const { return std::ssize(list_at(panel_, "/panel/seats")); }

  /// Empty while it is undecided.
  [[nodiscard]] std::string verdict_of(Count count) const {
    if (count.positive >= needed()) return "pass";
    return size() - count.others < needed() ? "reject" : "";
  }

  void check_rule() {
    for (const CallRecord* call : observed_.acknowledged("submit")) {
      if (call->status != 201 || at(call->reply, "/handoff_id") != at(panel_, "/handoff_id")) continue;
      const json::Value& rule = at(call->request, "/panel");
      const auto seats = std::ssize(list_at(rule, "/seats")) + (at(rule, "/tie_break").is_null() ? 0 : 1);
      findings_.require(size() == seats && needed() == json::integer_at(rule, "votes_needed", seats / 2 + 1),
                        "The panel of {} has another rule than it was submitted with.", name_);
    }
  }

  void check_rule_of_origin() {
    const json::Value& rule = at(origin_of(observed_, panel_), "/panel");
    findings_.require(
        size() == std::ssize(list_at(rule, "/seats")) && needed() == json::integer_at(rule, "votes_needed"),
        "The panel of {} has another rule than gave its verdict.", name_);
  }

  [[nodiscard]] Marks marks_of(const json::Value& attempt, const json::Value& facts) const {
    const json::Value& by = at(attempt, "/provenance");
    Marks marks;
    const auto add = [&](std::string_view kind, const json::Value& name) {
      if (name.is_string()) marks.insert(fmt::format("{} {}", kind, json::string_of(name)));
    };
    const bool is_by_hand = at(by, "/reviewer").is_string();
    add("session", at(by, "/worker_session_id"));
    if (at(by, "/response_id").is_string()) {
      marks.insert(fmt::format("response {} of {} {} with {}", text_at(by, "/response_id"),
                               text_at(by, "/provider"), text_at(by, "/model"),
                               text_at(attempt, "/answer/hash")));
    }
    add("caller",
        at(by, "/attested_by") == "token" && !is_by_hand ? at(facts, "/owner") : at(by, "/reviewer"));
    if (at(panel_, "/panel/different_models") != true) return marks;
    for (const auto* member : {"/model", "/requested_model"})
      add("model",
          at(by, member).is_null() ? json::Value() : json::Value(text::ascii_lower(text_at(by, member))));
    if (!is_by_hand) add("route", at(by, "/route"));
    return marks;
  }

  /// The seats' journal entries, in the order of their commits.
  [[nodiscard]] Observations::Entries entries() const {
    Observations::Entries all;
    for (const json::Value* seat : seats_)
      std::ranges::copy(observed_.entries(text_at(*seat, "/handoff_id")), std::back_inserter(all));
    std::ranges::sort(all, {}, [](const json::Value* entry) { return json::integer_at(*entry, "sequence"); });
    return all;
  }

  void check_voters() {
    Marks voted;
    // What each running attempt is known by from its start.
    std::map<std::string, Marks> sitting;
    for (const json::Value* entry : entries()) {
      const auto trail = observed_.trails().find(text_at(*entry, "/facts/attempt_id"));
      if (trail == observed_.trails().end()) continue;
      const json::Value& attempt = *trail->second.attempt;
      Marks marks = marks_of(attempt, at(*entry, "/facts"));
      const auto has_voted = [&](const std::string& mark) { return voted.contains(mark); };
      if (at(*entry, "/action") == "claimed" &&
          !has({"human", "relay"}, at(attempt, "/provenance/transport"))) {
        std::erase_if(marks, [](const std::string& mark) {
          return mark.starts_with("model ") || mark.starts_with("response ");
        });
        const auto is_sitting = [&](const std::string& mark) {
          return std::ranges::any_of(sitting, [&](const auto& other) { return other.second.contains(mark); });
        };
        findings_.require(std::ranges::none_of(marks, has_voted) && std::ranges::none_of(marks, is_sitting),
                          "{} went to someone who had another seat.", title_of(trail->second));
        sitting[trail->first] = marks;
      }
      if (at(*entry, "/facts/status") != "active") sitting.erase(trail->first);
      if (at(*entry, "/action") == "attempt_ended" && at(*entry, "/facts/code") == "second_vote")
        findings_.require(std::ranges::any_of(marks, has_voted),
                          "{} was refused as a second vote, and was none.", title_of(trail->second));
      if (at(*entry, "/action") != "validated") continue;
      for (const std::string& mark : marks)
        findings_.require(voted.insert(mark).second, "The {} fills two seats of {}.", mark, name_);
    }
  }

  void check_count() {
    Count count;
    std::int64_t clean = 0;
    json::Array hashes;
    bool is_sitting = false;
    for (const json::Value* seat : seats_) {
      is_sitting = is_sitting || has({"queued", "leased"}, at(*seat, "/state"));
      if (at(*seat, "/result").is_null()) continue;
      const bool is_positive = at(*seat, "/result/polarity") == "positive";
      ++(is_positive ? count.positive : count.others);
      clean += is_positive && !has(list_at(*seat, "/flags"), "discarded_negative") ? 1 : 0;
      hashes.push_back(at(*seat, "/result/result_hash"));
    }
    const std::string state = text_at(panel_, "/state");
    const std::string due = is_sitting || state == "cancelled" ? "" : verdict_of(count);
    findings_.require(text_at(panel_, "/result/verdict") == due,
                      "The votes on {} come to '{}', and its tally to '{}'.", name_, due,
                      text_at(panel_, "/result/verdict"));
    findings_.require(is_sitting == (state == "queued"), "{} is {}, which does not fit its seats.", name_,
                      state);
    const bool one_more_could_decide = !verdict_of({count.positive + 1, count.others}).empty() ||
                                       !verdict_of({count.positive, count.others + 1}).empty();
    findings_.require(state != "failed" || !may_open_tie_break_ || !one_more_could_decide,
                      "{} has failed without opening its tie-break.", name_);
    if (due.empty()) return;
    json::Array counted;
    for (const json::Value& vote : list_at(panel_, "/result/output/votes"))
      counted.push_back(at(vote, "/result_hash"));
    findings_.require(counted == hashes, "The tally of {} lists other votes than its seats gave.", name_);
    findings_.require(
        has(list_at(panel_, "/flags"), "discarded_negative") == (due == "pass" && clean < needed()),
        "{} is not flagged as its votes are.", name_);
  }

  void check_tie_break() {
    const std::string id = text_at(*seats_.back(), "/handoff_id");
    std::map<std::string, std::string> states;
    Count count;
    for (const json::Value* entry : entries()) {
      if (text_at(*entry, "/subject") == id) break;
      states[text_at(*entry, "/subject")] = text_at(*entry, "/facts/state");
      if (at(*entry, "/action") == "validated")
        ++(at(*entry, "/facts/answer/polarity") == "positive" ? count.positive : count.others);
    }
    const auto is_open = [](const auto& seat) { return seat.second == "queued" || seat.second == "leased"; };
    findings_.require(verdict_of(count).empty() && std::ranges::none_of(states, is_open),
                      "The tie-break of {} opened before the other seats had left it undecided.", name_);
  }

  const Observations& observed_;
  Findings& findings_;
  const json::Value& panel_;
  std::string name_;
  std::vector<const json::Value*> seats_;
  bool may_open_tie_break_ = false;
  bool has_opened_tie_break_ = false;
};

void check_appeal(const Observations& observed, Findings& findings, const CallRecord& call) {
  const json::Value& first = observed.source(text_at(call.request, "/handoff_id"));
  const json::Value& second = observed.source(text_at(call.reply, "/handoff_id"));
  findings.require(!at(first, "/result").is_null() &&
                       at(first, "/fingerprint") == at(second, "/fingerprint") &&
                       at(first, "/appealed_as/handoff_id") == at(call.reply, "/handoff_id") &&
                       at(second, "/appeal_of/handoff_id") == at(first, "/handoff_id"),
                   "{} and its appeal do not show each other.", label_of(first));
  findings.require(call.status != 201 || (at(second, "/appeal_of/reason") == at(call.request, "/reason") &&
                                          text_at(second, "/appeal_of/caller") == call.caller),
                   "The appeal of {} does not record who asked, and why.", label_of(first));
}

void check_judge_is_new(const Observations& observed, Findings& findings, const json::Value& appeal) {
  std::vector<const json::Value*> earlier;
  for (const json::Value* one = &appeal; !at(*one, "/appeal_of").is_null();)
    one = earlier.emplace_back(&observed.source(text_at(*one, "/appeal_of/handoff_id")));
  for (const json::Value& seat : list_at(*earlier.back(), "/panel/seats"))
    earlier.push_back(&observed.source(text_at(seat, "/handoff_id")));
  const auto asked = observed.entries(text_at(appeal, "/handoff_id"), "submitted");
  for (const json::Value& other : observed.stored.handoffs) {
    if (at(other, "/fingerprint") != at(appeal, "/fingerprint") || !at(other, "/panel").is_null() ||
        is_carried(appeal) || is_measurement(other) || base_gate_of(other) != base_gate_of(appeal))
      continue;
    for (const json::Value* ruled : observed.entries(text_at(other, "/handoff_id"), "validated")) {
      if (!asked.empty() &&
          json::integer_at(*ruled, "sequence") < json::integer_at(*asked.front(), "sequence"))
        earlier.push_back(&other);
    }
  }
  const Marks own = judge_of(appeal);
  for (const json::Value* ruled : earlier) {
    for (const std::string& mark : judge_of(*ruled))
      findings.require(!own.contains(mark), "The {} ruled on {}, and heard its appeal.", mark,
                       label_of(*ruled));
  }
}

}  // namespace

void check_panels(const Observations& observed, Findings& findings) {
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (!at(handoff, "/panel").is_null() && at(handoff, "/follows").is_null())
      Bench(observed, findings, handoff).check();
    if (!at(handoff, "/appeal_of").is_null()) check_judge_is_new(observed, findings, handoff);
  }
  for (const CallRecord* call : observed.acknowledged("appeal")) check_appeal(observed, findings, *call);
}

}  // namespace bailiff::sim
