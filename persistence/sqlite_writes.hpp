#pragma once

#include <array>

#include "persistence/sqlite.hpp"

namespace bailiff::sqlite {

/// Where each part of `Texts` is in the table `texts`.
inline constexpr std::array<std::pair<std::string_view, std::string Texts::*>, 4> text_parts{
    {{"question", &Texts::question},
     {"enclosures", &Texts::enclosures},
     {"withheld", &Texts::withheld},
     {"output", &Texts::output}}};

/// Writes one transaction inside the open one, gives a new handoff its key, and moves `head` past its entry.
/// If a revision or a unique key refuses it, this returns false and leaves nothing behind.
[[nodiscard]] bool apply(Database& database, Transaction& transaction, JournalHead& head);

}  // namespace bailiff::sqlite
