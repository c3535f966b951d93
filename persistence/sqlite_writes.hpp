#pragma once

#include <array>

#include "persistence/hash_index.hpp"

namespace bailiff::sqlite {

/// Where each part of `Texts` is in the table `texts`.
inline constexpr std::array<std::pair<std::string_view, std::string Texts::*>, 4> text_parts{
    {{"question", &Texts::question},
     {"enclosures", &Texts::enclosures},
     {"withheld", &Texts::withheld},
     {"output", &Texts::output}}};

/// Writes a batch inside SQLite's open transaction, gives each new handoff its key, and moves `head` past the
/// entries. One that a revision or a unique key refuses leaves nothing behind.
[[nodiscard]] std::vector<CommitStatus> apply(Database& database, HashIndex& index,
                                              std::span<Transaction> batch, JournalHead& head);

}  // namespace bailiff::sqlite
