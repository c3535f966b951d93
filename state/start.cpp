// How a working set is made from the tables.

#include <fmt/core.h>

#include "rules/evidence/audit.hpp"
#include "state/apply.hpp"
#include "state/packing.hpp"
#include "state/working_set.hpp"

namespace bailiff::state {
namespace {

Totals filed_totals(Tables& tables) {
  const auto rows = tables.records(std::array{place_of<Totals>(0)});
  Totals totals = rows.empty() ? Totals() : std::get<Totals>(record_in(rows.front()));
  totals.last_keys.resize(std::variant_size_v<Record>);
  // Or the next new record would take the place of one that is there.
  std::vector<Place> next = totals.last_keys;
  for (std::int64_t kind = 0; kind < std::ssize(next); ++kind) next[kind] += kind * places_of_a_kind + 1;
  if (!tables.records(next).empty())
    throw StoreError(StoreFault::damaged, "it has more records than it has counted");
  return totals;
}

bool follows(const JournalEntry& entry, JournalHead head, const Record& record) {
  const auto own_head = [](const auto& some) {
    if constexpr (requires { some.journal_head; }) return some.journal_head;
    return Hash();
  };
  return rules::audit_chain(head, {entry}).empty() &&
         entry_hash(std::visit(own_head, record), entry) == entry.hash;
}

bool is_about(const JournalEntry& entry, const Record& record) {
  const auto has_its_id = [&](const auto& some) {
    if constexpr (requires { some.id; }) return some.id == entry.subject;
    return false;
  };
  return std::visit(has_its_id, record);
}

}  // namespace

WorkingSet::WorkingSet(Tables& tables, Losses* losses) : tables_(tables), unfiled_(filed_totals(tables)) {
  const JournalHead end = tables_.head();
  for (std::int64_t after = totals().head.sequence; after < end.sequence;) {
    auto rows = tables_.journal({}, after, std::min(rows_in_a_read, end.sequence - after));
    if (rows.empty()) break;
    after = rows.back().sequence;
    std::vector<Place> places(rows.size());
    std::ranges::transform(rows, places.begin(), [](const EntryRow& row) { return place_of(row.about); });
    fetch_records(places);
    for (EntryRow& row : rows) replay(std::move(row), losses);
  }
  if (totals().head != end && losses == nullptr)
    throw StoreError::salvageable("the journal does not end with the entry that was last committed");
  if (std::exchange(unfiled_.totals.head, end) != end) ++unfiled_count_;
  for (bool has_more = true; has_more;) {
    const auto rows = tables_.memos(totals().last_memo, rows_in_a_read);
    for (const MemoRow& row : rows) {
      unfiled_.totals.last_memo = row.number - 1;
      add_memo(unpacked(row.request_key));
    }
    has_more = std::ssize(rows) == rows_in_a_read;
  }
}

void WorkingSet::replay(EntryRow row, Losses* losses) {
  const Place place = place_of(row.about);
  const JournalEntry entry = entry_in(std::move(row));
  const auto damage = damage_in([&] {
    const SharedRecord before = find(place);
    Record after = before ? *before : blank_at(place);
    // Once an entry has been passed over, the events that announce results may have other keys than they had.
    if (losses == nullptr ? !follows(entry, totals().head, after) : before && !is_about(entry, after))
      throw StoreError(StoreFault::damaged, "it does not follow from those before it");
    apply(after, entry);
    read_words(after);
    advance(before.get(), std::move(after), entry);
  });
  if (!damage) return;
  const std::string loss =
      fmt::format("journal entry {} cannot be applied, as {}", entry.sequence, damage->what());
  if (losses == nullptr) throw StoreError::salvageable(loss);
  losses->push_back(loss);
  unfiled_.put_lost(place, {entry.subject});
}

}  // namespace bailiff::state
