#include "rules/intake/events.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t max_payload_bytes = std::size_t{1} << 20;

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<std::string> first_difference(const Event& a, const Event& b) {
  if (a.type != b.type) return "/type";
  if (a.payload_hash != b.payload_hash) return "/payload";
  if (a.session_id != b.session_id) return "/session_id";
  if (a.resource_id != b.resource_id) return "/resource_id";
  return std::nullopt;
}

}  // namespace

EventTypes built_in_event_types() {
  EventTypes types;
  for (const auto* name :
       {"resume_request", "semantic_job", "semantic_result", "eval_request", "eval_result",
        "maintenance_request", "research_refresh", "feedback_observation", "acceptance_observation"}) {
    types.emplace(name, json::Schema::built_in(true));
  }
  return types;
}

Expected<OutsideEvent> intake_event(const json::Value& request, const EventTypes& types,
                                    const std::vector<Consumer>& consumers) {
  const json::Value& payload = json::member(request, "payload");
  Event event{
      .id = id_from("e_", json::hash(json::Array{"posted", json::member(request, "idempotency_key")})),
      .type = json::string_at(request, "type"),
      .session_id = json::optional_string_at(request, "session_id"),
      .resource_id = json::optional_string_at(request, "resource_id")};
  if (auto problem = check_event_type(event.type, types)) return *problem;
  auto text = std::make_shared<const std::string>(json::write(payload));
  if (text->size() > max_payload_bytes)
    return field_problem(Code::too_large, "/payload",
                         "must be at most 1 MiB as JSON. Send a reference to the rest");
  if (const auto violations = types.at(event.type).check(payload, json::Quoting::member_names);
      !violations.empty()) {
    return field_problem(Code::invalid_request, "/payload" + violations.front().pointer,
                         violations.front().demand);
  }
  event.payload_hash = json::hash(payload);
  for (const Consumer& consumer : consumers) {
    if (lists(consumer.events, event.type)) event.owed.push_back(consumer.name);
  }
  return OutsideEvent{std::move(event), std::move(text)};
}

Expected<Decision> post_event(const Found& found, const OutsideEvent& posting, const Occasion& occasion) {
  json::Object reply{{"event_id", posting.event.id}, {"payload_hash", posting.event.payload_hash}};
  if (found.event) {
    const auto pointer = first_difference(*found.event, posting.event);
    if (!pointer) return Decision{{200, std::move(reply)}};
    return field_problem(Code::idempotency_conflict, *pointer,
                         "differs from that of the event which has this idempotency_key. Nothing was stored; "
                         "use a new key for a new event");
  }
  Event event = posting.event;
  event.caller = occasion.caller;
  event.created_at = occasion.at;
  json::Object facts = event_facts(event);
  auto step = step_to(std::move(event), "event_posted", std::move(facts), occasion);
  step.text = posting.payload;
  return Decision{{201, std::move(reply)}, {.event = std::move(step)}};
}

Event announce(const Handoff& handoff, WallTime now) {
  return {.id = id_from("e_", json::hash(json::Array{"result", handoff.id})),
          .type = std::string(result_event_type),
          .session_id = handoff.source_session_id(),
          .resource_id = handoff.resource_id,
          .caller = std::string(runtime_name),
          .payload_hash = json::hash(announcement_of(handoff)),
          .created_at = now,
          .handoff = handoff.key};
}

std::vector<std::string> consumers_of(const Handoff& handoff, const std::vector<Consumer>& consumers) {
  // What acts on a pass must not act on one that a person has yet to look at.
  const std::string_view polarity =
      handoff.discarded_negative() ? "flagged" : name_of(handoff.result.value().polarity);
  std::vector<std::string> names;
  if (handoff.aside()) return names;
  // A later judge gives the verdict of the gate itself.
  const std::string_view gate =
      handoff.needs_a_new_judge() ? std::string_view(handoff.gate) : handoff.base_gate();
  for (const Consumer& consumer : consumers) {
    // A vote is not a verdict.
    if (handoff.is_seat() && !lists(consumer.gates, handoff.gate)) continue;
    const bool selects = !consumer.gates.empty() || !consumer.polarities.empty();
    const bool wanted = selects ? (consumer.gates.empty() || lists(consumer.gates, gate)) &&
                                      (consumer.polarities.empty() || lists(consumer.polarities, polarity))
                                : handoff.semantic && lists(consumer.events, result_event_type);
    if (wanted) names.push_back(consumer.name);
  }
  return names;
}

json::Object event_facts(const Event& event) {
  return {{"type", event.type},
          {"payload_hash", event.payload_hash},
          {"session_id", json::string_or_null(event.session_id)},
          {"resource_id", json::string_or_null(event.resource_id)},
          {"owed_to", json::array_of(event.owed)}};
}

std::optional<Problem> check_event_type(const std::string& type, const EventTypes& types) {
  if (types.contains(type)) return std::nullopt;
  std::vector<std::string> known;
  for (const auto& entry : types) known.push_back(entry.first);
  const auto meant = text::likely_meant(type, known);
  return field_problem(Code::unknown_event_type, "/type",
                       meant ? fmt::format("is not a known type of event; did you mean {}?", *meant)
                             : "is not a known type of event. Register it, with the schema of its payload, "
                               "under event_types in the config");
}

}  // namespace bailiff::rules
