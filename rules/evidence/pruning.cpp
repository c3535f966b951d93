#include "rules/evidence/pruning.hpp"

#include <algorithm>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "rules/attempts/lifecycle.hpp"

namespace bailiff::rules {
namespace {

WallTime latest_of(WallTime since, const std::vector<Receipt>& receipts) {
  for (const Receipt& receipt : receipts) since = std::max(since, receipt.recorded_at);
  return since;
}

WallTime last_active(const Handoff& handoff) {
  WallTime latest = std::max(handoff.created_at, handoff.queued_at);
  for (const Attempt& attempt : handoff.attempts)
    latest = std::max(latest, attempt.ended_at.value_or(attempt.claimed_at));
  return latest_of(latest, handoff.receipts);
}

/// A seat holds a copy of its panel's question, and a tally is checked against its seats' outputs.
std::vector<const Handoff*> with_seats(const Handoff& handoff) {
  std::vector<const Handoff*> all{&handoff};
  if (handoff.panel() != nullptr) std::ranges::copy(handoff.other_seats(), std::back_inserter(all));
  return all;
}

}  // namespace

Change without_texts(Handoff handoff, const Hash& input_hash, const Occasion& occasion,
                     const std::optional<std::set<Hash>>& copies) {
  handoff.pruned = {occasion.at, input_hash};
  for (Attempt& attempt : handoff.attempts) {
    attempt.detail.clear();
    attempt.reasons.clear();
  }
  json::Object facts = pruning_facts(handoff);
  if (copies) facts["copies"] = json::array_of({copies->begin(), copies->end()});
  return record(std::move(handoff), "pruned", std::move(facts), occasion);
}

Fate fate_of(const Handoff& handoff, const PruneTerms& terms) {
  if (handoff.pruned || handoff.is_seat()) return Fate::not_meant;
  const auto all = with_seats(handoff);
  const bool is_settled = std::ranges::all_of(all, &Handoff::is_settled);
  if (terms.resource_id) {
    if (handoff.resource_id != terms.resource_id) return Fate::not_meant;
    return is_settled ? Fate::erased : Fate::needed;
  }
  if (std::ranges::any_of(all, [&](const Handoff* one) { return last_active(*one) > terms.before; }))
    return Fate::not_meant;
  const bool has_open_effect = std::ranges::any_of(
      all, [](const Handoff* one) { return open_effects_of(one->owed, one->receipts) > 0; });
  const bool awaits_consumer = handoff.state == State::validated && !handoff.aside() && !terms.unconsumed_too;
  return !is_settled || has_open_effect || awaits_consumer ? Fate::needed : Fate::erased;
}

Fate fate_of(const Event& event, const PruneTerms& terms) {
  if (event.pruned_at || event.handoff) return Fate::not_meant;
  if (terms.resource_id) return event.resource_id == terms.resource_id ? Fate::erased : Fate::not_meant;
  if (latest_of(event.created_at, event.receipts) > terms.before) return Fate::not_meant;
  const bool awaits_consumer = event.receipts.empty() && !terms.unconsumed_too;
  return awaits_consumer || open_effects_of(event.owed, event.receipts) > 0 ? Fate::needed : Fate::erased;
}

std::int64_t open_effects_of(const std::vector<std::string>& owed, const std::vector<Receipt>& receipts) {
  const auto has_no_receipt = [&](const std::string& consumer) {
    return std::ranges::count(receipts, consumer, &Receipt::consumer) == 0;
  };
  return std::ranges::count_if(owed, has_no_receipt) + std::ssize(receipts) -
         std::ranges::count(receipts, Effect::done, &Receipt::effect);
}

Transaction prune(const Found& found, const Occasion& occasion, const std::optional<std::set<Hash>>& copies) {
  if (!found.dossier) {
    Event after = found.event.value();
    after.pruned_at = occasion.at;
    return {.event = step_to(std::move(after), "pruned", {}, occasion)};
  }
  const Hash input_hash = input_hash_of(*found.dossier);
  const Handoff& handoff = found.dossier->handoff;
  Transaction transaction{without_texts(handoff, input_hash, occasion, copies)};
  for (const Handoff* seat : with_seats(handoff)) {
    if (seat != &handoff && !seat->pruned)
      transaction.consequences.push_back(without_texts(*seat, input_hash, occasion));
  }
  return transaction;
}

void allow_for_pruning(Reply& remembered, const Event& event) {
  json::Value* view = remembered.body.if_contains("event");
  if (!event.pruned_at || view == nullptr) return;
  view->as_object()["pruned_at"] = to_rfc3339(*event.pruned_at);
  if (json::Value* status = remembered.body.if_contains("status")) *status = "already_consumed";
}

Hash input_hash_of(const Dossier& dossier) {
  const Handoff& handoff = dossier.handoff;
  if (handoff.pruned) return handoff.pruned->input_hash;
  if (!handoff.semantic) return handoff.fingerprint;
  return json::hash(json::member(read_part(dossier.texts->question), "input"));
}

json::Object pruning_facts(const Handoff& handoff) {
  return {{"pruned", to_json(handoff.pruned.value())},
          {"semantic", handoff.semantic},
          {"independent", handoff.independent}};
}

}  // namespace bailiff::rules
