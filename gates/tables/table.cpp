#include "gates/tables/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gates/bad_input.hpp"
#include "gates/tables/header.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/unicode.hpp"

namespace bailiff::gates {
namespace {

constexpr std::size_t max_table_bytes = std::size_t{512} << 20;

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
