#include "gates/tables/header.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/text.hpp"
#include "platform/unicode.hpp"
#include "rules/intake/evening.hpp"

namespace bailiff::gates {
namespace {

constexpr std::size_t most_header_lines = 30;
constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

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

}  // namespace

std::string name_in(std::string_view cell) {
  return std::string(text::trimmed(rules::evened(cell)));
}

std::string listed(Cells names) {
  std::erase(names, "");
  for (std::string& name : names) name = text::head(name, 40);
  return text::first_few(std::move(names), 30);
}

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

std::optional<std::size_t> place_in_table(const WantedColumn& column, const Cells& names,
                                          const TableQuery& query, std::size_t line) {
  const bool may_lack_it = column.is_optional && !text::likely_meant(column.name, names);
  const auto place = place_of({column.name, may_lack_it}, names, query.file, line);
  if (!place)
    query.notify(fmt::format("{}:{}: there is no column {}, so these rows go without.", query.file, line,
                             column.name));
  return place;
}

std::int64_t filled_in(const Cells& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !text::trimmed(cell).empty(); });
}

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

}  // namespace bailiff::gates
