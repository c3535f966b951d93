#include "rules/panels/panel_rule.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "messages/request_schema.hpp"
#include "platform/text.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::rules {
namespace {

std::string unused_name(const Panel& panel, const std::string& worker_class) {
  std::string name = worker_class;
  for (int number = 2; std::ranges::count(panel.seats, name, &PanelSeat::name) > 0; ++number)
    name = fmt::format("{}-{}", worker_class, number);
  return name;
}

std::optional<Problem> add_seat(Panel& panel, const Handoff& handoff, const std::string& worker_class,
                                const std::string& pointer) {
  if (worker_class.find('#') != std::string::npos || worker_class == appeal_word ||
      worker_class.starts_with(fmt::format("{}-", appeal_word))) {
    return field_problem(Code::invalid_request, pointer,
                         "names a gate too, so it must not contain #, be appeal, or start with appeal-");
  }
  const std::string name = unused_name(panel, worker_class);
  const Handoff seat = offshoot_of(handoff, name, worker_class);
  panel.seats.push_back({name, worker_class, panel.has_tie_break || panel.rungs.size() > 1 ? "" : seat.id});
  return check_gate_length(seat, pointer);
}

/// A class that an earlier rung has keeps its seat, and so is asked once.
std::optional<Problem> add_rung(Panel& ladder, const Handoff& handoff, const json::Value& given) {
  const std::string pointer = json::pointer_to("/panel/rungs", ladder.rungs.size()) + "/seats";
  Rung& rung = ladder.rungs.emplace_back(Rung{{}, may_give(given, "pass"), may_give(given, "reject")});
  for (const std::string& worker_class : json::strings_of(json::member(given, "seats"))) {
    std::int64_t place = 0;
    while (place < std::ssize(ladder.seats) &&
           (ladder.seats[place].worker_class != worker_class || std::ranges::count(rung.seats, place) > 0))
      ++place;
    if (place == most_seats)
      return field_problem(Code::invalid_request, pointer, "brings the ladder to more than 16 seats");
    if (place == std::ssize(ladder.seats)) {
      if (auto problem =
              add_seat(ladder, handoff, worker_class, json::pointer_to(pointer, rung.seats.size())))
        return problem;
    }
    rung.seats.push_back(place);
  }
  return std::nullopt;
}

Expected<Panel> with_rungs(Panel ladder, const Handoff& handoff, const json::Value& given) {
  for (const auto* name : {"seats", "tie_break", "votes_needed"}) {
    if (json::find(given, name) != nullptr)
      return field_problem(Code::invalid_request, json::pointer_to("/panel", name),
                           "cannot go with rungs. Keep one of them");
  }
  for (const json::Value& rung : json::elements(json::member(given, "rungs"))) {
    if (auto problem = add_rung(ladder, handoff, rung)) return *problem;
  }
  const Rung& last = ladder.rungs.back();
  if (last.seats.size() == 1 && last.may_pass && last.may_reject) return ladder;
  return field_problem(
      Code::invalid_request, json::pointer_to("/panel/rungs", ladder.rungs.size() - 1),
      "is the last rung, which must decide whatever reaches it. End the ladder with one seat "
      "that may give both verdicts, such as {seats: [editor]}");
}

}  // namespace

Expected<Panel> panel_for(const Handoff& handoff, const json::Value& given) {
  if (!handoff.semantic)
    return field_problem(Code::invalid_request, "/panel", "needs a job, for its seats to vote on");
  if (handoff.policy.verdict.positive.empty())
    return field_problem(Code::invalid_request, "/panel",
                         "counts positive votes, so policy.positive must name one");
  Panel panel{.different_models = json::member(given, "different_models") != false};
  if (json::find(given, "rungs") != nullptr) return with_rungs(std::move(panel), handoff, given);
  if (json::find(given, "seats") == nullptr)
    return field_problem(Code::invalid_request, "/panel/seats", "is required, or else rungs");
  for (const std::string& worker_class : json::strings_of(json::member(given, "seats"))) {
    if (auto problem =
            add_seat(panel, handoff, worker_class, json::pointer_to("/panel/seats", panel.seats.size())))
      return *problem;
  }
  if (const auto worker_class = json::optional_string_at(given, "tie_break")) {
    panel.has_tie_break = true;
    if (auto problem = add_seat(panel, handoff, *worker_class, "/panel/tie_break")) return *problem;
  }
  panel.votes_needed = json::integer_at(given, "votes_needed", std::ssize(panel.seats) / 2 + 1);
  if (panel.votes_needed <= std::ssize(panel.seats)) return panel;
  return field_problem(Code::invalid_request, "/panel/votes_needed",
                       fmt::format("must be at most {}, the number of its seats", panel.seats.size()));
}

bool count_alike(const Panel& a, const Panel& b) {
  if (a.seats.size() != b.seats.size() || a.has_tie_break != b.has_tie_break ||
      a.votes_needed != b.votes_needed || a.different_models != b.different_models || a.rungs != b.rungs)
    return false;
  // To move a class on a ladder changes what its vote is worth.
  for (std::size_t i = 0; i < a.seats.size() && !a.rungs.empty(); ++i) {
    const std::string& now = b.seats[i].worker_class;
    if (now != a.seats[i].worker_class && std::ranges::count(a.seats, now, &PanelSeat::worker_class) > 0)
      return false;
  }
  return true;
}

// A seat keeps its class if that is still listed, so that listing the seats in another order changes nothing.
std::vector<std::string> classes_for(const Panel& existing, const Panel& repeat) {
  if (!existing.rungs.empty()) {
    std::vector<std::string> in_order;
    std::ranges::transform(repeat.seats, std::back_inserter(in_order), &PanelSeat::worker_class);
    return in_order;
  }
  const std::size_t regular = existing.seats.size() - (existing.has_tie_break ? 1 : 0);
  std::vector<std::string> spare;
  spare.reserve(regular + 1);
  for (std::size_t i = 0; i < regular; ++i) spare.push_back(repeat.seats[i].worker_class);
  std::vector<std::string> classes(existing.seats.size());
  for (std::size_t i = 0; i < regular; ++i) {
    if (const auto same = std::ranges::find(spare, existing.seats[i].worker_class); same != spare.end()) {
      classes[i] = *same;
      spare.erase(same);
    }
  }
  spare.push_back(repeat.seats.back().worker_class);
  auto next = spare.begin();
  for (std::string& worker_class : classes) {
    if (worker_class.empty()) worker_class = *next++;
  }
  return classes;
}

Handoff offshoot_of(const Handoff& handoff, std::string_view name, std::string worker_class) {
  const std::string base =
      handoff.gate.substr(0, handoff.is_appeal() ? handoff.gate.rfind('#') : std::string::npos);
  Handoff offshoot{.resource_id = handoff.resource_id,
                   .gate = fmt::format("{}#{}", base, name),
                   .fingerprint = handoff.fingerprint,
                   .semantic = true,
                   .independent = handoff.independent,
                   .has_context = handoff.has_context,
                   .trace = handoff.trace,
                   .question_bytes = handoff.question_bytes,
                   .outline = handoff.outline,
                   .worker_class = std::move(worker_class),
                   .policy = handoff.policy,
                   .payer = handoff.payer,
                   .askers = handoff.askers};
  offshoot.id = derived_id(offshoot);
  offshoot.job_id = handoff.job_id == handoff.id ? offshoot.id : handoff.job_id;
  return offshoot;
}

std::string name_of_appeal(const Handoff& appealed) {
  if (!appealed.is_appeal()) return std::string(appeal_word);
  const std::string_view name = std::string_view(appealed.gate).substr(appealed.gate.rfind('#') + 1);
  std::int64_t number = 1;
  if (name.size() > appeal_word.size())
    std::from_chars(name.begin() + appeal_word.size() + 1, name.end(), number);
  return fmt::format("{}-{}", appeal_word, number + 1);
}

std::optional<Problem> check_gate_length(const Handoff& offshoot, const std::string& pointer) {
  if (text::length(offshoot.gate) <= max_id_length) return std::nullopt;
  return field_problem(Code::invalid_request, pointer,
                       "would make a gate, GATE#NAME, of more than 400 characters. Use a shorter name");
}

}  // namespace bailiff::rules
