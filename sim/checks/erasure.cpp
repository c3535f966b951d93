#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

bool has_text(const json::Value& view) {
  const auto has_detail = [](const json::Value& attempt) { return !at(attempt, "/detail").is_null(); };
  return std::ranges::any_of(
             std::array{"/question", "/result/output", "/payload", "/private", "/forbidden_text"},
             [&](const char* place) { return !at(view, place).is_null(); }) ||
         !text_at(view, "/appeal_of/reason").empty() ||
         std::ranges::any_of(list_at(view, "/attempts"), has_detail);
}

bool may_have_been_forgotten(const Observations& observed, const json::Value& view) {
  return std::ranges::any_of(observed.calls("forget"), [&](const CallRecord* call) {
    // An item may have had that name too.
    const auto is_its_twin = [&](const json::Value& other) {
      return at(other, "/resource_id") == at(call->request, "/resource_id") &&
             at(other, "/fingerprint") == at(view, "/fingerprint");
    };
    return at(call->request, "/resource_id") == at(view, "/resource_id") ||
           std::ranges::any_of(observed.stored.handoffs, is_its_twin);
  });
}

void check_pruned(const Observations& observed, Findings& findings, const json::Value& view,
                  const std::string& id) {
  const Observations::Entries& entries = observed.entries(id);
  const auto pruning = std::ranges::find_if(
      entries, [](const json::Value* entry) { return at(*entry, "/action") == "pruned"; });
  const std::string name = observed.name(id);
  findings.require((pruning == entries.end()) == at(view, "/pruned_at").is_null(),
                   "{} is not shown as pruned exactly if the journal says so.", name);
  if (pruning == entries.end()) return;
  findings.require(!has_text(view), "{} was pruned, and still has text.", name);

  // A verdict that is carried from an erased one is erased at once. If it is a vote, its panel still counts
  // it.
  const std::string origin = text_at(view, "/result/provenance/carried_from");
  const bool was_born_so = !at(observed.source(origin), "/pruned_at").is_null();
  const bool was_forgotten = was_born_so || may_have_been_forgotten(observed, view);
  findings.require(was_forgotten || at(**pruning, "/facts/state") != "validated" ||
                       !at(view, "/seat_of").is_null() || is_aside(view),
                   "The result of {} was pruned before anybody had consumed it.", name);
  for (const json::Value* later : std::span(pruning + 1, entries.end())) {
    const json::Value& action = at(*later, "/action");
    findings.require(
        !has({"claimed", "validated", "retried", "rerouted", "appealed", "effect_started", "pruned"},
             action) &&
            (action != "consumed" || at(*later, "/facts/effect") == "in_doubt" ||
             (was_born_so && !at(view, "/seat_of").is_null())),
        "{} was pruned, and the journal then has it {}.", name, json::string_of(action));
    findings.require(was_forgotten || at(*later, "/facts/receipt_id").is_null(),
                     "{} was pruned while an effect of it was not confirmed.", name);
  }
}

/// Its first page has all the handoffs of so small a store.
void check_forgotten(const Observations& observed, Findings& findings, const CallRecord& forget) {
  if (!at(forget.request, "/cursor").is_null() || at(forget.reply, "/kept") != 0) return;
  for (const CallRecord* submit : observed.acknowledged("submit")) {
    if (submit->ended >= forget.began ||
        at(submit->request, "/resource_id") != at(forget.request, "/resource_id"))
      continue;
    const std::string id = text_at(submit->reply, "/handoff_id");
    findings.require(!at(observed.source(id), "/pruned_at").is_null(),
                     "{} was acknowledged as forgotten, and is not pruned.", observed.name(id));
  }
}

}  // namespace

void check_erasure(const Observations& observed, Findings& findings) {
  for (const json::Value& handoff : observed.stored.handoffs)
    check_pruned(observed, findings, handoff, text_at(handoff, "/handoff_id"));
  for (const json::Value& event : observed.stored.events) {
    if (at(event, "/external") == true) check_pruned(observed, findings, event, text_at(event, "/event_id"));
  }
  for (const CallRecord* call : observed.acknowledged("forget")) check_forgotten(observed, findings, *call);
}

}  // namespace bailiff::sim
