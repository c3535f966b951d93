#include "gates/tables/csv.hpp"

#include <charconv>
#include <memory>
#include <utility>

#include <csv.h>

#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

constexpr unsigned char strictly = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;

struct CsvRecord {
  Cells cells;
  bool has_ended = false;

  static void add_cell(void* bytes, std::size_t size, void* record) {
    static_cast<CsvRecord*>(record)->cells.emplace_back(std::string_view(static_cast<char*>(bytes), size));
  }
  static void end(int /*terminator*/, void* record) { static_cast<CsvRecord*>(record)->has_ended = true; }
};

// A quote mark within a cell that does not start with one, as in 5" nail, is only a mark. After one that
// does, to pass over a stray mark could join two rows.
bool feed(csv_parser& parser, std::string_view line, CsvRecord& record) {
  const auto parse = [&](std::size_t size) {
    line.remove_prefix(csv_parse(&parser, line.data(), size, CsvRecord::add_cell, CsvRecord::end, &record));
  };
  for (parse(line.size()); !line.empty() && parser.quoted == 0; parse(line.size())) {
    csv_set_opts(&parser, CSV_REPALL_NL);
    parse(1);
    csv_set_opts(&parser, strictly);
  }
  return line.empty();
}

bool could_be_a_formula(std::string_view cell) {
  const std::string_view words = text::trimmed(cell);
  double number = 0;
  const bool is_number = words.size() > 1 && (words[0] == '-' || words[0] == '+') &&
                         words.find_first_of("0123456789.", 1) == 1 &&
                         std::from_chars(words.begin() + 1, words.end(), number).ptr == words.end();
  return cell.find_first_of("\t\r") == 0 || (words.find_first_of("=+-@") == 0 && !is_number);
}

}  // namespace

std::optional<std::size_t> read_csv(std::string_view text, std::size_t first_line, Dialect dialect,
                                    const std::function<bool(std::size_t, Cells&)>& take) {
  csv_parser parser{};
  csv_init(&parser, strictly);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> buffer(&parser, csv_free);
  csv_set_delim(&parser, dialect.separator);
  csv_set_blk_size(&parser, std::size_t{1} << 20);
  // Its own idea of a space has the tab, which it would take off the end of a quoted cell as one.
  csv_set_space_func(
      &parser, dialect.keeps_spaces ? +[](unsigned char) { return 0; }
                                    : +[](unsigned char byte) { return byte == ' ' ? 1 : 0; });
  CsvRecord record;
  for (std::size_t line = first_line, start = line; !text.empty(); ++line) {
    const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    if (!feed(parser, text.substr(0, size), record)) return start;
    text.remove_prefix(size);
    if (text.empty() && csv_fini(&parser, CsvRecord::add_cell, CsvRecord::end, &record) != 0) return start;
    if (!std::exchange(record.has_ended, false)) continue;
    if (!take(std::exchange(start, line + 1), record.cells)) break;
    record.cells.clear();
  }
  return std::nullopt;
}

std::string csv_record(const Cells& cells) {
  std::string record;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) record += ',';
    const std::string words = could_be_a_formula(cell) ? "'" + cell : cell;
    const bool needs_quotes =
        words.find_first_of(",;\"\t\r\n") != std::string::npos || text::trimmed(words).size() != words.size();
    record += needs_quotes ? '"' + text::replaced(words, "\"", "\"\"") + '"' : words;
  }
  return record + "\r\n";
}

}  // namespace bailiff::gates
