#include "rules/ledger/entry.hpp"

#include <algorithm>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/handoff_schema.hpp"
#include "messages/views.hpp"
#include "rules/standing/judges.hpp"
#include "rules/standing/standing.hpp"

namespace bailiff::rules {
namespace {

json::Value entry_schema() {
  json::Value schema = json::literal(R"({
    "type": "object", "additionalProperties": false,
    "required": ["format", "task_or_gate", "fingerprint", "policy", "answers"],
    "properties": {
      "format": {"enum": ["bailiff-ledger-1"]},
      "task_or_gate": {"type": "string", "format": "id", "pattern": "^[^#]*$"},
      "fingerprint": {"type": "string", "pattern": "^sha256:[0-9a-f]{64}$"},
      "appeal_of": {"type": "string", "format": "id"},
      "answers": {"type": "array", "minItems": 1, "maxItems": 16, "items": {
        "type": "object", "additionalProperties": false, "required": ["class"],
        "dependentRequired": {"provenance": ["result_hash", "flags"], "result_hash": ["provenance"]},
        "properties": {
          "class": {"type": "string", "format": "id"},
          "output": {"type": ["object", "array", "string", "number", "boolean", "null"]},
          "result_hash": {"type": "string", "format": "id"},
          "flags": {"type": "array", "maxItems": 10, "items": {"type": "string", "format": "id"}},
          "provenance": {"type": "object", "required": ["worker_session_id", "attested_by"], "maxProperties": 12,
            "additionalProperties": {"type": "string", "maxLength": 1000}}}}},
      "signature": {"type": "object"}
    }
  })");
  const json::Value& handoffs = handoff_schema().source().at("properties");
  for (const char* name : {"policy", "panel"}) schema.at("properties").as_object()[name] = handoffs.at(name);
  return schema;
}

bool holds_a_null(const json::Value& value) {
  return value.is_null() || std::ranges::any_of(json::elements(value), holds_a_null) ||
         std::ranges::any_of(json::members(value), [](const auto& member) {
           return member.key() != "output" && member.key() != "positive" && holds_a_null(member.value());
         });
}

/// As a gate file has it, with each seat's name for its class.
json::Object rule_of(const Panel& panel) {
  json::Object rule{{"different_models", panel.different_models}};
  if (panel.rungs.empty()) {
    json::Array seats;
    for (const PanelSeat& seat : panel.seats) seats.emplace_back(seat.name);
    if (panel.has_tie_break) {
      rule["tie_break"] = seats.back();
      seats.pop_back();
    }
    rule.insert({{"seats", std::move(seats)}, {"votes_needed", panel.votes_needed}});
    return rule;
  }
  json::Array& rungs = rule["rungs"].emplace_array();
  for (const Rung& rung : panel.rungs) {
    json::Array seats;
    for (const std::int64_t place : rung.seats) seats.emplace_back(panel.seats.at(place).name);
    rungs.emplace_back(json::Object{{"seats", std::move(seats)}, {"decides", verdicts_of(rung)}});
  }
  return rule;
}

/// A pass stays flagged under its next judge, and a ledger may get only that one's.
bool follows_a_negative_reply(const Handoff& pass, const Docket& docket) {
  return !pass.is_appeal() && std::ranges::any_of(docket.cases, [&](const Dossier& one) {
    const Handoff& other = one.handoff;
    return other.id != pass.id && is_ruling(other) && other.base_gate() == pass.base_gate() &&
           (other.result ? other.discarded_negative() : other.negative_reply().has_value());
  });
}

json::Object answer_of(const Dossier& answered, bool is_doubted) {
  const Handoff& handoff = answered.handoff;
  json::Object answer{{"class", handoff.worker_class}};
  if (!handoff.pruned) answer["output"] = read_part(answered.texts->output);
  answer["result_hash"] = handoff.result.value().hash;
  json::Array& flags = answer["flags"].emplace_array() = flags_of(handoff);
  if (is_doubted && handoff.result.value().polarity == Polarity::positive && !handoff.discarded_negative())
    flags.emplace_back("discarded_negative");
  json::Object& provenance = answer["provenance"].emplace_object();
  for (const auto& member : to_json(handoff.attempts.back().provenance)) {
    // These say how it came to this store, or name a machine.
    if (!member.value().is_null() && member.key() != "transport" && member.key() != "carried_from" &&
        member.key() != "node")
      provenance.insert(member);
  }
  return answer;
}

}  // namespace

std::optional<Problem> check_entry(json::Value entry) {
  static const RequestSchema schema(entry_schema());
  const auto invalid = [](const char* why) { return Problem{Code::semantic_invalid, why}; };
  // The schema takes a null for a member that is left out, and its readers do not.
  if (holds_a_null(entry)) return invalid("it has a null outside its output");
  for (const json::Value* answer : answers_in(entry)) {
    if (json::hash(json::member(*answer, "output")) != json::string_at(*answer, "result_hash"))
      return invalid("its output does not match its result_hash");
  }
  if (auto problem = schema.admit(entry)) return problem;
  if (json::find(entry, "panel") != nullptr ? json::find(entry, "appeal_of") != nullptr
                                            : answers_in(entry).size() != 1)
    return invalid("it must have one answer, or else be a panel's and no appeal");
  return std::nullopt;
}

json::Object entry_of(const Dossier& decided, const Docket& docket, bool is_doubted) {
  const Handoff& handoff = decided.handoff;
  const json::Object policy = to_json(handoff.policy);
  json::Object entry{{"format", ledger_format},
                     {"task_or_gate", handoff.base_gate()},
                     {"fingerprint", handoff.fingerprint},
                     {"policy", json::Object{{"verdict_pointer", policy.at("verdict_pointer")},
                                             {"positive", policy.at("positive")}}}};
  if (const Dossier* appealed = handoff.is_appeal() ? docket.find(handoff.ties->appeal.value().of) : nullptr)
    entry["appeal_of"] = identity_of(entry_of(*appealed, docket));
  is_doubted = is_doubted || follows_a_negative_reply(handoff, docket);
  json::Array answers;
  if (const Panel* panel = handoff.panel()) {
    entry["panel"] = rule_of(*panel);
    for (const PanelSeat& seat : panel->seats) {
      const Dossier* vote = docket.find(seat.handoff_id);
      answers.emplace_back(vote != nullptr && vote->handoff.result
                               ? answer_of(*vote, is_doubted)
                               : json::Object{{"class", seat.worker_class}});
    }
  } else {
    answers.emplace_back(answer_of(decided, is_doubted));
  }
  entry["answers"] = std::move(answers);
  return entry;
}

json::Array entries_of(const Dossier& ruling, Standing standing, const Docket& docket) {
  json::Array entries;
  // To overturn a spot check leaves the judge's verdict, and so must not pass its item in another store.
  const bool is_a_check = ruling.handoff.aside() == Aside::spot_check;
  if (is_a_check && !is_a_verdict(standing)) return entries;
  // The bound is for ties that damage has made a ring of.
  const Dossier* next = &ruling;
  for (std::size_t left = docket.cases.size(); left > 0 && next != nullptr && next->handoff.result; --left) {
    json::Value entry = entry_of(*next, docket, is_a_check && standing == Standing::flagged);
    if (std::ranges::all_of(answers_in(entry),
                            [](const json::Value* one) { return json::find(*one, "output") != nullptr; })) {
      entries.push_back(std::move(entry));
    } else if (next->handoff.result->polarity == Polarity::negative) {
      // Without this reject, a pass that it overturned would stand.
      entries.clear();
    }
    const auto& ties = next->handoff.ties;
    next = ties ? docket.find(ties->appealed_as.value_or("")) : nullptr;
  }
  return entries;
}

Hash identity_of(const json::Value& entry) {
  json::Array parts{json::member(entry, "task_or_gate"), json::member(entry, "fingerprint"),
                    json::member(entry, "panel")};
  for (const json::Value* answer : answers_in(entry)) {
    parts.push_back(json::member(*answer, "result_hash"));
    parts.push_back(json::member(json::member(*answer, "provenance"), "worker_session_id"));
  }
  return json::hash(parts);
}

std::vector<const json::Value*> answers_in(const json::Value& entry) {
  std::vector<const json::Value*> given;
  for (const json::Value& answer : json::elements(json::member(entry, "answers"))) {
    if (!json::member(answer, "provenance").is_null()) given.push_back(&answer);
  }
  return given;
}

bool has_discarded_negative(const json::Value& answer) {
  return std::ranges::count(json::elements(json::member(answer, "flags")),
                            json::Value("discarded_negative")) > 0;
}

}  // namespace bailiff::rules
