#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "state/index.hpp"

namespace bailiff::state {

/// How the records and the index differ from those in the tables. They are filed in bulk, so a handoff that
/// has taken all its steps since the last filing is written once, and was never in the list of those that are
/// queued.
class Unfiled {
 public:
  explicit Unfiled(Totals filed = {});

  /// `before` is null for a new record.
  void put(const Record* before, SharedRecord after);
  void add(Posting posting);
  /// Keeps the place of a record that could not be made, and the ids that lead to it. It is then missing,
  /// which is damage, and so its question is not asked again.
  void put_lost(Place place, std::initializer_list<std::string_view> ids);

  /// Null unless it has changed.
  [[nodiscard]] SharedRecord find(Place place) const;
  /// How many keys the tables may have for this probe that have since been removed.
  [[nodiscard]] std::int64_t removed_from(const Probe& probe) const;
  /// Brings up to date what the tables gave for a probe, when asked for that many more.
  void amend(const Probe& probe, std::vector<std::int64_t>& keys) const;

  /// All of it, with the totals.
  [[nodiscard]] Writes writes() const;
  /// Once that has been written. It returns the records.
  boost::unordered_flat_map<Place, SharedRecord> clear();

  Totals totals;

 private:
  void note(Posting posting, bool is_added);

  boost::unordered_flat_map<Place, SharedRecord> records_;
  /// By term and key, whether it is added or removed.
  boost::unordered_flat_map<Term, std::map<std::int64_t, bool>> postings_;
};

}  // namespace bailiff::state
