#pragma once

#include <functional>

#include "json/value.hpp"

// A table as people save it: CSV, TSV or JSON Lines. Each function throws BadInput, with the file and the
// line.
namespace bailiff::gates {

struct WantedColumn {
  std::string name;
  /// A row may leave it out.
  bool may_be_absent = false;
  /// So may the table, unless it has one that looks like a slip for it.
  bool is_optional = false;
};

struct TableQuery {
  std::string file;
  std::string encoding;
  /// They are found in any letter case, and the line that has them all is the header.
  std::vector<WantedColumn> columns;
  bool keeps_spaces = false;
  /// Each row is to have its `whole`.
  bool with_all_columns = false;
  std::function<void(const std::string&)> notify;
};

struct TableRow {
  std::size_t line = 0;
  /// For each wanted column. Null if it is absent.
  json::Array cells;
  /// Every column, as the file names it.
  json::Object whole;
};

/// Empty rows are passed over. The mistakes that `take` throws are gathered, and thrown together.
void read_table(const TableQuery& query, const std::function<void(TableRow&)>& take);

/// For a message about a table of which no column is named: "id, question, answer".
[[nodiscard]] std::string columns_of(const std::string& file, const std::string& encoding);

/// A string without the spaces around it, nothing for null, and any other value as JSON.
[[nodiscard]] std::string word_in(const json::Value& cell);

[[noreturn]] void refuse_line(const std::string& file, std::size_t line, std::string_view message);

}  // namespace bailiff::gates
