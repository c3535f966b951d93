#include "gates/tables/csv.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "platform/text.hpp"
#include "tests/support/property.hpp"

namespace bailiff::test {
namespace {

/// Each record as line:cell|cell, and then !line if one is broken.
std::string records_in(std::string_view text, gates::Dialect dialect = {}) {
  std::string all;
  const auto broken = gates::read_csv(text, 1, dialect, [&](std::size_t line, const gates::Cells& cells) {
    if (!cells.empty()) all += fmt::format("{}:{} ", line, text::joined(cells, "|"));
    return true;
  });
  return broken ? fmt::format("{}!{}", all, *broken) : all;
}

}  // namespace

TEST_CASE("a record has the line that it starts on") {
  CHECK(records_in("a,b\n\n\"c\n\nd\",e\nf,\n\"g\"") == "1:a|b 3:c\n\nd|e 6:f| 7:g ");
}

TEST_CASE("a quote mark within a bare cell is text") {
  CHECK(records_in("5\" nail,she said \"no\"\nnext,row\n") == "1:5\" nail|she said \"no\" 2:next|row ");
}

TEST_CASE("a quote that does not pair up never joins two rows") {
  CHECK(records_in("a\tb\n\"No,\" she said\t1\n\"Yes\"\t0\n", {'\t'}) == "1:a|b !2");
  CHECK(records_in("a,b\n\"open,1\nc,\"d\"\n") == "1:a|b !2");
  CHECK(records_in("a,b\nc,\"open\n") == "1:a|b !2");
}

TEST_CASE("an empty cell between tabs is a cell, and spaces are kept only on request") {
  CHECK(records_in("\t\"a\"\t\t b \n", {'\t'}) == "1:|a||b ");
  CHECK(records_in(" a ,b\n", {',', true}) == "1: a |b ");
}

TEST_CASE("a cell that a spreadsheet would run is written as text, and a number as it is") {
  CHECK(gates::csv_record({"=1+1", " @a", "-2+3", "+", "\tx", "-inf"}) ==
        "'=1+1,' @a,'-2+3,'+,\"'\tx\",'-inf\r\n");
  CHECK(gates::csv_record({"-3", "+0.5", "-1e-05", "a-b"}) == "-3,+0.5,-1e-05,a-b\r\n");
}

TEST_CASE("what is written as a record is read back") {
  check_property(300, [] {
    const auto cell = rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab,;\" \n")));
    const auto cells = *rc::gen::container<gates::Cells>(3, cell);
    gates::Cells read;
    const auto broken = gates::read_csv(text::replaced(gates::csv_record(cells), "\r", ""), 1, {},
                                        [&](std::size_t, const gates::Cells& found) {
                                          read.insert(read.end(), found.begin(), found.end());
                                          return true;
                                        });
    RC_ASSERT(!broken);
    RC_ASSERT(read == cells);
  });
}

}  // namespace bailiff::test
