#include "state/self_check.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/text.hpp"
#include "state/packing.hpp"

namespace bailiff::state {
namespace {

constexpr std::size_t most_miscounts_listed = 20;

/// Calls `visit` with the places of all records, a page at a time.
void for_each_page(const Totals& totals, const std::function<void(const std::vector<Place>&)>& visit) {
  for (std::int64_t kind = 0; kind < std::ssize(totals.last_keys); ++kind) {
    for (std::int64_t key = 1; key <= totals.last_keys[kind];) {
      std::vector<Place> places;
      while (key <= totals.last_keys[kind] && std::ssize(places) < rows_in_a_read)
        places.push_back(kind * places_of_a_kind + key++);
      visit(places);
    }
  }
}

void for_each_page_of_memos(Tables& tables, const std::function<void(std::vector<Posting>)>& visit) {
  for (auto rows = tables.memos(0, rows_in_a_read); !rows.empty();
       rows = tables.memos(rows.back().number, rows_in_a_read)) {
    std::vector<Posting> postings;
    postings.reserve(rows.size());
    for (const MemoRow& row : rows)
      postings.emplace_back(term_for(Of::request_key, unpacked(row.request_key)), row.number);
    visit(std::move(postings));
  }
}

std::int64_t lacking_of(WorkingSet& set, const std::vector<Posting>& postings) {
  std::vector<Probe> probes;
  probes.reserve(postings.size());
  for (const auto& [term, key] : postings) probes.push_back({term, {key - 1, 1}});
  std::int64_t lacking = 0;
  auto posting = postings.begin();
  for (const auto& keys : set.keys(probes))
    lacking += std::ranges::count(keys, posting++->second) == 0 ? 1 : 0;
  return lacking;
}

/// Entries that outlive their records would give no wrong answer, but would slow every start.
bool lists_too_many(WorkingSet& set, const Counts& counts, State state) {
  const std::int64_t expected = counts.in(state);
  const Probe probe{term_for(Of::state, name_of(state)), {.limit = expected + 1}};
  return std::ssize(set.keys({&probe, 1}).front()) > expected;
}

/// Of each account, what its attempts are charged and hold, less what its sums say.
using Differences = std::map<std::string, std::pair<Amount, Amount>>;

void add_to(Differences& differences, const Record& record) {
  const auto add = [&](const std::string& account, Amount charged, Amount held) {
    auto& sums = differences[account];
    sums = {sums.first + charged, sums.second + held};
  };
  if (const auto* spend = std::get_if<Spend>(&record)) add(spend->id, spend->charged * -1, spend->held * -1);
  const auto* handoff = std::get_if<Handoff>(&record);
  if (handoff == nullptr) return;
  for (const Attempt& attempt : handoff->attempts) {
    if (!attempt.cost) continue;
    for (const std::string& account : attempt.cost->accounts())
      add(account, attempt.cost->charged(),
          attempt.status == AttemptStatus::active ? attempt.cost->reserved : Amount());
  }
}

}  // namespace

std::vector<std::string> faults_in(WorkingSet& set, Tables& tables, bool with_sums) {
  std::int64_t lacking = 0;
  Counts counts;
  Differences differences;
  bool is_whole = true;
  for_each_page(set.totals(), [&](const std::vector<Place>& places) {
    set.fetch_records(places);
    std::vector<Posting> postings;
    for (const Place place : places) {
      SharedRecord record;
      // The audit reports it by its id.
      if (damage_in([&] { record = set.at(place); })) {
        is_whole = is_whole && place >= place_of<Spend>(0);
        continue;
      }
      add_to(differences, *record);
      for (const Listing& listing : listings_of(*record)) {
        postings.push_back(listing.posting());
        count(counts, listing, 1);
      }
    }
    lacking += lacking_of(set, postings);
  });
  for_each_page_of_memos(tables,
                         [&](const std::vector<Posting>& postings) { lacking += lacking_of(set, postings); });

  std::vector<std::string> faults;
  if (lacking > 0) faults.push_back(fmt::format("the index lacks {} of its entries", lacking));
  if (!with_sums || !is_whole) return faults;
  if (counts != set.totals().counts) {
    faults.emplace_back("its counts are not those of its records");
  } else if (lists_too_many(set, counts, State::queued) || lists_too_many(set, counts, State::leased)) {
    faults.emplace_back("the index still has handoffs under a state that they have left");
  }
  for (const auto& [account, difference] : differences) {
    if (difference == Differences::mapped_type() || faults.size() == most_miscounts_listed) continue;
    faults.push_back(fmt::format("the spend of session {} is not the sum of its attempts' costs",
                                 text::repaired(account)));
  }
  return faults;
}

void rebuild_index(Tables& tables) {
  const auto add = [&](std::vector<Posting> postings) {
    if (const auto refusal = tables.write({.head = tables.head(), .added = std::move(postings)}))
      throw StoreError(StoreFault::unavailable, *refusal);
  };
  for (const RecordRow& totals : tables.records(std::array{place_of<Totals>(0)})) {
    for_each_page(std::get<Totals>(record_in(totals)), [&](const std::vector<Place>& places) {
      std::vector<Posting> postings;
      for (const RecordRow& row : tables.records(places)) {
        damage_in([&] {
          const Record record = record_in(row);
          for (const Listing& listing : listings_of(record)) postings.push_back(listing.posting());
        });
      }
      add(std::move(postings));
    });
  }
  for_each_page_of_memos(tables, add);
}

}  // namespace bailiff::state
