#include "messages/tie_views.hpp"

#include "messages/codecs.hpp"

namespace bailiff {
namespace {

json::Object link_to(const std::string& id, const Handoff& from) {
  json::Object link;
  link["handoff_id"] = id.empty() ? json::Value() : json::Value(id);
  if (const Handoff* other = from.kin_named(id)) {
    link["task_or_gate"] = other->gate;
    link["target_worker_class"] = other->worker_class;
    link["state"] = name_of(other->state);
    link["verdict"] = other->result ? other->result->verdict : json::Value();
    link["polarity"] = other->result ? json::Value(name_of(other->result->polarity)) : json::Value();
  }
  return link;
}

json::Object panel_view(const Panel& panel, const Handoff& handoff) {
  json::Object view{{"votes_needed", panel.votes_needed}, {"different_models", panel.different_models}};
  json::Array& seats = view["seats"].emplace_array();
  for (const PanelSeat& seat : panel.seats) {
    json::Object one{{"name", seat.name},
                     {"tie_break", panel.has_tie_break && &seat == &panel.seats.back()},
                     {"target_worker_class", seat.worker_class}};
    for (const auto& member : link_to(seat.handoff_id, handoff)) one[member.key()] = member.value();
    seats.emplace_back(std::move(one));
  }
  if (panel.rungs.empty()) return view;
  view.stable_erase("votes_needed");
  json::Array& rungs = view["rungs"].emplace_array();
  for (const Rung& rung : panel.rungs) {
    json::Array names;
    for (const std::int64_t place : rung.seats) names.emplace_back(panel.seats.at(place).name);
    rungs.emplace_back(json::Object{{"seats", std::move(names)}, {"decides", verdicts_of(rung)}});
  }
  return view;
}

}  // namespace

void add_ties(json::Object& view, const Handoff& handoff) {
  for (const auto* name : {"panel", "seat_of", "appeal_of", "appealed_as"}) view[name] = nullptr;
  if (!handoff.ties) return;
  const Ties& ties = *handoff.ties;
  if (ties.panel) view["panel"] = panel_view(*ties.panel, handoff);
  if (ties.follows) view["follows"] = *ties.follows;
  if (ties.seat_of) view["seat_of"] = *ties.seat_of;
  if (ties.appeal) {
    json::Object appeal = link_to(ties.appeal->of, handoff);
    appeal["caller"] = ties.appeal->caller;
    view["appeal_of"] = std::move(appeal);
  }
  if (ties.appealed_as) view["appealed_as"] = link_to(*ties.appealed_as, handoff);
}

void add_votes(json::Object& result, const Texts& texts) {
  if (texts.output.empty()) return;
  json::Array votes = json::elements(json::member(result.at("output"), "votes"));
  for (json::Value& vote : votes) {
    const auto output = texts.votes.find(json::string_at(vote, "handoff_id"));
    if (output != texts.votes.end()) vote.as_object()["output"] = read_part(output->second);
  }
  result["votes"] = std::move(votes);
}

}  // namespace bailiff
