#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

void check_kept_aside(Findings& findings, const json::Value& aside) {
  const std::string name = label_of(aside);
  findings.require(list_at(aside, "/owed_to").empty(), "{} is owed to a consumer.", name);
  findings.require(!is_measurement(aside) || at(aside, "/appealed_as").is_null(), "{} was appealed.", name);
  // Its gate names its class, and a later judge adds to that.
  findings.require(
      (text_at(aside, "/task_or_gate") + "#")
              .find(fmt::format("#{}#", text_at(aside, "/target_worker_class"))) != std::string::npos,
      "{} was put to another class than it names.", name);
}

void check_out_of_sight(const Observations& observed, Findings& findings) {
  for (const json::Value& entry : observed.stored.journal) {
    if (at(entry, "/action") != "item_asked") continue;
    const json::Value& handoff = observed.source(text_at(entry, "/facts/handoff_id"));
    findings.require(!is_aside(handoff), "An item was recorded as standing by {}.", label_of(handoff));
  }
  for (const CallRecord* call : observed.acknowledged("get_session")) {
    for (const json::Value* view : views_in(*call)) {
      const json::Value& handoff = observed.source(text_at(*view, "/handoff_id"));
      findings.require(!is_aside(handoff), "A session listed {} as work of its own.", label_of(handoff));
    }
  }
}

/// A retry revives what a handoff follows at its own gate. That of an aside leaves the item's asking alone.
void check_retries(const Observations& observed, Findings& findings, const json::Value& handoff) {
  if (observed.entries(text_at(handoff, "/handoff_id"), "retried").empty()) return;
  const auto is_at_its_gate = [&](const CallRecord* call) {
    const json::Value& meant = ruling_of(observed, observed.source(text_at(call->request, "/handoff_id")));
    return at(meant, "/fingerprint") == at(handoff, "/fingerprint") &&
           at(meant, "/task_or_gate") == at(ruling_of(observed, handoff), "/task_or_gate");
  };
  findings.require(std::ranges::any_of(observed.calls("retry"), is_at_its_gate),
                   "{} was revived by a retry at another gate.", label_of(handoff));
}

void check_owed_once(const Observations& observed, Findings& findings) {
  std::map<std::pair<std::string, const json::Value*>, const json::Value*> firsts;
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (!is_carried(handoff) || list_at(handoff, "/owed_to").empty()) continue;
    const json::Value& answered = first_hand_of(observed, handoff);
    const json::Value& first =
        *firsts.try_emplace({text_at(handoff, "/task_or_gate"), &answered}, &handoff).first->second;
    findings.require(&first == &handoff, "The answer to {} is owed to the consumers as {} and as {}.",
                     label_of(answered), label_of(first), label_of(handoff));
  }
}

/// Whether whoever gave `answered` may have another seat of this one's panel, by a vote that was carried.
bool may_sit_elsewhere(const Observations& observed, const json::Value& seat, const json::Value& answered) {
  const auto owner_of = [&](const json::Value& handoff) {
    return text_at(*observed.entries(text_at(handoff, "/handoff_id"), "validated").at(0), "/facts/owner");
  };
  const auto is_its_judge = [&](const json::Value& place) {
    const json::Value& other = observed.source(text_at(place, "/handoff_id"));
    if (!is_carried(other)) return false;
    const std::set<std::string> marks = judge_of(other);
    return owner_of(other) == owner_of(answered) ||
           std::ranges::any_of(judge_of(answered), [&](const auto& mark) { return marks.contains(mark); });
  };
  return std::ranges::any_of(list_at(ruling_of(observed, seat), "/panel/seats"), is_its_judge);
}

/// Whether a repeat of its submit may have given it another class than it began with.
bool may_have_changed_class(const Observations& observed, const json::Value& ruling) {
  return std::ranges::any_of(observed.entries(text_at(ruling, "/handoff_id")), [](const json::Value* entry) {
    const json::Array& replaced = list_at(*entry, "/facts/replaced");
    return has(replaced, "target_worker_class") || has(replaced, "panel");
  });
}

/// All of `askings` put one question to one class, at one gate or at those that come from it.
void check_asked_once(const Observations& observed, Findings& findings,
                      const std::vector<const json::Value*>& askings) {
  for (const json::Value* first : askings) {
    if (at(*first, "/result").is_null() || is_carried(*first)) continue;
    const std::int64_t answered = sequence_of(observed, *first, "validated");
    for (const json::Value* other : askings) {
      const json::Value& ruling = ruling_of(observed, *other);
      if (sequence_of(observed, ruling, "submitted") < answered ||
          observed.entries(text_at(*other, "/handoff_id"), "claimed").empty())
        continue;
      findings.require(
          (at(*first, "/result/polarity") != "negative" && may_refuse_pass(observed, ruling)) ||
              may_sit_elsewhere(observed, *other, *first) || may_have_changed_class(observed, ruling),
          "{} was put to a class that had answered its question as {}.", label_of(*other), label_of(*first));
    }
  }
}

}  // namespace

void check_asides(const Observations& observed, Findings& findings) {
  std::map<std::array<std::string, 3>, std::vector<const json::Value*>> by_question_and_class;
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (is_aside(handoff)) check_kept_aside(findings, handoff);
    check_retries(observed, findings, handoff);
    if (at(handoff, "/semantic") != true || !at(handoff, "/panel").is_null() ||
        !at(handoff, "/appeal_of").is_null())
      continue;
    by_question_and_class[{base_gate_of(handoff), text_at(handoff, "/fingerprint"),
                           text_at(handoff, "/target_worker_class")}]
        .push_back(&handoff);
  }
  for (const auto& [key, askings] : by_question_and_class) check_asked_once(observed, findings, askings);
  check_out_of_sight(observed, findings);
  check_owed_once(observed, findings);
}

}  // namespace bailiff::sim
