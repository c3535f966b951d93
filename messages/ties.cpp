#include "messages/ties.hpp"

#include <algorithm>

namespace bailiff {
namespace {

Panel panel_from(const json::Value& stored) {
  Panel panel{.has_tie_break = json::member(stored, "has_tie_break") == true,
              .votes_needed = json::integer_at(stored, "votes_needed"),
              .different_models = json::member(stored, "different_models") == true};
  for (const json::Value& seat : json::elements(json::member(stored, "seats"))) {
    panel.seats.push_back({json::string_at(seat, "name"), json::string_at(seat, "target_worker_class"),
                           json::string_at(seat, "handoff_id")});
  }
  for (const json::Value& rung : json::elements(json::member(stored, "rungs"))) {
    panel.rungs.push_back({{}, may_give(rung, "pass"), may_give(rung, "reject")});
    for (const json::Value& seat : json::elements(json::member(rung, "seats"))) {
      // A bundle may have been edited.
      if (seat.is_int64() && seat.get_int64() >= 0 && seat.get_int64() < std::ssize(panel.seats))
        panel.rungs.back().seats.push_back(seat.get_int64());
    }
  }
  return panel;
}

}  // namespace

json::Array verdicts_of(const Rung& rung) {
  json::Array verdicts;
  if (rung.may_pass) verdicts.emplace_back("pass");
  if (rung.may_reject) verdicts.emplace_back("reject");
  return verdicts;
}

bool may_give(const json::Value& given, std::string_view verdict) {
  const json::Value* listed = json::find(given, "decides");
  return listed == nullptr || std::ranges::count(json::strings_of(*listed), verdict) > 0;
}

json::Object to_json(const Panel& panel) {
  json::Object stored{{"votes_needed", panel.votes_needed},
                      {"different_models", panel.different_models},
                      {"has_tie_break", panel.has_tie_break}};
  json::Array& seats = stored["seats"].emplace_array();
  for (const PanelSeat& seat : panel.seats) {
    json::Object one{{"name", seat.name}, {"target_worker_class", seat.worker_class}};
    if (!seat.handoff_id.empty()) one["handoff_id"] = seat.handoff_id;
    seats.emplace_back(std::move(one));
  }
  if (panel.rungs.empty()) return stored;
  json::Array& rungs = stored["rungs"].emplace_array();
  for (const Rung& rung : panel.rungs) {
    rungs.emplace_back(json::Object{{"seats", json::Array(rung.seats.begin(), rung.seats.end())},
                                    {"decides", verdicts_of(rung)}});
  }
  return stored;
}

json::Object to_json(const Ties& ties) {
  json::Object stored;
  if (ties.panel) stored["panel"] = to_json(*ties.panel);
  if (ties.seat_of) stored["seat_of"] = *ties.seat_of;
  if (const auto& appeal = ties.appeal)
    stored["appeal"] = {{"of", appeal->of}, {"caller", appeal->caller}, {"reason_hash", appeal->reason_hash}};
  if (ties.appealed_as) stored["appealed_as"] = *ties.appealed_as;
  if (ties.follows) stored["follows"] = *ties.follows;
  return stored;
}

std::shared_ptr<const Ties> held(Ties ties) {
  const bool has_any = ties.panel || ties.seat_of || ties.appeal || ties.appealed_as || ties.follows;
  return has_any ? std::make_shared<const Ties>(std::move(ties)) : nullptr;
}

Ties ties_from(const json::Value& stored) {
  Ties ties{.seat_of = json::optional_string_at(stored, "seat_of"),
            .appealed_as = json::optional_string_at(stored, "appealed_as"),
            .follows = json::optional_string_at(stored, "follows")};
  if (const json::Value* panel = json::find(stored, "panel")) ties.panel = panel_from(*panel);
  if (const json::Value* appeal = json::find(stored, "appeal")) {
    ties.appeal = {json::string_at(*appeal, "of"), json::string_at(*appeal, "caller"),
                   json::string_at(*appeal, "reason_hash")};
  }
  return ties;
}

}  // namespace bailiff
