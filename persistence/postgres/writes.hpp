#pragma once

#include "persistence/postgres/connection.hpp"

namespace bailiff::postgres {

/// Those that write the rows: one for each table, unless its rows are very many.
[[nodiscard]] std::vector<Statement> statements_for(const state::Writes& writes);

}  // namespace bailiff::postgres
