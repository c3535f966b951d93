#include "rules/evidence/audit.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "rules/attempts/batches.hpp"
#include "rules/authority/authority.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/evidence/pruning.hpp"
#include "rules/evidence/replay.hpp"
#include "rules/intake/events.hpp"
#include "rules/panels/tally.hpp"
#include "rules/spend/spend.hpp"
#include "rules/standing/items.hpp"

namespace bailiff::rules {
namespace {

const char* const not_as_recorded = "it is not what the journal recorded";

/// What the facts of a handoff's entries say of it as a whole.
json::Array main_facts(const Handoff& handoff) {
  return {handoff.job_id,
          handoff.resource_id,
          handoff.gate,
          handoff.fingerprint,
          handoff.payer,
          name_of(handoff.state),
          json::array_of(handoff.owed),
          handoff.ties ? json::Value(to_json(*handoff.ties)) : json::Value(),
          handoff.pruned ? json::Value(pruning_facts(handoff)) : json::Value(),
          handoff.result ? handoff.result->seal : Hash()};
}

/// An event's receipts are journalled as a handoff's are.
bool are_as_recorded(const std::vector<Receipt>& receipts, const std::vector<JournalEntry>& entries) {
  Handoff holder;
  Replay replay(holder);
  for (const JournalEntry& entry : entries) replay.add(entry);
  return std::ranges::equal(receipts, holder.receipts, [](const Receipt& a, const Receipt& b) {
    return a.id == b.id && receipt_facts(a) == receipt_facts(b);
  });
}

void audit_against_facts(const Handoff& handoff, const std::vector<JournalEntry>& entries,
                         const auto& require) {
  Handoff told;
  Replay replay(told);
  json::Value routing;
  std::map<std::string, json::Value> provenances;
  for (const JournalEntry& entry : entries) {
    replay.add(entry);
    if (const auto* hash = entry.facts.if_contains("routing_hash")) routing = *hash;
    if (const auto* hash = entry.facts.if_contains("provenance_hash"))
      provenances[json::string_at(entry.facts, "attempt_id")] = *hash;
  }
  const auto is_as_told = [&](const Attempt& attempt, const Attempt& other) {
    json::Object facts = attempt_facts(other);
    facts["provenance_hash"] = provenances[other.id];
    return attempt.id == other.id && attempt_facts(attempt) == facts;
  };
  require(main_facts(handoff) == main_facts(told) && json::string_of(routing) == routing_hash(handoff),
          "its identity, routing, state or result is not what the journal recorded");
  require(handoff.askers == told.askers, "its askers are not those that the journal recorded");
  require(std::ranges::equal(handoff.attempts, told.attempts, is_as_told),
          "its attempts are not those that the journal recorded");
  require(are_as_recorded(handoff.receipts, entries), "its receipts are not those that the journal recorded");
}

bool has_text(const Dossier& dossier) {
  const Texts& texts = *dossier.texts;
  return !texts.question.empty() || !texts.enclosures.empty() || !texts.withheld.empty() ||
         !texts.output.empty() || std::ranges::any_of(dossier.handoff.attempts, [](const Attempt& one) {
           return !one.detail.empty();
         });
}

template <class Subject>
std::optional<std::string> audit_history(const Subject& subject, const std::vector<JournalEntry>& entries) {
  Hash previous;
  for (const JournalEntry& entry : entries) {
    if (entry.subject != subject.id || entry_hash(previous, entry) != entry.hash) {
      return fmt::format("its journal entry {} has been edited, or the one before it is missing",
                         entry.sequence);
    }
    previous = entry.hash;
  }
  if (entries.empty() || previous != subject.journal_head || std::ssize(entries) != subject.revision)
    return "its journal entries do not end where its record does";
  return std::nullopt;
}

}  // namespace

std::vector<std::string> audit_ties(const Handoff& handoff) {
  std::vector<std::string> faults;
  if (!handoff.ties || !handoff.kin) return faults;
  const Ties& ties = *handoff.ties;
  const auto require = [&](const std::string& id, std::string_view what) {
    const Handoff* other = handoff.kin_named(id);
    if (other == nullptr || other->fingerprint != handoff.fingerprint)
      faults.push_back(fmt::format("its {} is missing, or is about another question", what));
  };
  if (ties.seat_of) require(*ties.seat_of, "panel");
  if (!ties.panel) return faults;
  for (const PanelSeat& seat : ties.panel->seats) {
    if (!seat.handoff_id.empty()) require(seat.handoff_id, "seat " + seat.name);
  }
  const Tally tally(*ties.panel, handoff.other_seats());
  if (handoff.result && (!tally.is_decided() || json::hash(tally.output()) != handoff.result->hash))
    faults.emplace_back("its tally is not the count of its seats' votes");
  return faults;
}

std::vector<std::string> audit_handoff(const Dossier& dossier, const std::vector<JournalEntry>& entries,
                                       const StoreIdentity& store) {
  const Handoff& handoff = dossier.handoff;
  std::vector<std::string> faults = audit_ties(handoff);
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) faults.emplace_back(fault);
  };
  if (handoff.pruned) {
    require(!has_text(dossier), "it was pruned, and still has text");
  } else {
    require(question_is_intact(dossier), "its question does not match its fingerprint");
  }
  require(result_is_intact(dossier), "its result does not match its hash and verdict");
  const json::Value question = read_part(dossier.texts->question);
  require(
      question.is_null() || (handoff.semantic == (json::find(question, "rubric") != nullptr) &&
                             handoff.independent == (json::find(question, "independent_gate") != nullptr)),
      "its kind does not match its question");
  if (handoff.ties && handoff.ties->appeal && !handoff.pruned) {
    require(hash_of(json::string_at(read_part(dossier.texts->enclosures), "appeal_reason")) ==
                handoff.ties->appeal->reason_hash,
            "its reason for appeal does not match its hash");
  }
  for (const Receipt& receipt : handoff.receipts) {
    require(receipt.id == receipt_id(store, SubjectKind::handoff, handoff.id, receipt.consumer),
            "a receipt's id is not the one derived for it");
  }

  if (auto fault = audit_history(handoff, entries)) {
    faults.push_back(std::move(*fault));
  } else {
    audit_against_facts(handoff, entries, require);
  }
  return faults;
}

std::vector<std::string> audit_event(const Event& event, std::string_view payload,
                                     const std::vector<JournalEntry>& entries) {
  if (auto fault = audit_history(event, entries)) return {std::move(*fault)};
  const auto pruning = std::ranges::find(entries, "pruned", &JournalEntry::action);
  if (event.pruned_at != (pruning != entries.end() ? std::optional(pruning->at) : std::nullopt))
    return {not_as_recorded};
  if (event.pruned_at && !payload.empty()) return {"it was pruned, and still has a payload"};
  if (!event.pruned_at && json::hash(read_part(payload)) != event.payload_hash)
    return {"its payload does not match its hash"};
  if (entries.front().facts != event_facts(event) || entries.front().caller != event.caller ||
      !are_as_recorded(event.receipts, entries))
    return {not_as_recorded};
  return {};
}

std::vector<std::string> audit_session(const Session& session, std::string_view state,
                                       const std::vector<JournalEntry>& entries) {
  if (auto fault = audit_history(session, entries)) return {std::move(*fault)};
  if (json::hash(read_part(state)) != json::string_at(entries.back().facts, "state_hash"))
    return {not_as_recorded};
  return {};
}

std::vector<std::string> audit_token(const Token& token, const std::vector<JournalEntry>& entries) {
  if (auto fault = audit_history(token, entries)) return {std::move(*fault)};
  if (entries.back().facts != token_facts(token)) return {not_as_recorded};
  return {};
}

std::vector<std::string> audit_budget(const Budget& budget, const std::vector<JournalEntry>& entries) {
  if (auto fault = audit_history(budget, entries)) return {std::move(*fault)};
  if (entries.back().facts != budget_facts(budget)) return {not_as_recorded};
  return {};
}

std::vector<std::string> audit_item(const Item& item, const std::vector<JournalEntry>& entries) {
  if (auto fault = audit_history(item, entries)) return {std::move(*fault)};
  if (entries.back().facts != item_facts(item)) return {not_as_recorded};
  return {};
}

std::vector<std::string> audit_batch(const Batch& batch, const std::vector<JournalEntry>& entries) {
  if (auto fault = audit_history(batch, entries)) return {std::move(*fault)};
  if (entries.back().facts != batch_facts(batch)) return {not_as_recorded};
  return {};
}

std::vector<std::string> audit_chain(JournalHead& head, const std::vector<JournalEntry>& entries) {
  std::vector<std::string> faults;
  for (const JournalEntry& entry : entries) {
    const JournalHead expected = extended(head, entry.hash);
    if (entry.sequence != expected.sequence) {
      faults.push_back(
          fmt::format("journal entries {} to {} are missing", expected.sequence, entry.sequence - 1));
    } else if (entry.chain_hash != expected.chain_hash) {
      faults.push_back(
          fmt::format("journal entry {} does not follow from the one before it", entry.sequence));
    }
    head = {entry.sequence, entry.chain_hash};
  }
  return faults;
}

}  // namespace bailiff::rules
