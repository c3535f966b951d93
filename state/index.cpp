#include "state/index.hpp"

#include <algorithm>

#include "rules/routing/ready_line.hpp"

namespace bailiff::state {
namespace {

/// `for_each_session` calls its argument with each session that the source belongs to.
void list_receipts(Listings& all, const auto& source, Place place, const auto& for_each_session) {
  for (const Receipt& receipt : source.receipts) {
    all.push_back({Of::receipt_id, receipt.id, place});
    const auto open = source.filing.effects.find(receipt.consumer);
    if (open == source.filing.effects.end()) continue;
    const std::int64_t number = open->second;
    all.insert(all.end(), {{Of::effect, {}, place, number}, {Of::open_effects, {}, number}});
    if (receipt.effect == Effect::in_doubt) all.push_back({Of::effects_in_doubt, {}, number});
    for_each_session([&](std::string_view session) { all.push_back({Of::effects_in, session, number}); });
  }
  for (const auto& [consumer, number] : source.filing.deliveries)
    all.insert(all.end(), {{Of::delivery, {}, place, number}, {Of::deliveries_to, consumer, number}});
}

void list(Listings& all, const Handoff& handoff, Place place) {
  all.insert(all.end(), {{Of::handoff_id, handoff.id, place},
                         {handoff.filing.is_copy ? Of::copies : Of::fingerprint, handoff.fingerprint, place},
                         {Of::resource, handoff.resource_id, place},
                         {Of::state, name_of(handoff.state), handoff.key},
                         {Of::gate, handoff.gate, handoff.key}});
  if (handoff.state == State::queued)
    all.push_back({Of::line, {}, rules::place_in_line(rules::rank_of(handoff))});
  for (const Hash& alias : handoff.filing.aliases) all.push_back({Of::fingerprint, alias, place});
  for (const Hash& hash : handoff.filing.shared) all.push_back({Of::sharers, hash, handoff.key});
  if (handoff.has_context && !handoff.pruned) all.push_back({Of::with_context, {}, handoff.key});
  if (const auto& id = handoff.filing.question_id) all.push_back({Of::handoff_id, *id, place});
  const auto for_each_session = [&](const auto& visit) {
    for (const Asker& asker : handoff.askers) visit(asker.session_id);
  };
  for_each_session([&](std::string_view session) {
    all.push_back({Of::asked_in, session, handoff.key});
    // A result belongs to every session that asked for it.
    if (handoff.filing.event != 0) all.push_back({Of::events_in, session, handoff.filing.event});
  });
  list_receipts(all, handoff, place, for_each_session);
}

void list(Listings& all, const Event& event, Place place) {
  all.insert(all.end(), {{Of::event_id, event.id, place}, {Of::event_type, event.type, event.key}});
  const auto for_each_session = [&](const auto& visit) {
    if (event.session_id && !event.handoff) visit(*event.session_id);
  };
  for_each_session([&](std::string_view session) { all.push_back({Of::events_in, session, event.key}); });
  list_receipts(all, event, place, for_each_session);
}

void list(Listings& all, const Session& session, Place place) {
  all.push_back({Of::session_id, session.id, place});
}

void list(Listings& all, const Token& token, Place place) {
  all.insert(all.end(), {{Of::token_name, token.id, place}, {Of::token_secret, token.secret_hash, place}});
}

void list(Listings& all, const Budget& budget, Place place) {
  all.push_back({Of::budget_id, budget.id, place});
}

void list(Listings& all, const Item& item, Place place) {
  all.insert(all.end(), {{Of::item_name, item.resource_id, place}, {Of::items_at, item.gate, item.key}});
  for (const std::string& name : item.old_names) all.push_back({Of::item_name, name, place});
}

void list(Listings& all, const Batch& batch, Place /*place*/) {
  if (batch.stage != BatchStage::closed) all.push_back({Of::open_batches, {}, batch.key});
}

void list(Listings& all, const Spend& spend, Place place) {
  all.push_back({Of::spend_id, spend.id, place});
}

void list(Listings& /*all*/, const Totals& /*totals*/, Place /*place*/) {}

void add_to(Numbers& numbers, std::string_view name, std::int64_t change) {
  const auto entry = numbers.try_emplace(std::string(name)).first;
  entry->second += change;
  if (entry->second == 0) numbers.erase(entry);
}

}  // namespace

Term term_for(Of of, std::string_view text) {
  const Term hash = short_hash_of(text) ^ static_cast<Term>(of);
  return of < Of::state ? hash : -1 - hash;
}

Term term_for(Of of, std::int64_t number) {
  return number - (static_cast<Term>(of) << 48);
}

Listings listings_of(const Record& record) {
  Listings all;
  std::visit([&](const auto& some) { list(all, some, place_of(record)); }, record);
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void count(Counts& counts, const Listing& listing, std::int64_t change) {
  if (listing.of == Of::state) add_to(counts.handoffs_by_state, listing.text, change);
  if (listing.of == Of::deliveries_to) add_to(counts.deliveries_by_consumer, listing.text, change);
  if (listing.of == Of::effects_in_doubt) counts.in_doubt += change;
}

}  // namespace bailiff::state
