#pragma once

#include "state/recent.hpp"
#include "state/unfiled.hpp"

namespace bailiff::state {

/// The store as it stands: what is filed in the tables, and all that the journal has had since.
///
/// This process is the only writer, so what it has read stays true. A draft changes it before its commit is
/// written, so if that commit fails, it is thrown away and made anew.
class WorkingSet {
 public:
  /// Reads the totals, and applies the entries that came after them.
  explicit WorkingSet(Tables& tables, Losses* losses = nullptr);

  [[nodiscard]] const Totals& totals() const { return unfiled_.totals; }
  template <class Kind>
  [[nodiscard]] std::int64_t last_key() const {
    return totals().last_keys[kind_of<Kind>];
  }

  /// These two bring into memory, in one round trip, what is about to be asked for.
  void fetch_records(std::span<const Place> places);
  void fetch_terms(std::span<const Term> terms);

  /// Null if it is not there. It throws if it is damaged.
  SharedRecord find(Place place);
  /// It throws unless it is there.
  SharedRecord at(Place place);
  template <class Kind>
  std::shared_ptr<const Kind> get(std::int64_t key) {
    return as<Kind>(at(place_of<Kind>(key)));
  }

  /// The first records that have this text, in order. It is not for a list.
  std::vector<SharedRecord> all_named(Of of, std::string_view text, std::size_t most);
  SharedRecord named(Of of, std::string_view text);
  /// All that a term leads to, if it is not a list's.
  std::vector<Place> all_keys(Term term);
  std::vector<std::vector<std::int64_t>> keys(std::span<const Probe> probes);

  std::shared_ptr<const Texts> texts(HandoffKey key, Parts parts);
  /// An event's payload, or a session's state.
  std::string text_at(Place place);
  std::optional<Memo> memo(const Hash& request_key);
  Account account(const std::string& id);

  /// Makes `after` the record that follows `before`, which is null for a new one, with all that comes of
  /// that: the event that announces a result, numbers for its effects and deliveries, sums and the index.
  void advance(const Record* before, Record after, const JournalEntry& entry);
  /// Returns its number.
  std::int64_t add_memo(const Hash& request_key);
  void restore(const Listing& lost);
  /// The parts that are not empty replace those that it has. Null says that they are erased.
  void note_texts(HandoffKey key, const std::shared_ptr<const Texts>& texts, bool is_new);

  /// How many entries and memos have come since the last filing. An entry about a large record counts as
  /// several.
  [[nodiscard]] std::int64_t unfiled_count() const { return unfiled_count_; }
  [[nodiscard]] Writes filing() const { return unfiled_.writes(); }
  void note_filed(const Writes& filing);

  /// So that what the tables really hold is read.
  void forget_filed();

  template <class Kind>
  [[nodiscard]] static std::shared_ptr<const Kind> as(SharedRecord record) {
    const Kind* some = record ? &std::get<Kind>(*record) : nullptr;
    return {std::move(record), some};
  }

 private:
  /// Of one term. Only a fingerprint has more than one but by chance.
  static constexpr std::int64_t most_candidates = 128;

  void replay(EntryRow row, Losses* losses);
  SharedRecord keep(const RecordRow& row);
  void read_words(Record& record);
  void keep_texts(HandoffKey key, std::shared_ptr<const Texts> texts);
  std::vector<std::int64_t> candidates(Term term);
  void follow_handoff(const Handoff* before, Handoff& after, WallTime at);
  void number_receipts(auto& source, std::size_t known);
  [[nodiscard]] bool is_in_memory(Place place);

  Tables& tables_;
  Unfiled unfiled_;
  std::int64_t unfiled_count_ = 0;
  Recent<SharedRecord> records_{2048};
  Recent<std::vector<std::int64_t>> candidates_{4096};
  Recent<std::shared_ptr<const Texts>> texts_{std::size_t{4} << 20};
};

/// Where each part of `Texts` is among a handoff's texts. They come after those that have its attempts'
/// words.
inline constexpr std::array<std::pair<std::string_view, std::string Texts::*>, 4> text_parts{
    {{"enclosures", &Texts::enclosures},
     {"output", &Texts::output},
     {"question", &Texts::question},
     {"withheld", &Texts::withheld}}};

/// The one part of an event or a session.
inline constexpr std::string_view only_part = "text";

[[nodiscard]] std::string words_part(const Attempt& attempt);

}  // namespace bailiff::state
