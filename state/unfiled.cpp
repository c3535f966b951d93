#include "state/unfiled.hpp"

#include <algorithm>

#include <boost/iterator/function_output_iterator.hpp>

namespace bailiff::state {

Unfiled::Unfiled(Totals filed) : totals(std::move(filed)) {
  totals.last_keys.resize(std::variant_size_v<Record>);
}

void Unfiled::put(const Record* before, SharedRecord after) {
  const Listings was = before != nullptr ? listings_of(*before) : Listings();
  const Listings now = listings_of(*after);
  const auto noting = [this](bool is_added) {
    return boost::make_function_output_iterator([this, is_added](const Listing& listing) {
      note(listing.posting(), is_added);
      count(totals.counts, listing, is_added ? 1 : -1);
    });
  };
  std::set_difference(was.begin(), was.end(), now.begin(), now.end(), noting(false));
  std::set_difference(now.begin(), now.end(), was.begin(), was.end(), noting(true));
  const Place place = place_of(*after);
  std::int64_t& last = totals.last_keys[after->index()];
  last = std::max(last, subject_at(place).key);
  records_[place] = std::move(after);
}

void Unfiled::add(Posting posting) {
  note(posting, true);
}

void Unfiled::put_lost(Place place, std::initializer_list<std::string_view> ids) {
  const SubjectKey subject = subject_at(place);
  std::int64_t& last = totals.last_keys.at(static_cast<std::size_t>(subject.kind));
  if (subject.key <= last) return;
  last = subject.key;
  for (const std::string_view id : ids) {
    if (subject.kind == SubjectKind::handoff && !id.empty()) add({term_for(Of::handoff_id, id), place});
  }
}

void Unfiled::note(Posting posting, bool is_added) {
  auto& keys = postings_[posting.first];
  const auto [key, is_new] = keys.emplace(posting.second, is_added);
  if (!is_new && key->second != is_added) keys.erase(key);
}

SharedRecord Unfiled::find(Place place) const {
  const auto record = records_.find(place);
  return record != records_.end() ? record->second : nullptr;
}

std::int64_t Unfiled::removed_from(const Probe& probe) const {
  const auto own = postings_.find(probe.term);
  if (own == postings_.end() || probe.term >= 0) return 0;
  return std::ranges::count(own->second, false, &std::pair<const std::int64_t, bool>::second);
}

void Unfiled::amend(const Probe& probe, std::vector<std::int64_t>& keys) const {
  const auto own = postings_.find(probe.term);
  if (own == postings_.end()) return;
  const Stretch& stretch = probe.stretch;
  std::erase_if(keys, [&](std::int64_t key) { return own->second.contains(key); });
  for (const auto& [key, is_added] : own->second) {
    if (is_added && (stretch.backwards ? key < stretch.after : key > stretch.after)) keys.push_back(key);
  }
  stretch.backwards ? std::ranges::sort(keys, std::greater()) : std::ranges::sort(keys);
  keys.resize(std::min(std::ssize(keys), stretch.limit));
}

Writes Unfiled::writes() const {
  Writes writes{totals.head};
  for (const auto& [place, record] : records_) writes.records.push_back(row_of(*record));
  writes.records.push_back(row_of(totals));
  for (const auto& [term, keys] : postings_) {
    for (const auto& [key, is_added] : keys)
      (is_added ? writes.added : writes.removed).emplace_back(term, key);
  }
  // So that neighbours in a table are written together.
  std::ranges::sort(writes.records, {}, &RecordRow::first);
  std::ranges::sort(writes.added);
  return writes;
}

boost::unordered_flat_map<Place, SharedRecord> Unfiled::clear() {
  postings_.clear();
  return std::exchange(records_, {});
}

}  // namespace bailiff::state
