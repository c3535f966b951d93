#pragma once

#include "gates/tables/csv.hpp"
#include "gates/tables/table.hpp"

// Which line of a table is its header, and where the wanted columns are. What is in doubt is thrown as
// BadInput.
namespace bailiff::gates {

[[nodiscard]] std::string name_in(std::string_view cell);
/// For a message.
[[nodiscard]] std::string listed(Cells names);
/// How many are not empty.
[[nodiscard]] std::int64_t filled_in(const Cells& cells);

/// Nothing only if it may be absent.
std::optional<std::size_t> place_of(const WantedColumn& column, const Cells& names, const std::string& file,
                                    std::size_t line);
/// The same, for a whole table.
std::optional<std::size_t> place_in_table(const WantedColumn& column, const Cells& names,
                                          const TableQuery& query, std::size_t line);

/// One way to read one of the first lines.
struct Header {
  std::size_t line = 1;
  std::size_t offset = 0;
  char separator = ',';
  Cells names;
  /// How many of the wanted columns it has.
  std::size_t found = 0;
};

/// For each line that is not empty, the separator under which it has most of the columns.
[[nodiscard]] std::vector<Header> headers_in(std::string_view content,
                                             const std::vector<WantedColumn>& columns);
/// The first that has most of the columns. If none has any, the first that is more than a title.
[[nodiscard]] const Header& likeliest_of(const std::vector<Header>& headers, const std::string& file);
void check_header_is_plain(const Header& header, const std::vector<Header>& all, const TableQuery& query);

enum class Likeness { row, same_header, other_header };

/// Tables that are joined end to end each bring a header.
[[nodiscard]] Likeness likeness_of(const Cells& cells, const Cells& folded_names);

}  // namespace bailiff::gates
