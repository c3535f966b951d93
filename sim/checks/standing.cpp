#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

bool rejects(const json::Value& handoff) {
  return at(handoff, "/result/polarity") == "negative";
}

/// The last of its appeals that has been heard, or else itself.
const json::Value& after_appeals(const Observations& observed, const json::Value& handoff) {
  const json::Value* last = &handoff;
  while (!at(observed.source(text_at(*last, "/appealed_as/handoff_id")), "/result").is_null())
    last = &observed.source(text_at(*last, "/appealed_as/handoff_id"));
  return *last;
}

bool has_negative_reply(const json::Value& handoff) {
  return std::ranges::any_of(list_at(handoff, "/attempts"), [](const json::Value& attempt) {
    return at(attempt, "/answer/polarity") == "negative" ||
           at(attempt, "/late_answer/polarity") == "negative";
  });
}

/// Whether the ruling is a reject, by the very answer that this spot check has. One appeal then serves both.
bool is_its_own_reject(const Observations& observed, const json::Value& ruling, const json::Value& check) {
  const auto is_same = [&](const json::Value& vote) {
    return at(vote, "/result/result_hash") == at(check, "/result/result_hash") &&
           at(vote, "/result/provenance/worker_session_id") ==
               at(check, "/result/provenance/worker_session_id");
  };
  return rejects(ruling) &&
         (is_same(ruling) ||
          std::ranges::any_of(list_at(ruling, "/panel/seats"), [&](const json::Value& seat) {
            return is_same(observed.source(text_at(seat, "/handoff_id")));
          }));
}

/// What the others on a ruling's question mean for its item.
struct Others {
  /// Some spot check's reject has been overturned under none of its names.
  bool must_reject = false;
  /// Some spot check's reject has yet to be overturned under one of its names.
  bool may_reject = false;
  bool may_flag = false;
};

Others others_on(const Observations& observed, const json::Value& ruling) {
  Others others;
  std::map<std::string, bool> stands_at_gate;
  for (const json::Value& other : observed.stored.handoffs) {
    if (at(other, "/fingerprint") != at(ruling, "/fingerprint")) continue;
    if (!is_aside(other))
      others.may_flag = others.may_flag || has_negative_reply(other) || !list_at(other, "/flags").empty();
    if (!is_aside(other) || is_measurement(other) || base_gate_of(other) != base_gate_of(ruling) ||
        !rejects(other))
      continue;
    const bool stands = rejects(after_appeals(observed, other));
    stands_at_gate.try_emplace(text_at(other, "/task_or_gate"), true).first->second &=
        stands && !is_its_own_reject(observed, ruling, other);
    others.may_reject = others.may_reject || stands;
  }
  others.must_reject = std::ranges::any_of(stands_at_gate, [](const auto& gate) { return gate.second; });
  return others;
}

/// `ruling` is what the item's record names.
void check_item(const Observations& observed, Findings& findings, const json::Value& item,
                const json::Value& ruling) {
  const json::Value& shown = observed.source(text_at(item, "/handoff_id"));
  const std::string name = text_at(item, "/resource_id");
  const bool shows_spot_check = is_aside(shown) && !is_measurement(shown) && rejects(shown) &&
                                at(shown, "/fingerprint") == at(ruling, "/fingerprint");
  if (!findings.require(
          at(ruling, "/resource_id") == at(item, "/resource_id") && (&shown == &ruling || shows_spot_check),
          "{} stands by a handoff that is not its own.", name))
    return;
  const Others others = others_on(observed, ruling);
  const json::Value& last = after_appeals(observed, ruling);
  std::set<std::string> due{rejects(last)                                   ? "reject"
                            : !at(last, "/result").is_null()                ? "pass"
                            : has({"queued", "leased"}, at(last, "/state")) ? "waiting"
                                                                            : "failed"};
  if (due.contains("pass") && others.may_flag) due.insert("flagged");
  if (others.may_reject) due.insert("reject");
  const std::string standing = text_at(item, "/standing");
  findings.require(due.contains(standing), "{} stands as {}, which its handoff does not bear out.", name,
                   standing);
  findings.require(!others.must_reject || standing == "reject",
                   "{} stands as {}, though a spot check has rejected it.", name, standing);
}

void check_items_kept(const Observations& observed, Findings& findings) {
  std::multiset<std::string> names;
  for (const json::Value& item : observed.stored.items) names.insert(text_at(item, "/resource_id"));
  for (const CallRecord* call : observed.acknowledged("submit")) {
    if (at(call->request, "/item").is_null() || !at(call->request, "/item/aside").is_null()) continue;
    const std::string name = text_at(call->request, "/resource_id");
    const bool may_have_moved = std::ranges::any_of(observed.calls("submit"), [&](const CallRecord* other) {
      return text_at(other->request, "/item/formerly") == name;
    });
    findings.require(names.count(name) == 1 || (may_have_moved && names.count(name) == 0),
                     "{} was acknowledged as an item, and stands {} times.", name, names.count(name));
  }
}

}  // namespace

void check_standing(const Observations& observed, Findings& findings) {
  std::map<std::pair<std::string, std::string>, std::string> last_asked;
  const auto name_in = [](const json::Value& record) {
    return std::pair(text_at(record, "/task_or_gate"), text_at(record, "/resource_id"));
  };
  for (const json::Value& entry : observed.stored.journal) {
    if (at(entry, "/action") == "item_asked")
      last_asked[name_in(at(entry, "/facts"))] = text_at(entry, "/facts/handoff_id");
  }
  for (const json::Value& item : observed.stored.items)
    check_item(observed, findings, item, observed.source(last_asked[name_in(item)]));
  check_items_kept(observed, findings);
}

void check_boards(const Ask& ask, Findings& findings) {
  const auto standings = [&] {
    std::multiset<std::pair<std::string, std::string>> all;
    for (const json::Value& item : whole_list(ask, "get_standing", "items"))
      all.emplace(text_at(item, "/resource_id"), text_at(item, "/standing"));
    return all;
  };
  const auto head = [&] { return at(ask("export", {{"resource_id", "no such item"}}), "/journal_head"); };
  const json::Value before = head();
  const auto due = standings();
  std::multiset<std::pair<std::string, std::string>> shown;
  const json::Value gates = ask("list_gates", {});
  for (const json::Value& gate : list_at(gates, "/gates")) {
    for (const auto& total : json::members(at(gate, "/totals"))) {
      if (total.value() == 0) continue;
      const json::Value board =
          ask("get_board",
              {{"task_or_gate", at(gate, "/task_or_gate")}, {"standing", total.key()}, {"limit", 1000}});
      if (!at(board, "/next_offset").is_null()) return;
      for (const json::Value& item : list_at(board, "/items"))
        shown.emplace(text_at(item, "/resource_id"), total.key());
    }
  }
  findings.require(shown == due || head() != before, "The board does not show the items as they stand.");
}

}  // namespace bailiff::sim
