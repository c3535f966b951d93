#pragma once

#include <fmt/core.h>

#include "platform/random.hpp"
#include "state/tables.hpp"

// What the two databases have alike.
namespace bailiff {

inline constexpr std::int64_t store_format = 2;

[[nodiscard]] inline StoreIdentity new_identity(Random& random) {
  return {random.hex(32), random.hex(8), random.hex(64)};
}

[[nodiscard]] inline StoreError newer_format(std::int64_t found) {
  return {StoreFault::newer_format,
          fmt::format("it has format {}, and this bailiff reads up to format {}. It was left untouched; open "
                      "it with a newer bailiff",
                      found, store_format)};
}

/// What `read` makes of each row.
template <class Rows, class Reader>
auto collect(Rows rows, const Reader& read) {
  std::vector<decltype(read(rows))> all;
  while (rows.next()) all.push_back(read(rows));
  return all;
}

/// What `read` makes of the first row, if there is one.
template <class Rows, class Reader>
auto first(Rows rows, const Reader& read) {
  return rows.next() ? std::optional(read(rows)) : std::nullopt;
}

template <class Enum>
Enum word_in(std::string_view column) {
  const auto value = named<Enum>(column);
  if (!value) throw StoreError(StoreFault::damaged, "a row holds an unknown state or kind");
  return *value;
}

inline constexpr std::string_view select_last_handoff =
    "SELECT max(subject_key) FROM journal WHERE kind = 'handoff'";
inline constexpr std::string_view select_texts =
    "SELECT part, body FROM texts WHERE place = $1 AND part BETWEEN $2 AND $3";
inline constexpr std::string_view select_memos =
    "SELECT number, request_key, request_hash, handoff, status, reply FROM memos WHERE number > $1 "
    "ORDER BY number LIMIT $2";
inline constexpr std::string_view entry_columns =
    "sequence, kind, subject_key, at, caller, action, subject, facts, trace, hash, chain_hash, rest";

// The columns of a row are read in the order of a braced list, which C++ evaluates from left to right.

inline constexpr auto read_integer = [](auto& row) { return row.integer(); };
inline constexpr auto read_text = [](auto& row) { return row.text(); };
inline constexpr auto read_record = [](auto& row) { return state::RecordRow{row.integer(), row.text()}; };

inline constexpr auto read_identity = [](auto& row) {
  return StoreIdentity{row.text(), row.text(), row.text(), row.integer()};
};

inline constexpr auto read_memo = [](auto& row) {
  return state::MemoRow{row.integer(), row.text(), row.text(), row.integer(), row.integer(), row.text()};
};

inline constexpr auto read_entry = [](auto& row) {
  return state::EntryRow{row.integer(),
                         {word_in<SubjectKind>(row.text()), row.integer()},
                         WallTime(Millis(row.integer())),
                         row.text(),
                         row.text(),
                         row.text(),
                         row.text(),
                         row.text(),
                         row.text(),
                         row.text(),
                         row.text()};
};

template <class Rows>
std::map<std::string, std::string> read_parts(Rows rows) {
  std::map<std::string, std::string> bodies;
  while (rows.next()) bodies.insert({rows.text(), rows.text()});
  return bodies;
}

}  // namespace bailiff
