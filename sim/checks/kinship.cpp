#include "sim/checks/kinship.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

bool is_set_aside_as(std::string_view word, const json::Value& handoff) {
  return at(handoff, "/appeal_of").is_null() &&
         text_at(handoff, "/task_or_gate").starts_with(fmt::format("{}#{}#", base_gate_of(handoff), word));
}

}  // namespace

bool is_ladder(const json::Value& handoff) {
  return !at(handoff, "/panel/rungs").is_null();
}

bool is_aside(const json::Value& handoff) {
  return is_measurement(handoff) || is_set_aside_as("spot-check", handoff);
}

bool is_measurement(const json::Value& handoff) {
  return is_set_aside_as("measure", handoff);
}

const json::Value& ruling_of(const Observations& observed, const json::Value& handoff) {
  return at(handoff, "/seat_of").is_null() ? handoff : observed.source(text_at(handoff, "/seat_of"));
}

const json::Value& origin_of(const Observations& observed, const json::Value& handoff) {
  return observed.source(text_at(handoff, "/result/provenance/carried_from"));
}

const json::Value& first_hand_of(const Observations& observed, const json::Value& handoff) {
  const json::Value* first = &handoff;
  while (is_carried(*first)) first = &origin_of(observed, *first);
  return *first;
}

bool takes_an_asides_answer(const Observations& observed, const json::Value& handoff) {
  if (!is_carried(handoff) || is_aside(handoff) || !at(handoff, "/seat_of").is_null()) return false;
  const json::Value* from = &origin_of(observed, handoff);
  while (is_aside(*from) && is_carried(*from)) from = &origin_of(observed, *from);
  return is_aside(*from);
}

std::int64_t sequence_of(const Observations& observed, const json::Value& handoff, std::string_view action) {
  const Observations::Entries entries = observed.entries(text_at(handoff, "/handoff_id"), action);
  return entries.empty() ? INT64_MAX : json::integer_at(*entries.front(), "sequence");
}

bool may_refuse_pass(const Observations& observed, const json::Value& handoff) {
  return at(handoff, "/question/independent_gate") == true ||
         std::ranges::any_of(observed.calls("submit"), [&](const CallRecord* call) {
           return at(call->request, "/resource_id") == at(handoff, "/resource_id") &&
                  !at(call->request, "/forbidden_text").is_null();
         });
}

std::set<std::string> judge_of(const json::Value& handoff) {
  std::set<std::string> marks;
  for (const auto* member : {"/route", "/model", "/requested_model", "/worker_session_id", "/reviewer"}) {
    const json::Value& by = at(handoff, "/result/provenance");
    const bool is_many_people = member == std::string_view("/route") && at(by, "/reviewer").is_string();
    if (at(by, member).is_string() && !is_many_people)
      marks.insert(fmt::format("{} {}", member + 1, text_at(by, member)));
  }
  return marks;
}

}  // namespace bailiff::sim
