#include "rules/answers/reading.hpp"

#include <catch2/catch.hpp>

#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

std::string repeated(std::string_view unit, int times) {
  std::string all;
  while (times-- > 0) all += unit;
  return all;
}

}  // namespace

TEST_CASE("the floor on tokens counts words and ideographs, and nothing that packs tightly") {
  CHECK(rules::token_floor(repeated("She didn’t go. ", 100)) == 180);
  CHECK(rules::token_floor("混沌未分天地乱茫茫渺渺无人见自从盘古") == 6);
  for (const auto* unit : {" ", "\n", "-", "─", "・━", "a", "ー", "哈", "😀"}) {
    INFO(unit);
    CHECK(rules::token_floor(repeated(unit, 10000)) == 0);
  }
  CHECK(rules::token_floor(repeated("推动经济社会高质量发展。", 1000)) < 400);
}

}  // namespace bailiff::test
