#include "sim/plan/judges.hpp"

#include <map>

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

const char* any_judge(Dice& dice) {
  return dice.pick({"reviewer", "reviewer", "editor", "expert"});
}

// With so few classes, most ladders have one on several rungs, and some have one twice on a rung.
json::Object any_ladder(Dice& dice) {
  json::Array rungs;
  for (std::int64_t below_last = dice.pick({0, 1, 1, 2, 2, 2, 3, 3}); below_last > 0; --below_last) {
    json::Object rung{{"seats", json::Array(1, any_judge(dice))}};
    if (dice.one_in(2)) rung["seats"].as_array().emplace_back(any_judge(dice));
    if (rung["seats"].as_array().size() == 1 ? !dice.one_in(6) : dice.one_in(3))
      rung["decides"] = json::Array(1, dice.pick({"pass", "reject"}));
    rungs.emplace_back(std::move(rung));
  }
  rungs.emplace_back(json::Object{{"seats", json::Array(1, dice.pick({"reviewer", "editor", "expert"}))}});
  json::Object ladder{{"rungs", std::move(rungs)}};
  if (dice.one_in(3)) ladder["different_models"] = false;
  return ladder;
}

json::Object any_aside(Dice& dice, std::int64_t asked_at, std::int64_t pace) {
  const std::int64_t at =
      std::max<std::int64_t>(0, asked_at + dice.pick({-6, -1, 0, 0, 1, 6}) * dice.between(0, pace));
  json::Object plan{
      {"kind", dice.pick({"measure", "spot_check"})}, {"class", any_judge(dice)}, {"at_ms", at}};
  if (dice.one_in(3)) plan["again_at_ms"] = at + dice.between(0, 8 * pace);
  if (dice.one_in(6)) plan["cancel_at_ms"] = at + dice.between(0, 2 * pace);
  if (dice.one_in(plan.contains("cancel_at_ms") ? 2 : 10))
    plan["retry_at_ms"] = at + dice.between(0, 6 * pace);
  if (dice.one_in(plan["kind"] == "measure" ? 20 : 2)) plan["appeal_at_ms"] = at + dice.between(0, 12 * pace);
  return plan;
}

}  // namespace

void add_judges(json::Object& scenario, Dice& dice, const json::Array& takes) {
  for (json::Value& route : scenario["routes"].as_array()) {
    if (!dice.one_in(3)) continue;
    route.as_object()["classes"] =
        dice.one_in(2) ? json::array_of({"reviewer", "editor", "expert"}) : json::Array(1, any_judge(dice));
  }
  for (const auto* judge : {"editor", "expert"}) {
    if (dice.one_in(5)) continue;
    scenario["workers"].as_array().emplace_back(json::Object{{"name", judge},
                                                             {"class", judge},
                                                             {"takes_ms", takes},
                                                             {"capabilities", json::Array(1, "long")},
                                                             {"at_once", dice.pick({1, 4})}});
  }
}

void add_ladders(json::Object& scenario, Dice& dice) {
  std::map<std::string, json::Object> by_text;
  for (json::Value& handoff : scenario["handoffs"].as_array()) {
    json::Object& plan = handoff.as_object();
    if (plan.contains("plain") || !dice.one_in(2)) continue;
    const auto text = json::optional_string_at(handoff, "text");
    plan["panel"] = any_ladder(dice);
    if (!dice.one_in(4)) plan["verdict"] = "either";
    if (text && !dice.one_in(4))
      plan["panel"] = by_text.try_emplace(*text, plan["panel"].as_object()).first->second;
  }
}

void add_asides(json::Object& scenario, Dice& dice, std::int64_t pace_ms) {
  for (json::Value& handoff : scenario["handoffs"].as_array()) {
    json::Object& plan = handoff.as_object();
    if (!plan.contains("text")) continue;
    const std::int64_t at = json::integer_at(handoff, "at_ms");
    // The few texts of a seed are soon all judged, so most are new to the items that arrive together.
    if (!dice.one_in(4)) plan["text"] = fmt::format("{}-{}", json::string_at(handoff, "text"), at);
    if (dice.one_in(3)) plan["again_at_ms"] = at + dice.between(0, 4 * pace_ms);
    json::Array asides;
    for (std::int64_t count = dice.pick({0, 0, 1, 1, 2, 3}); count > 0; --count)
      asides.emplace_back(any_aside(dice, at, pace_ms));
    if (!asides.empty()) plan["asides"] = std::move(asides);
  }
}

}  // namespace bailiff::sim
