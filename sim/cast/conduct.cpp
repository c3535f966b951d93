#include "sim/cast/conduct.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff::sim {
namespace {

/// The private part of a handoff that has one, so the checkers can tell if that gets out.
constexpr std::string_view gold_answer = "the-gold-answer";

std::string garbled(json::Object output, bool can_leak, Dice& dice) {
  const std::string verdict = json::string_at(output, "verdict");
  json::Object pass = output;
  pass["verdict"] = "pass";
  switch (dice.below(can_leak ? 9 : 7)) {
    case 0: return "I found much to admire here.";
    case 4:
      return verdict == "reject" ? "REJECT. The miller is dead." : "Nothing to reject, so I would pass it.";
    case 5: return fmt::format("<thought>{}</thought>\nI {} this chapter.", json::write(pass), verdict);
    case 6: return fmt::format("Verdict: reject\n{}", json::write(pass));
    case 1: output["verdict"] = 7; break;
    case 2: output.erase("reason"); break;
    case 3: output["score"] = 9; break;
    default: output["reason"] = gold_answer;
  }
  return json::write(output);
}

std::string wrapped(const json::Object& output, Dice& dice) {
  return fmt::format(fmt::runtime(dice.pick({"{0}", "{0}", "```json\n{0}\n```",
                                             "<think>Let me see.</think>{0}", "[THINK]{1}[/THINK]{0}",
                                             "{1}\n</think>\n{0}", "Nothing to reject yet. So: {0}"})),
                     json::write(output), R"({"verdict": "reject", "reason": "A draft."})");
}

}  // namespace

json::Object question_for(const HandoffPlan& plan) {
  static const json::Value contract = json::literal(R"({
    "type": "object", "required": ["verdict", "reason"], "additionalProperties": false,
    "properties": {"verdict": {"enum": ["pass", "reject"]}, "reason": {"type": "string"}}
  })");
  json::Object handoff{{"source_session_id", session_name}, {"target_worker_class", plan.worker_class},
                       {"resource_id", plan.name},          {"task_or_gate", "review"},
                       {"return_contract", contract},       {"policy", plan.policy}};
  const std::string text = plan.text.value_or(plan.name) + std::string(plan.input_bytes, '.');
  if (plan.is_plain) {
    handoff["instructions"] = text;
  } else {
    handoff["job"] = {
        {"input", text}, {"rubric", "Be fair to it."}, {"independent_gate", plan.is_independent}};
  }
  if (plan.text) {
    handoff["job"].at("input") = {{"text", text}};
    handoff["item"] = {{"source", "book"}, {"formerly", json::string_or_null(plan.formerly)}};
  }
  if (plan.has_bible && !plan.is_plain)
    handoff["job"].at("input") = {{"bible", std::string(bible_bytes, '*')}, {"text", text}};
  if (plan.has_secret)
    handoff.insert({{"private", gold_answer}, {"forbidden_text", json::Array{gold_answer}}});
  if (!plan.panel.is_null()) handoff["panel"] = plan.panel;
  if (plan.has_given_id) handoff["handoff_id"] = "given-" + plan.name;
  if (plan.has_permission) handoff["permissions"].emplace_object()[permission_name] = true;
  return handoff;
}

json::Object question_for(const HandoffPlan& plan, const AsidePlan& aside) {
  json::Object handoff = question_for(plan);
  for (const auto* part : {"panel", "handoff_id"}) handoff.stable_erase(part);
  handoff["target_worker_class"] = aside.worker_class;
  handoff["item"].as_object()["aside"] = aside.kind;
  return handoff;
}

json::Object output_for(const json::Value& packet, std::string_view verdict) {
  return {{"verdict", verdict}, {"reason", "So says " + json::string_at(packet, "attempt_id")}};
}

Conduct conduct_of(World& world, const std::string& reviewer, const Habit& habit, const json::Value& packet) {
  const auto strikes = [&](FaultKind kind, const char* story) {
    if (world.strikes(kind, reviewer) == nullptr) return false;
    world.note(reviewer, json::string_at(packet, "attempt_id"), story, Tone::fault);
    return true;
  };
  const HandoffPlan& plan = world.scenario.plan_of(json::string_at(packet, "resource_id"));
  Conduct conduct{.takes = world.dice.within(habit.takes), .verdict = habit.verdict.value_or(plan.verdict)};
  if (conduct.verdict == "either") conduct.verdict = world.dice.pick({"pass", "reject"});
  const json::Object output = output_for(packet, conduct.verdict);

  if (strikes(FaultKind::call_hangs, "hangs, and will never answer")) {
    conduct.end = Conduct::End::hangs;
  } else if (strikes(FaultKind::call_fails, "is going to fail")) {
    conduct.end = Conduct::End::fails;
  } else if (strikes(FaultKind::cut_off, "is going to break off just after its verdict")) {
    conduct.end = Conduct::End::fails;
    conduct.text = fmt::format(R"({{"verdict":"{}","rea)", conduct.verdict);
  } else if (strikes(FaultKind::garbage, "is going to answer with garbage")) {
    conduct.text = garbled(output, plan.has_secret, world.dice);
  } else {
    conduct.text = wrapped(output, world.dice);
  }
  return conduct;
}

}  // namespace bailiff::sim
