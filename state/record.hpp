#pragma once

#include <variant>

#include "messages/route.hpp"
#include "state/tables.hpp"

// What the store holds, and its stored form: packed JSON, with the members that BOOST_DESCRIBE_STRUCT lists.
namespace bailiff::state {

/// The sums of an account's attempts' costs.
struct Spend {
  std::int64_t key = 0;
  std::string id;
  Amount charged;
  Amount held;
  std::int64_t unpriced_calls = 0;
};
BOOST_DESCRIBE_STRUCT(Spend, (), (key, id, charged, held, unpriced_calls))

/// What the index has, counted.
struct Counts {
  Numbers handoffs_by_state;
  Numbers deliveries_by_consumer;
  std::int64_t in_doubt = 0;

  [[nodiscard]] std::int64_t in(State state) const {
    const auto own = handoffs_by_state.find(name_of(state));
    return own != handoffs_by_state.end() ? own->second : 0;
  }
  bool operator==(const Counts&) const = default;
};
BOOST_DESCRIBE_STRUCT(Counts, (), (handoffs_by_state, deliveries_by_consumer, in_doubt))

/// The one record that is about the whole store.
struct Totals {
  std::int64_t key = 0;
  /// The last entry that the records take in.
  JournalHead head;
  /// By the kind of record. The next takes the key after it.
  std::vector<std::int64_t> last_keys;
  std::int64_t last_receipt = 0;
  std::int64_t last_delivery = 0;
  std::int64_t last_memo = 0;
  Counts counts;
  std::vector<Observation> observations;
};
BOOST_DESCRIBE_STRUCT(Totals, (),
                      (key, head, last_keys, last_receipt, last_delivery, last_memo, counts, observations))

/// A kind's number is its place here, and is stored. The first seven are in the order of SubjectKind.
using Record = std::variant<Handoff, Event, Session, Token, Budget, Item, Batch, Spend, Totals>;
using SharedRecord = std::shared_ptr<const Record>;

template <class Kind>
inline constexpr std::size_t kind_of = boost::mp11::mp_find<Record, Kind>::value;

template <class Kind>
[[nodiscard]] constexpr Place place_of(std::int64_t key) {
  return Place{kind_of<Kind>} * places_of_a_kind + key;
}
[[nodiscard]] constexpr Place place_of(SubjectKey subject) {
  return static_cast<Place>(subject.kind) * places_of_a_kind + subject.key;
}
[[nodiscard]] Place place_of(const Record& record);
[[nodiscard]] constexpr SubjectKey subject_at(Place place) {
  return {static_cast<SubjectKind>(place / places_of_a_kind), place % places_of_a_kind};
}

/// One of the kind that belongs there, with its key and nothing else.
[[nodiscard]] Record blank_at(Place place);

/// The members of `after` that differ from `before`'s, at any depth. Empty if none does.
[[nodiscard]] std::string patch_between(const Record& before, const Record& after);

/// It throws if the patch is damaged, or leaves a handoff that contradicts itself.
void apply_patch(Record& record, std::string_view patch);

/// How much text it holds, at any depth.
[[nodiscard]] std::size_t text_bytes_in(const Record& record);

[[nodiscard]] RecordRow row_of(const Record& record);
[[nodiscard]] Record record_in(const RecordRow& row);

[[nodiscard]] EntryRow row_of(const JournalEntry& entry, SubjectKey about);
[[nodiscard]] JournalEntry entry_in(EntryRow row);

[[nodiscard]] StoreError missing(Place place);

}  // namespace bailiff::state
