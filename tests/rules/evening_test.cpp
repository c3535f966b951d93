#include "rules/intake/evening.hpp"

#include <catch2/catch.hpp>

#include "json/write.hpp"
#include "rules/intake/contract.hpp"
#include "rules/intake/parts.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/property.hpp"

namespace bailiff::test {

TEST_CASE("evening takes out what no reader sees, and nothing else") {
  CHECK(rules::evened("\n \n  Cafe\u0301\u00A0noir. \t\r\n\r\n\nTwo  spaces.\n\n") ==
        "  Caf\u00E9 noir.\n\n\nTwo  spaces.");
  CHECK(rules::evened("\u3000悟空：“\uFB01”") == "\u3000悟空：“\uFB01”");
  CHECK(rules::evened(" \n\t\n").empty());
  CHECK(rules::blank_lines_before("\n \nOne.\n\n") == 2);
}

TEST_CASE("an evened text is even") {
  check_property(500, [] {
    std::string text;
    for (const char* piece : *rc::gen::container<std::vector<const char*>>(
             rc::gen::element<const char*>("e", "\u0301", " ", "\u00A0", "\t", "\n", "\r", "悟")))
      text += piece;
    RC_ASSERT(rules::evened(rules::evened(text)) == rules::evened(text));
  });
}

TEST_CASE("the standard contract never changes, as it is part of fingerprints") {
  CHECK(json::hash(rules::standard_contract()) ==
        "sha256:13eb7e03d12ce5f9534d7c08bf40b4261856f2a39d7eb2206e950c9061b92c5f");
}

TEST_CASE("two versions of a question differ in named parts") {
  const auto parts = [](std::string_view question) { return rules::parts_of(literal(question)); };
  const json::Object first = parts(R"({"input": {"text": "A", "bible": "B"}, "rubric": ["R"]})");
  using Names = std::vector<std::string>;
  CHECK(rules::changed_parts(first, first).empty());
  CHECK(rules::changed_parts(first, parts(R"({"input": {"text": "A"}, "rubric": ["R"]})")) ==
        Names{"context:bible"});
  CHECK(rules::changed_parts(first, parts(R"({"input": {"text": "Z", "bible": "B"}, "rubric": ["S"]})")) ==
        Names{"text", "rubric"});
}

}  // namespace bailiff::test
