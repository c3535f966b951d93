#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Results go to stdout, and everything else to stderr. Whatever is printed here is made printable first, so
// that users' text can neither command a terminal nor break a line.
namespace bailiff::cli {

enum class Tone { plain, good, bad, warning, faint };

void print_line(std::string_view text = {}, Tone tone = Tone::plain);

/// Wraps `text` to the terminal, under `indent`. Its own line breaks are kept.
void print_paragraph(std::string_view text, std::string_view first_indent, std::size_t max_lines = 0);

/// For a text that is to be copied. It is made printable only on a terminal.
void print_text(std::string_view text);

/// `line` is JSON, which escapes for itself.
void print_json(const std::string& line);

/// A piece of such lines.
void print_bytes(std::string_view piece);

/// Throws Failure if stdout could not take it all.
void flush_output();

void notify(std::string_view text);
void complain(std::string_view text);

/// "1 handoff", "2 handoffs".
[[nodiscard]] std::string count_of(std::int64_t count, std::string_view noun);

class Table {
 public:
  struct Cell {
    Cell(std::string_view given, Tone given_tone = Tone::plain);
    Cell(const std::string& given) : Cell(std::string_view(given)) {}
    Cell(const char* given) : Cell(std::string_view(given)) {}
    std::string text;
    Tone tone;
  };

  explicit Table(const std::vector<std::string>& headings);
  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::vector<std::vector<Cell>> rows_;
};

/// Puts a line of ASCII in place of the last on stderr. False if that is no terminal.
bool draw_over(std::string line);

}  // namespace bailiff::cli
