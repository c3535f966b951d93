#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

constexpr std::ptrdiff_t most_for_one_promise = 5;

void check_soundness(const Observations& observed, Findings& findings) {
  findings.require(at(observed.stored.audit, "/ok") == true, "`check` finds the store damaged: {}.",
                   text_at(observed.stored.audit, "/faults/0/detail"));
  for (const CallRecord& call : observed.history.calls)
    findings.require(call.status != 500, "A {} got status 500: {}", call.operation,
                     text_at(call.reply, "/detail"));
}

}  // namespace

std::string_view wording_of(Promise promise) {
  switch (promise) {
    case Promise::durability: return "Nothing that was acknowledged or shown is lost";
    case Promise::one_owner: return "A handoff has one owner at a time, for as long as its lease runs";
    case Promise::fencing: return "No stale owner's result is accepted";
    case Promise::frozen_question: return "A question and its fingerprint never change, and it is asked once";
    case Promise::validity: return "Nothing invalid becomes a result or is consumed";
    case Promise::finality: return "A valid answer is final, and attempts stop at their limit";
    case Promise::flagging: return "A pass is flagged if a discarded answer was negative";
    case Promise::once: return "Each receipt, checkpoint, event and effect happens once";
    case Promise::authority: return "No authority is gained";
    case Promise::spending:
      return "No call begins that could pass a cap, and none costs more than it is charged";
    case Promise::routing:
      return "A route that says no is left alone, and costs a job no attempt when it is to blame";
    case Promise::batches:
      return "A batch is bought once, its answers are collected, and no other program's is touched";
    case Promise::panels:
      return "Nobody votes twice, a tally is the count of its votes, and an appeal replaces nothing";
    case Promise::ladders:
      return "A ladder climbs only past a rung that has voted, and stops at the first that may decide";
    case Promise::carrying: return "A verdict follows its question, and no new name buys a second judge";
    case Promise::ledger: return "A fresh clone gets the same verdicts from a ledger, and no unsigned pass";
    case Promise::asides:
      return "A measurement or a spot check is owed to nobody, and no class is asked one question twice";
    case Promise::standing: return "An item stands as its verdict says, unless a spot check has rejected it";
    case Promise::reviews:
      return "People do not collide, read no vote before their own, and are told what waits";
    case Promise::erasure:
      return "Erased text is gone, is not asked or applied again, and was not still needed";
    case Promise::succession:
      return "One server is active at a time, and a deposed one commits and calls nothing";
    case Promise::soundness:
      return "The store passes its audit, and the server breaks no invariant of its own";
    case Promise::progress: return "Once the faults stop, all work finishes or waits for a stated reason";
    case Promise::expectation: return "The scenario ends as it expects";
  }
  return {};
}

void Findings::add(std::string detail) {
  if (std::ranges::count(all_, promise_, &Violation::promise) < most_for_one_promise &&
      std::ranges::count(all_, detail, &Violation::detail) == 0)
    all_.push_back({promise_, std::move(detail)});
}

std::vector<Violation> judge(const Observations& observed) {
  using enum Promise;
  std::vector<Violation> violations;
  for (const auto& [promise, check] : {std::pair(durability, &check_durability),
                                       {one_owner, &check_one_owner},
                                       {fencing, &check_fencing},
                                       {frozen_question, &check_frozen_question},
                                       {validity, &check_validity},
                                       {finality, &check_finality},
                                       {flagging, &check_flagging},
                                       {once, &check_once},
                                       {authority, &check_authority},
                                       {spending, &check_spending},
                                       {routing, &check_routing},
                                       {batches, &check_batches},
                                       {panels, &check_panels},
                                       {ladders, &check_ladders},
                                       {carrying, &check_carrying},
                                       {asides, &check_asides},
                                       {standing, &check_standing},
                                       {soundness, &check_soundness}}) {
    Findings findings(promise, violations);
    check(observed, findings);
  }
  return violations;
}

std::string title_of(const Trail& trail) {
  if (!trail.is_stored()) return "attempt " + trail.id;
  return fmt::format("attempt {} at {}", json::integer_at(*trail.attempt, "number"),
                     label_of(*trail.handoff));
}

std::vector<const json::Value*> views_in(const CallRecord& call) {
  std::vector<const json::Value*> views;
  if (!call.succeeded()) return views;
  if (json::find(call.reply, "fingerprint") != nullptr) views.push_back(&call.reply);
  for (const auto* list : {"handoffs", "open", "unconsumed"}) {
    for (const json::Value& view : json::elements(json::member(call.reply, list))) views.push_back(&view);
  }
  return views;
}

}  // namespace bailiff::sim
