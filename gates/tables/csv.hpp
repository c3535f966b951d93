#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

// Comma-separated values, and their kin with other separators.
namespace bailiff::gates {

using Cells = std::vector<std::string>;

struct Dialect {
  /// NUL for a table of one column.
  char separator = ',';
  /// Spaces around a cell that has no quotes are part of it.
  bool keeps_spaces = false;
};

/// Hands each record to `take` with the line that it starts on, until that returns false. `text` starts at
/// `first_line`, and its lines end with LF. Returns the line of a record whose quotes do not pair up.
[[nodiscard]] std::optional<std::size_t> read_csv(std::string_view text, std::size_t first_line,
                                                  Dialect dialect,
                                                  const std::function<bool(std::size_t, Cells&)>& take);

/// One record, with its line end. A spreadsheet takes none of its cells for a formula.
[[nodiscard]] std::string csv_record(const Cells& cells);

}  // namespace bailiff::gates
