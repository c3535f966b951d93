#include "platform/spool.hpp"

#include <catch2/catch.hpp>

namespace bailiff::test {

TEST_CASE("a spool gives back any stretch, in its file, in memory or across the two") {
  Spool spool;
  std::string all;
  for (char letter = 'a'; letter <= 'h'; ++letter) {
    spool.add(std::string(300'001, letter));
    all.append(300'001, letter);
    for (const std::size_t start : {std::size_t{0}, all.size() / 2, all.size() - 3, all.size()})
      CHECK((spool.read(start, all.size()) == all.substr(start)));
  }
  spool.add("end");
  CHECK(spool.read(all.size() - 2, all.size() + 2) == "hhen");
  std::string whole;
  spool.read([&](std::string_view piece) { whole += piece; });
  CHECK((whole == all + "end"));
}

}  // namespace bailiff::test
