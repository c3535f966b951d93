#include "cli/output/terminal.hpp"

#include <array>
#include <clocale>
#include <cwchar>
#include <ranges>

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "cli/commands.hpp"
#include "platform/descriptor.hpp"
#include "platform/processes.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t widest_paragraph = 100;
constexpr std::string_view clear_line = "\r\x1b[K";

bool understands_escapes(int descriptor) {
  static const bool dumb = own_variables()["TERM"] == "dumb";
  return !dumb && isatty(descriptor) != 0;
}

/// 0 if it is no terminal.
std::size_t columns_of(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

std::size_t width_of(char32_t point) {
  static locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (point < 0x80) return 1;
  locale_t before = uselocale(unicode);
  const int width = wcwidth(static_cast<wchar_t>(point));
  uselocale(before);
  return width < 0 ? 1 : width;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for (const char32_t point : text::code_points(text)) width += width_of(point);
  return width;
}

/// Breaks at spaces, and anywhere in Chinese. A longer word, such as a hash, stays whole.
std::vector<std::string> wrapped(std::string_view line, std::size_t room) {
  std::vector<std::string> lines;
  const std::u32string points = text::code_points(line);
  std::u32string_view rest = points;
  do {
    std::size_t end = 0;
    std::size_t last_break = 0;
    for (std::size_t width = 0; end < rest.size(); ++end) {
      if (end > 0 && (rest[end] == ' ' || width_of(rest[end]) > 1)) last_break = end;
      width += width_of(rest[end]);
      if (width > room && last_break > 0) break;
    }
    if (end < rest.size()) end = last_break;
    lines.push_back(text::from_code_points(rest.substr(0, end)));
    rest.remove_prefix(std::min(rest.find_first_not_of(U' ', end), rest.size()));
  } while (!rest.empty());
  return lines;
}

std::string in_tone(const std::string& text, Tone tone) {
  static const bool colour = understands_escapes(STDOUT_FILENO) && own_variables()["NO_COLOR"].empty();
  constexpr std::array codes{0, 32, 31, 33, 2};
  return colour && tone != Tone::plain
             ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text)
             : text;
}

void put(std::FILE* stream, std::string_view text) {
  (void)std::fwrite(text.data(), 1, text.size(), stream);
}

void put_note(std::string_view prefix, std::string_view text) {
  (void)std::fflush(stdout);
  put(stderr, fmt::format("{}{}{}\n", understands_escapes(STDERR_FILENO) ? clear_line : "", prefix,
                          text::printable(text)));
}

}  // namespace

void print_line(std::string_view text, Tone tone) {
  put(stdout, in_tone(text::printable(text), tone) + "\n");
}

void print_paragraph(std::string_view text, std::string_view first_indent, std::size_t max_lines) {
  std::string indent = text::printable(first_indent);
  const std::size_t margin = width_of(indent);
  // In a pipe, lines stay whole for grep.
  const std::size_t columns = std::min(columns_of(STDOUT_FILENO), widest_paragraph);
  const std::size_t room = columns == 0 ? std::string::npos : std::max(columns, margin + 30) - margin;
  std::size_t printed = 0;
  for (const auto part : std::views::split(text.empty() ? std::string_view(" ") : text, '\n')) {
    for (const auto& line : wrapped(text::printable({part.begin(), part.end()}), room)) {
      if (max_lines != 0 && printed++ == max_lines) return put(stdout, indent + "…\n");
      put(stdout, std::exchange(indent, std::string(margin, ' ')) + line + "\n");
    }
  }
}

void print_text(std::string_view text) {
  if (isatty(STDOUT_FILENO) == 0) return put(stdout, text);
  for (const std::string& line : text::split(text, '\n')) print_line(line);
}

void print_json(const std::string& line) {
  put(stdout, line + "\n");
}

void print_bytes(std::string_view piece) {
  put(stdout, piece);
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Failure(
        Exit::unfinished,
        fmt::format("The output could not be written: {}. Nothing in the store is lost; repeat the command.",
                    system_message()));
  }
}

void notify(std::string_view text) {
  put_note("", text);
}

void complain(std::string_view text) {
  put_note("bailiff: ", text);
}

std::string count_of(std::int64_t count, std::string_view noun) {
  if (count != 1 && noun.ends_with('y'))
    return fmt::format("{} {}ies", count, noun.substr(0, noun.size() - 1));
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Table::Cell::Cell(std::string_view given, Tone given_tone) : text(text::printable(given)), tone(given_tone) {}

Table::Table(const std::vector<std::string>& headings) {
  auto& row = rows_.emplace_back();
  for (const auto& heading : headings) row.emplace_back(heading, Tone::faint);
}

void Table::print() const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i].text));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += in_tone(row[i].text, row[i].tone);
      if (i + 1 < row.size()) line.append(widths[i] - width_of(row[i].text) + 2, ' ');
    }
    put(stdout, line + "\n");
  }
}

bool draw_over(std::string line) {
  if (!understands_escapes(STDERR_FILENO)) return false;
  // A line that wraps could not be drawn over.
  if (const std::size_t columns = columns_of(STDERR_FILENO); columns > 0)
    line.resize(std::min(line.size(), columns - 1));
  put(stderr, std::string(clear_line) + line);
  return true;
}

}  // namespace bailiff::cli
