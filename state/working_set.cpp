#include "state/working_set.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "rules/intake/events.hpp"
#include "rules/routing/experience.hpp"
#include "state/apply.hpp"
#include "state/packing.hpp"
#include "state/shared_texts.hpp"

namespace bailiff::state {
namespace {

constexpr std::size_t largest_kept_texts_bytes = 131072;

/// Nearly every record weighs one.
std::size_t weight_of(const Record& record) {
  constexpr std::size_t bytes_in_a_unit = 8192;
  return 1 + text_bytes_in(record) / bytes_in_a_unit;
}

}  // namespace

std::string words_part(const Attempt& attempt) {
  return fmt::format("attempt {}", attempt.number);
}

bool WorkingSet::is_in_memory(Place place) {
  const auto kind = static_cast<std::size_t>(place / places_of_a_kind);
  const std::int64_t key = subject_at(place).key;
  const bool cannot_be_there = key < 1 || kind >= kind_of<Totals> || key > totals().last_keys[kind];
  return cannot_be_there || unfiled_.find(place) || records_.find(place) != nullptr;
}

void WorkingSet::fetch_records(std::span<const Place> places) {
  std::vector<Place> lacking;
  std::ranges::copy_if(places, std::back_inserter(lacking), [this](Place one) { return !is_in_memory(one); });
  if (lacking.empty()) return;
  // A damaged one is left for whoever asks for it.
  damage_in([&] {
    for (const RecordRow& row : tables_.records(lacking)) damage_in([&] { keep(row); });
  });
}

SharedRecord WorkingSet::find(Place place) {
  if (SharedRecord changed = unfiled_.find(place)) return changed;
  if (const SharedRecord* known = records_.find(place)) return *known;
  if (is_in_memory(place)) return nullptr;
  const auto rows = tables_.records({&place, 1});
  return rows.empty() ? nullptr : keep(rows.front());
}

SharedRecord WorkingSet::at(Place place) {
  SharedRecord record = find(place);
  if (!record) throw missing(place);
  return record;
}

SharedRecord WorkingSet::keep(const RecordRow& row) {
  Record record = record_in(row);
  read_words(record);
  const std::size_t weight = weight_of(record);
  return records_.keep(row.first, std::make_shared<const Record>(std::move(record)), weight);
}

void WorkingSet::read_words(Record& record) {
  auto* handoff = std::get_if<Handoff>(&record);
  if (handoff == nullptr || !handoff->filing.has_words) return;
  auto bodies = tables_.texts(handoff->key, "attempt ", "attempt!");
  for (Attempt& attempt : handoff->attempts) {
    const json::Value words = read_part(bodies[words_part(attempt)]);
    attempt.detail = json::string_at(words, "detail");
    attempt.reasons = json::strings_of(json::member(words, "reasons"));
  }
}

void WorkingSet::fetch_terms(std::span<const Term> terms) {
  std::vector<Probe> probes;
  for (const Term term : terms) {
    if (candidates_.find(term) == nullptr) probes.push_back({term, {.limit = most_candidates}});
  }
  if (probes.empty()) return;
  auto found = tables_.keys(probes);
  for (std::size_t i = 0; i < probes.size(); ++i) candidates_.keep(probes[i].term, std::move(found[i]));
}

std::vector<std::int64_t> WorkingSet::candidates(Term term) {
  fetch_terms({&term, 1});
  std::vector<std::int64_t> found = *candidates_.find(term);
  unfiled_.amend({term, {.limit = most_candidates}}, found);
  return found;
}

std::vector<Place> WorkingSet::all_keys(Term term) {
  std::vector<Place> found = candidates(term);
  for (std::int64_t last_read = std::ssize(found); last_read == most_candidates;) {
    const auto more = keys(std::array{Probe{term, {found.back(), most_candidates}}}).front();
    found.insert(found.end(), more.begin(), more.end());
    last_read = std::ssize(more);
  }
  return found;
}

std::vector<SharedRecord> WorkingSet::all_named(Of of, std::string_view text, std::size_t most) {
  std::vector<SharedRecord> found;
  const std::vector<Place> places = candidates(term_for(of, text));
  if (places.size() > 1) fetch_records(std::span(places).first(std::min(most, places.size())));
  for (auto place = places.begin(); place != places.end() && found.size() < most; ++place) {
    SharedRecord record;
    // One of many that is damaged spoils no other.
    const auto damage = damage_in([&] { record = at(*place); });
    if (damage && most == 1) throw StoreError(*damage);
    if (record && std::ranges::count(listings_of(*record), Listing{of, text, *place}) > 0)
      found.push_back(std::move(record));
  }
  return found;
}

SharedRecord WorkingSet::named(Of of, std::string_view text) {
  auto found = all_named(of, text, 1);
  return found.empty() ? nullptr : std::move(found.front());
}

std::vector<std::vector<std::int64_t>> WorkingSet::keys(std::span<const Probe> probes) {
  std::vector<Probe> longer(probes.begin(), probes.end());
  for (Probe& probe : longer) probe.stretch.limit += unfiled_.removed_from(probe);
  auto found = tables_.keys(longer);
  for (std::size_t i = 0; i < probes.size(); ++i) unfiled_.amend(probes[i], found[i]);
  return found;
}

std::shared_ptr<const Texts> WorkingSet::texts(HandoffKey key, Parts parts) {
  if (const auto* known = texts_.find(key)) {
    const Texts& all = **known;
    return parts == Parts::all ? *known
                               : std::make_shared<const Texts>("", all.enclosures, all.withheld, all.output);
  }
  auto bodies = tables_.texts(key, "enclosures", parts == Parts::all ? "withheld" : "output");
  if (parts != Parts::all) bodies.merge(tables_.texts(key, "withheld", "withheld"));
  const auto loaded = std::make_shared<Texts>();
  for (const auto& [part, member] : text_parts) (*loaded).*member = std::move(bodies[std::string(part)]);
  loaded->question = with_long_strings(std::move(loaded->question), tables_);
  if (parts == Parts::all) keep_texts(key, loaded);
  return loaded;
}

void WorkingSet::keep_texts(HandoffKey key, std::shared_ptr<const Texts> texts) {
  std::size_t size = sizeof(Texts);
  for (const auto& [part, member] : text_parts) size += ((*texts).*member).size();
  size <= largest_kept_texts_bytes ? (void)texts_.keep(key, std::move(texts), size) : texts_.forget(key);
}

void WorkingSet::note_texts(HandoffKey key, const std::shared_ptr<const Texts>& texts, bool is_new) {
  if (!texts) return texts_.forget(key);
  if (is_new) return keep_texts(key, texts);
  const auto* known = texts_.find(key);
  if (known == nullptr) return;
  const auto merged = std::make_shared<Texts>(**known);
  for (const auto& [part, member] : text_parts) {
    if (const std::string& body = (*texts).*member; !body.empty()) (*merged).*member = body;
  }
  keep_texts(key, merged);
}

std::string WorkingSet::text_at(Place place) {
  auto bodies = tables_.texts(place, only_part, only_part);
  return bodies.empty() ? std::string() : std::move(bodies.begin()->second);
}

std::optional<Memo> WorkingSet::memo(const Hash& request_key) {
  // A key whose memo was erased may have been used again.
  for (const std::int64_t number : candidates(term_for(Of::request_key, request_key))) {
    for (const MemoRow& row : tables_.memos(number - 1, 1)) {
      if (unpacked(row.request_key) != request_key) continue;
      json::Value reply = read_part(unpacked(row.reply));
      if (!reply.is_object()) throw StoreError(StoreFault::damaged, "a remembered reply does not parse");
      return Memo{{request_key, unpacked(row.request_hash)},
                  static_cast<int>(row.status),
                  std::move(reply.get_object())};
    }
  }
  return std::nullopt;
}

std::int64_t WorkingSet::add_memo(const Hash& request_key) {
  ++unfiled_count_;
  unfiled_.add({term_for(Of::request_key, request_key), ++unfiled_.totals.last_memo});
  return totals().last_memo;
}

void WorkingSet::restore(const Listing& lost) {
  unfiled_.add(lost.posting());
}

Account WorkingSet::account(const std::string& id) {
  fetch_terms(std::array{term_for(Of::budget_id, id), term_for(Of::spend_id, id)});
  const auto budget = as<Budget>(named(Of::budget_id, id));
  Account account{budget ? *budget : Budget{.id = id}};
  if (const auto spend = as<Spend>(named(Of::spend_id, id)))
    account = {std::move(account.budget), spend->charged, spend->held, spend->unpriced_calls};
  return account;
}

void WorkingSet::number_receipts(auto& source, std::size_t known) {
  Totals& totals = unfiled_.totals;
  Filing& filing = source.filing;
  for (std::size_t i = 0; i < source.receipts.size(); ++i) {
    const Receipt& receipt = source.receipts[i];
    const std::int64_t number = i < known ? 0 : ++totals.last_receipt;
    if (receipt.effect == Effect::done) {
      filing.effects.erase(receipt.consumer);
    } else if (!filing.effects.contains(receipt.consumer)) {
      filing.effects[receipt.consumer] = number != 0 ? number : ++totals.last_receipt;
    }
  }
  for (const std::string& consumer : source.owed) {
    const auto receipt = std::ranges::find(source.receipts, consumer, &Receipt::consumer);
    if (receipt != source.receipts.end() &&
        (receipt->effect == Effect::done || receipt->effect == Effect::in_doubt)) {
      filing.deliveries.erase(consumer);
    } else if (!filing.deliveries.contains(consumer)) {
      filing.deliveries[consumer] = ++totals.last_delivery;
    }
  }
}

void WorkingSet::follow_handoff(const Handoff* before, Handoff& after, WallTime at) {
  number_receipts(after, before != nullptr ? before->receipts.size() : 0);
  if (after.semantic && after.result && (before == nullptr || !before->result)) {
    Event event = rules::announce(after, at);
    after.filing.event = event.key = last_key<Event>() + 1;
    unfiled_.put(nullptr, std::make_shared<const Record>(std::move(event)));
  }
  for (const Debit& debit : debits_between(before, after)) {
    for (const std::string& id : debit.cost->accounts()) {
      const SharedRecord sums = named(Of::spend_id, id);
      Spend spend = sums ? std::get<Spend>(*sums) : Spend{last_key<Spend>() + 1, id};
      spend.charged = spend.charged + debit.charged;
      spend.held = spend.held + debit.held;
      spend.unpriced_calls += debit.is_claim && !debit.cost->price ? 1 : 0;
      unfiled_.put(sums.get(), std::make_shared<const Record>(std::move(spend)));
    }
  }
  if (before != nullptr && after.filing.observations > before->filing.observations &&
      !after.attempts.empty()) {
    const Attempt& attempt = after.attempts.back();
    const std::string route = attempt.provenance.route.value_or("");
    std::vector<Observation>& all = unfiled_.totals.observations;
    auto own = std::ranges::lower_bound(all, route, {}, &Observation::route);
    if (own == all.end() || own->route != route) own = all.emplace(own);
    *own = rules::observed(*own, attempt, at);
  }
}

void WorkingSet::advance(const Record* before, Record after, const JournalEntry& entry) {
  if (auto* handoff = std::get_if<Handoff>(&after))
    follow_handoff(std::get_if<Handoff>(before), *handoff, entry.at);
  if (auto* event = std::get_if<Event>(&after))
    number_receipts(*event, before != nullptr ? std::get<Event>(*before).receipts.size() : 0);
  unfiled_count_ += static_cast<std::int64_t>(weight_of(after));
  unfiled_.put(before, std::make_shared<const Record>(std::move(after)));
  unfiled_.totals.head = {entry.sequence, entry.chain_hash};
}

void WorkingSet::note_filed(const Writes& filing) {
  for (const auto& [term, key] : filing.added) {
    auto* known = term >= 0 ? candidates_.find(term) : nullptr;
    if (known == nullptr) continue;
    // An old record may gain a name, and so come before those that had it.
    const auto place = std::ranges::lower_bound(*known, key);
    if (place == known->end() || *place != key) known->insert(place, key);
    known->resize(std::min(std::ssize(*known), most_candidates));
  }
  for (const auto& [place, record] : unfiled_.clear()) records_.keep(place, record, weight_of(*record));
  unfiled_count_ = 0;
}

void WorkingSet::forget_filed() {
  records_.clear();
  candidates_.clear();
  texts_.clear();
}

}  // namespace bailiff::state
