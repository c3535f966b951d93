#include "gates/renames.hpp"

#include <catch2/catch.hpp>

namespace bailiff::test {
namespace {

using gates::KnownItem;

KnownItem known(const char* name, const char* text) {
  return {name, "book.md", text, false, true};
}

/// For each present text its former name, "new" or "-"; and then each name that is gone, after a "!".
std::string told(const std::vector<KnownItem>& before, const std::vector<gates::PresentText>& now) {
  const gates::Renames renames = renames_between(before, now, [](const std::string&) { return true; });
  std::string all;
  for (const auto& past : renames.pasts) all += past.formerly.value_or(past.is_new ? "new" : "-") + " ";
  for (const std::string& name : renames.gone) all += "!" + name + " ";
  return all.substr(0, all.size() - 1);
}

}  // namespace

TEST_CASE("an item goes where its text goes") {
  const std::vector book{known("1", "a"), known("2", "b"), known("3", "c")};
  CHECK(told(book, {{"1", "a"}, {"2", "b"}, {"3", "c"}}) == "- - -");
  CHECK(told(book, {{"1", "a"}, {"2", "edited"}, {"3", "c"}}) == "- - -");
  CHECK(told(book, {{"1", "a"}, {"2", "inserted"}, {"3", "b"}, {"4", "c"}}) == "- new 2 3");
  CHECK(told(book, {{"1", "b"}, {"2", "a"}, {"3", "c"}}) == "2 1 -");
  CHECK(told(book, {{"1", "a"}, {"3", "c"}}) == "- - !2");
}

TEST_CASE("a copy of a text that stays is another item") {
  CHECK(told({known("1", "a")}, {{"1", "a"}, {"2", "a"}}) == "- -");
}

TEST_CASE("an item that a run has not looked for is neither moved nor gone") {
  CHECK(told({{"1", "other.md", "a"}}, {{"2", "a"}}) == "-");
}

}  // namespace bailiff::test
