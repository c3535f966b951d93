#include "gates/tables/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gates/bad_input.hpp"
#include "gates/tables/csv.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/unicode.hpp"
#include "rules/intake/evening.hpp"

namespace bailiff::gates {
namespace {

constexpr std::size_t max_table_bytes = std::size_t{512} << 20;
constexpr std::size_t most_header_lines = 30;
constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

using TakeRow = std::function<void(TableRow&)>;

std::string ending_of_table(const std::string& file) {
  return text::ascii_lower(std::filesystem::path(file).extension().string());
}

std::string content_of(const std::string& file, const std::string& encoding) {
  const std::string ending = ending_of_table(file);
  if (ending.starts_with(".xls") || ending == ".ods" || ending == ".numbers" || ending == ".parquet")
    throw BadInput(text::printable(file) + ": this kind of table cannot be read. Save it as CSV, in UTF-8.");
  auto content = read_text_file(file, encoding, max_table_bytes);
  if (!content) throw BadInput(text::printable(content.error().message));
  return std::move(*content);
}

bool holds_json(const std::string& file, std::string_view content) {
  const std::string ending = ending_of_table(file);
  return ending == ".jsonl" || ending == ".ndjson" || ending == ".json" ||
         (ending != ".csv" && ending != ".tsv" && text::trimmed(content).starts_with('{'));
}

std::string name_in(std::string_view cell) {
  return std::string(text::trimmed(rules::evened(cell)));
}

/// The places of the names that are `wanted` as it is spelt, or if there are none, in another letter case.
std::vector<std::size_t> places_of(const std::string& wanted, const Cells& names) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == wanted) places.push_back(i);
  }
  if (!places.empty()) return places;
  const std::string folded = text::folded(wanted);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (text::folded(name_in(names[i])) == folded) places.push_back(i);
  }
  return places;
}

std::string listed(Cells names) {
  std::erase(names, "");
  for (std::string& name : names) name = text::head(name, 40);
  return text::first_few(std::move(names), 30);
}

/// Nothing only if it may be absent.
std::optional<std::size_t> place_of(const WantedColumn& column, const Cells& names, const std::string& file,
                                    std::size_t line) {
  const auto places = places_of(column.name, names);
  if (places.size() > 1)
    refuse_line(file, line, fmt::format("there are two columns named {}. Rename one of them.", column.name));
  if (!places.empty()) return places.front();
  if (column.may_be_absent) return std::nullopt;
  const auto meant = text::likely_meant(column.name, names);
  refuse_line(
      file, line,
      fmt::format("there is no column {}{} The columns are: {}. Add it, or correct the gate file.",
                  column.name, meant ? fmt::format("; did you mean {}?", *meant) : ".", listed(names)));
}

/// As `place_of`, for a whole table.
std::optional<std::size_t> place_in_table(const WantedColumn& column, const Cells& names,
                                          const TableQuery& query, std::size_t line) {
  const bool may_lack_it = column.is_optional && !text::likely_meant(column.name, names);
  const auto place = place_of({column.name, may_lack_it}, names, query.file, line);
  if (!place)
    query.notify(fmt::format("{}:{}: there is no column {}, so these rows go without.", query.file, line,
                             column.name));
  return place;
}

/// So that a table with thirty mistakes does not take thirty runs.
class RowMistakes {
 public:
  void note_from(const auto& read) {
    constexpr std::size_t most_told = 20;
    try {
      read();
    } catch (const BadInput& mistake) {
      if (all_.size() == most_told)
        throw BadInput(text::joined(all_, "\n") + "\nThere are more. Mend these, and run it again.");
      all_.emplace_back(mistake.what());
    }
  }

  void refuse_if_any() const {
    if (!all_.empty()) throw BadInput(text::joined(all_, "\n"));
  }

 private:
  std::vector<std::string> all_;
};

std::int64_t filled_in(const Cells& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !text::trimmed(cell).empty(); });
}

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
std::vector<Header> headers_in(std::string_view content, const std::vector<WantedColumn>& columns) {
  std::vector<Header> headers;
  for (std::size_t line = 1, offset = 0; headers.size() < most_header_lines && offset < content.size();
       ++line) {
    Header best;
    for (const char separator : {',', ';', '\t'}) {
      Header one{line, offset, separator};
      std::ignore =
          read_csv(content.substr(offset, max_header_bytes), line, {separator}, [&](auto, Cells& cells) {
            std::ranges::transform(cells, std::back_inserter(one.names), name_in);
            return false;
          });
      one.found = std::ranges::count_if(
          columns, [&](const WantedColumn& column) { return !places_of(column.name, one.names).empty(); });
      if (std::pair(one.found, one.names.size()) > std::pair(best.found, best.names.size()))
        best = std::move(one);
    }
    if (filled_in(best.names) > 0) headers.push_back(std::move(best));
    offset = std::min(content.find('\n', offset), content.size()) + 1;
  }
  return headers;
}

/// The first that has most of the columns. If none has any, the first that is more than a title.
const Header& likeliest_of(const std::vector<Header>& headers, const std::string& file) {
  if (headers.empty()) refuse_line(file, 1, "the table is empty. Give it a header, and a row for each item.");
  return *std::ranges::max_element(headers, {}, [](const Header& one) {
    return std::pair(one.found, one.found == 0 && filled_in(one.names) > 1);
  });
}

// One word may as well be a title, or stand in a row. And rows above a header would be lost.
void check_header_is_plain(const Header& header, const std::vector<Header>& all, const TableQuery& query) {
  const std::int64_t own_width = filled_in(header.names);
  for (const Header& other : all) {
    const std::int64_t width = filled_in(other.names);
    const bool is_rival = other.line < header.line
                              ? other.found > 0 || (header.found == 1 && width >= own_width)
                              : other.found > 0 && own_width == 1;
    if (!is_rival || width < 2) continue;
    refuse_line(
        query.file, header.line,
        fmt::format("this line has the gate's columns, but line {} looks like the header: {}. Make the "
                    "header the first line, and see that it has those columns.",
                    other.line, listed(other.names)));
  }
}

enum class Likeness { row, same_header, other_header };

/// Tables that are joined end to end each bring a header.
Likeness likeness_of(const Cells& cells, const Cells& folded_names) {
  constexpr std::size_t longest_name = 64;
  std::size_t in_place = 0;
  std::size_t elsewhere = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string name = cells[i].size() <= longest_name ? text::folded(text::trimmed(cells[i])) : "";
    if (name.empty() || std::ranges::count(folded_names, name) == 0) continue;
    ++(i < folded_names.size() && folded_names[i] == name ? in_place : elsewhere);
  }
  const auto named = static_cast<std::size_t>(filled_in(folded_names));
  if (in_place == named && filled_in(cells) == filled_in(folded_names)) return Likeness::same_header;
  return in_place + elsewhere >= std::max<std::size_t>(2, named) ? Likeness::other_header : Likeness::row;
}

json::Object whole_row(const Cells& names, const Cells& cells) {
  json::Object whole(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string_view cell = i < cells.size() ? std::string_view(cells[i]) : "";
    if (i > 0 && names[i].empty() && cell.empty()) continue;
    if (!whole.emplace(names[i], cell).second) whole[fmt::format("{} (column {})", names[i], i + 1)] = cell;
  }
  return whole;
}

void read_separated(std::string_view content, const TableQuery& query, const TakeRow& take) {
  const std::string& file = query.file;
  const std::vector<Header> headers = headers_in(content, query.columns);
  const Header& header = likeliest_of(headers, file);
  const Cells& names = header.names;
  std::vector<std::size_t> places;
  places.reserve(query.columns.size());
  for (const WantedColumn& column : query.columns)
    places.push_back(place_in_table(column, names, query, header.line).value_or(SIZE_MAX));
  check_header_is_plain(header, headers, query);
  if (&header != headers.data())
    query.notify(
        fmt::format("{}:{}: this is the header, so what is above it is left out.", file, header.line));

  Cells folded_names;
  std::ranges::transform(names, std::back_inserter(folded_names), text::folded);
  std::optional<std::size_t> width;
  const auto take_cells = [&](std::size_t line, Cells& cells) {
    if (line == header.line || filled_in(cells) == 0) return;
    const Likeness likeness = likeness_of(cells, folded_names);
    if (likeness == Likeness::other_header)
      refuse_line(file, line,
                  "this looks like a second header, with other columns. Give each table a file of its own.");
    if (likeness == Likeness::same_header) {
      query.notify(fmt::format("{}:{}: this repeats the header, and is left out.", file, line));
      return;
    }
    const auto refuse_width = [&](std::string_view remedy) {
      refuse_line(file, line,
                  fmt::format("this row has {} cell{}, and the header has {}. {}", cells.size(),
                              cells.size() == 1 ? "" : "s", names.size(), remedy));
    };
    // Even an empty one too many may have been pushed there by a separator within a text. Some programs end
    // every row with one.
    if (!width) width = cells.back().empty() ? std::max(cells.size(), names.size()) : names.size();
    if (cells.size() > *width || (cells.size() > names.size() && !cells[names.size()].empty()))
      refuse_width("Put each cell that holds the separator in double quotes.");
    TableRow row{line, json::Array(places.size())};
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] < cells.size()) {
        row.cells[i] = cells[places[i]];
      } else if (!query.columns[i].may_be_absent) {
        refuse_width("Put each cell that holds a line break in double quotes, and take out what is no row.");
      }
    }
    if (query.with_all_columns) row.whole = whole_row(names, cells);
    take(row);
  };
  RowMistakes mistakes;
  const auto take_or_note = [&](std::size_t line, Cells& cells) {
    mistakes.note_from([&] { take_cells(line, cells); });
    return true;
  };
  const Dialect dialect{names.size() == 1 ? '\0' : header.separator, query.keeps_spaces};
  if (const auto line = read_csv(content.substr(header.offset), header.line, dialect, take_or_note)) {
    mistakes.note_from([&] {
      refuse_line(
          file, *line,
          "a cell of this row starts with a double quote, and does not end with one. Put the whole cell "
          "in double quotes, and write each one within it twice.");
    });
  }
  mistakes.refuse_if_any();
}

Cells keys_of(const json::Value& row) {
  Cells keys;
  for (const auto& member : json::members(row)) keys.emplace_back(member.key());
  return keys;
}

void read_json_rows(std::string_view content, const TableQuery& query, const TakeRow& take) {
  std::vector<bool> is_found(query.columns.size());
  std::optional<std::pair<std::size_t, Cells>> first;
  const auto take_item = [&](json::Item& item) {
    json::Value& value = item.document.value;
    TableRow row{item.document.line_of(item.pointer), json::Array(query.columns.size())};
    if (!value.is_object())
      refuse_line(query.file, row.line, R"(a row must be an object, such as {"id": 1, "answer": "Yes."}.)");
    if (value.get_object().empty()) return;
    const Cells keys = keys_of(value);
    if (!first) first = {row.line, keys};
    for (std::size_t i = 0; i < query.columns.size(); ++i) {
      const auto place = place_of(query.columns[i], keys, query.file, row.line);
      if (!place) continue;
      row.cells[i] = value.at(keys[*place]);
      is_found[i] = true;
    }
    if (query.with_all_columns) row.whole = std::move(value.get_object());
    take(row);
  };
  RowMistakes mistakes;
  const auto error =
      json::parse_items(content, [&](json::Item item) { mistakes.note_from([&] { take_item(item); }); });
  if (error)
    mistakes.note_from(
        [&] { refuse_line(query.file, error->line, error->reason + ". Each row must be one JSON object."); });
  mistakes.refuse_if_any();
  for (std::size_t i = 0; first && i < is_found.size(); ++i) {
    if (!is_found[i]) place_in_table(query.columns[i], first->second, query, first->first);
  }
}

}  // namespace

void read_table(const TableQuery& query, const TakeRow& take) {
  const std::string content = content_of(query.file, query.encoding);
  std::size_t count = 0;
  const TakeRow counting = [&](TableRow& row) {
    if (++count <= json::max_items) return take(row);
    if (count == json::max_items + 1)
      refuse_line(query.file, row.line, "the table has more than 1,000,000 rows. Split it into several.");
  };
  holds_json(query.file, content) ? read_json_rows(content, query, counting)
                                  : read_separated(content, query, counting);
}

std::string columns_of(const std::string& file, const std::string& encoding) {
  const std::string content = content_of(file, encoding);
  if (!holds_json(file, content)) return listed(likeliest_of(headers_in(content, {}), file).names);
  const auto first = json::parse_prefix(text::trimmed(content));
  return first ? listed(keys_of(first->value)) : "";
}

std::string word_in(const json::Value& cell) {
  return cell.is_string() ? name_in(json::string_of(cell)) : cell.is_null() ? "" : json::write(cell);
}

void refuse_line(const std::string& file, std::size_t line, std::string_view message) {
  throw BadInput(text::printable(json::mistake_in(file, line, message).message));
}

}  // namespace bailiff::gates
