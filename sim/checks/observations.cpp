#include "sim/checks/observations.hpp"

namespace bailiff::sim {
namespace {

const json::Value nothing;

template <class Map, class Key>
const typename Map::mapped_type& or_empty(const Map& map, const Key& key) {
  static const typename Map::mapped_type empty{};
  const auto found = map.find(key);
  return found != map.end() ? found->second : empty;
}

const json::Value& or_null(const json::Value* value) {
  return value != nullptr ? *value : nothing;
}

}  // namespace

bool Trail::is_from_owner(const CallRecord& call) const {
  if (call.operation == "answer_review" || call.operation == "relay_import")
    return has({"human", "relay"}, at(*attempt, "/provenance/transport"));
  if (claims.empty()) return call.caller == "attempt/" + id;
  return call.caller == claims.front()->caller &&
         json::member(call.request, "lease_token") == json::member(*packet, "lease_token");
}

Observations::Observations(const History& seen, const Survey& surveyed) : history(seen), stored(surveyed) {
  for (const CallRecord& call : history.calls) {
    calls_[call.operation].push_back(&call);
    // A vote takes any free seat, and only its reply says which.
    const bool names_its_seat =
        call.operation == "answer_review" && json::find(call.reply, "attempt_id") != nullptr;
    if (const auto id = json::optional_string_at(names_its_seat ? call.reply : call.request, "attempt_id");
        id && !call.operation.starts_with("get_"))
      trail(*id).calls.push_back(&call);
    if (call.operation == "post_event" && call.succeeded())
      names_.emplace(json::string_at(call.reply, "event_id"),
                     json::string_at(call.request, "idempotency_key"));
    if (call.operation != "claim") continue;
    for (const json::Value& packet : list_at(call.reply, "/attempts")) {
      Trail& granted = trail(json::string_at(packet, "attempt_id"));
      granted.claims.push_back(&call);
      if (granted.packet == nullptr) granted.packet = &packet;
    }
  }
  for (const ReviewRecord& review : history.reviews)
    trail(json::string_at(review.packet, "attempt_id")).reviews.push_back(&review);

  for (const json::Value& handoff : stored.handoffs) {
    const std::string resource = label_of(handoff);
    add_source(json::string_at(handoff, "handoff_id"), handoff, resource);
    for (const json::Value& attempt : list_at(handoff, "/attempts")) {
      Trail& own = trail(json::string_at(attempt, "attempt_id"));
      own.handoff = &handoff;
      own.attempt = &attempt;
      names_.emplace(own.id, resource);
    }
  }
  for (const CallRecord* vote : calls("answer_review")) {
    const json::Value& panel =
        source(text_at(*trail(text_at(vote->request, "/attempt_id")).handoff, "/seat_of"));
    for (const json::Value& seat : list_at(panel, "/panel/seats")) {
      for (const json::Value& attempt : list_at(source(text_at(seat, "/handoff_id")), "/attempts")) {
        if (at(attempt, "/provenance/transport") == "human")
          trail(text_at(attempt, "/attempt_id")).strays.push_back(vote);
      }
    }
  }
  for (const json::Value& event : stored.events) {
    const std::string id = json::string_at(event, "event_id");
    add_source(id, event,
               name(json::optional_string_at(json::member(event, "payload"), "handoff_id").value_or(id)));
  }
  for (const json::Value& entry : stored.journal)
    entries_[json::string_at(entry, "subject")].push_back(&entry);
}

void Observations::add_source(const std::string& id, const json::Value& view, const std::string& name) {
  sources_.emplace(id, &view);
  names_.emplace(id, name);
  for (const json::Value& one : list_at(view, "/receipts")) {
    receipts_.emplace(json::string_at(one, "receipt_id"), &one);
    names_.emplace(json::string_at(one, "receipt_id"), name);
  }
}

Trail& Observations::trail(const std::string& attempt_id) {
  return trails_.try_emplace(attempt_id, Trail{attempt_id, &nothing, &nothing}).first->second;
}

const json::Value& Observations::source(const std::string& id) const {
  return or_null(or_empty(sources_, id));
}

const json::Value& Observations::receipt(const std::string& id) const {
  return or_null(or_empty(receipts_, id));
}

const Observations::Calls& Observations::calls(std::string_view operation) const {
  return or_empty(calls_, operation);
}

Observations::Calls Observations::acknowledged(std::string_view operation) const {
  Calls found = calls(operation);
  std::erase_if(found, [](const CallRecord* call) { return !call->succeeded(); });
  return found;
}

const Observations::Entries& Observations::entries(const std::string& subject) const {
  return or_empty(entries_, subject);
}

Observations::Entries Observations::entries(const std::string& subject, std::string_view action) const {
  Entries found = entries(subject);
  std::erase_if(found,
                [&](const json::Value* entry) { return json::string_of(entry->at("action")) != action; });
  return found;
}

std::string Observations::name(const std::string& id) const {
  const std::string& known = or_empty(names_, id);
  return known.empty() ? id : known;
}

const json::Value& at(const json::Value& value, std::string_view pointer) {
  boost::json::error_code absent;
  return or_null(value.find_pointer(pointer, absent));
}

std::string text_at(const json::Value& value, std::string_view pointer) {
  return std::string(json::string_of(at(value, pointer)));
}

const json::Array& list_at(const json::Value& value, std::string_view pointer) {
  return json::elements(at(value, pointer));
}

bool has(const json::Array& list, const json::Value& item) {
  return std::ranges::find(list, item) != list.end();
}

std::string label_of(const json::Value& handoff) {
  const std::string gate = json::string_at(handoff, "task_or_gate");
  return json::string_at(handoff, "resource_id") + gate.substr(std::min(gate.find('#'), gate.size()));
}

std::string base_gate_of(const json::Value& handoff) {
  const std::string gate = text_at(handoff, "/task_or_gate");
  return gate.substr(0, gate.find('#'));
}

bool is_answer(const CallRecord& call) {
  return call.operation == "complete" || call.operation == "answer_review" ||
         call.operation == "relay_import";
}

bool is_carried(const json::Value& handoff) {
  return at(handoff, "/result/provenance/transport") == "carried";
}

bool was_cut_at_the_highest_limit(const json::Value& attempt) {
  return at(attempt, "/code") == "truncated" &&
         json::integer_at(at(attempt, "/terms"), "output_limit") >= 32768;
}

std::string carrier_of(const json::Value& attempt) {
  if (at(attempt, "/provenance/transport") == "carried") return "carried";
  if (at(attempt, "/provenance/transport") == "relay") return "person";
  if (at(attempt, "/provenance/transport") == "panel") return "panel";
  const json::Value& route = at(attempt, "/provenance/route");
  return std::string(json::string_of(route.is_null() ? at(attempt, "/provenance/worker_session_id") : route));
}

}  // namespace bailiff::sim
