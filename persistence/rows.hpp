#pragma once

#include <array>

#include "messages/codecs.hpp"
#include "persistence/store.hpp"
#include "platform/random.hpp"

// What the two stores keep alike, and the rules that both apply to it.
namespace bailiff {

inline constexpr std::int64_t max_relatives = 100;

/// Where each part of `Texts` is in the table `texts`.
inline constexpr std::array<std::pair<std::string_view, std::string Texts::*>, 4> text_parts{
    {{"question", &Texts::question},
     {"enclosures", &Texts::enclosures},
     {"withheld", &Texts::withheld},
     {"output", &Texts::output}}};

/// The part of `texts` that has an attempt's detail and reasons, and its body.
[[nodiscard]] std::string words_part(const Attempt& attempt);
[[nodiscard]] std::string words_of(const Attempt& attempt);

[[nodiscard]] std::string list_text(const std::vector<std::string>& names);

[[nodiscard]] StoreIdentity new_identity(Random& random);

/// Null for a JSON null.
[[nodiscard]] std::shared_ptr<const Ties> stored_ties(const json::Value& stored);

/// The place, from 0, of the first asker that a change adds.
[[nodiscard]] std::int64_t first_new_asker(const Change& change);

/// The rules take it for granted that a handoff does, so one that does not must not reach them.
[[nodiscard]] bool holds_together(const Handoff& handoff);

/// Adds the debit to `account`, unless it is a claim that the cap does not allow.
[[nodiscard]] bool charge(Account& account, const Debit& debit);

/// Whether a configured consumer with this receipt still has a row in `deliveries`.
[[nodiscard]] inline bool awaits_delivery(const Receipt& receipt) {
  return receipt.effect == Effect::pending || receipt.effect == Effect::calling;
}

[[nodiscard]] StoreError missing(std::string_view what, std::int64_t number);
[[nodiscard]] StoreError contradiction_in(const Handoff& handoff);
[[nodiscard]] StoreError newer_format(std::int64_t found, std::size_t known);
[[nodiscard]] std::string miscounted_spend(std::string_view session_id);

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

// The columns of a row are read in the order of a braced list, which C++ evaluates from left to right.

inline constexpr auto read_integer = [](auto& row) { return row.integer(); };
inline constexpr auto read_text = [](auto& row) { return row.text(); };

inline constexpr auto read_optional_time = [](auto& row) {
  return row.skip_null() ? std::nullopt : std::optional(row.time());
};

inline constexpr auto read_identity = [](auto& row) {
  return StoreIdentity{row.text(), row.text(), row.text(), row.integer()};
};

inline constexpr auto read_source = [](auto& row) {
  return SubjectKey{row.template word<SubjectKind>(), row.integer()};
};

inline constexpr auto read_receipt = [](auto& row) {
  return Receipt{row.text(), row.text(), row.text(), row.template word<Effect>(), row.time(), row.text()};
};

inline constexpr auto read_session = [](auto& row) {
  return Session{row.integer(), row.integer(), row.text(), row.text(), row.text()};
};

inline constexpr auto read_budget = [](auto& row) {
  return Budget{
      row.integer(), row.integer(), row.text(), {row.optional_integer(), row.optional_integer()}, row.text()};
};

inline constexpr auto read_token = [](auto& row) {
  return Token{row.integer(),
               row.integer(),
               row.text(),
               row.text(),
               json::strings_of(row.document()),
               limits_from(row.document()),
               row.time(),
               read_optional_time(row),
               row.text()};
};

inline constexpr auto read_event = [](auto& row) {
  return Event{row.integer(),
               row.integer(),
               row.text(),
               row.text(),
               row.optional_text(),
               row.optional_text(),
               row.text(),
               row.text(),
               row.time(),
               row.optional_integer(),
               row.text(),
               json::strings_of(row.document()),
               read_optional_time(row)};
};

inline constexpr auto read_observation = [](auto& row) {
  return Observation{row.text(), row.time(), row.text(), row.text(), row.optional_text()};
};

inline constexpr auto read_entry = [](auto& row) {
  return JournalEntry{row.integer(),
                      row.time(),
                      row.text(),
                      row.text(),
                      row.text(),
                      json::members(read_part(row.text())),
                      json::members(read_part(row.text())),
                      row.text(),
                      row.text()};
};

/// The first column of each row.
template <class Rows>
std::vector<std::int64_t> keys_of(Rows rows) {
  return collect(std::move(rows), read_integer);
}

}  // namespace bailiff
