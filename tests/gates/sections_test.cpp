#include "gates/texts/sections.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "gates/bad_input.hpp"
#include "tests/support/property.hpp"

namespace bailiff::test {
namespace {

gates::Sections split(const std::string& text, const gates::ReadingRules& rules = {.heading = 2}) {
  return gates::sections_of({text}, rules, "book.md");
}

/// Each section as [heading@line:text].
std::string outline(const std::string& text, const gates::ReadingRules& rules = {.heading = 2}) {
  std::string all;
  for (const gates::Section& one : split(text, rules).all)
    all += fmt::format("[{}@{}:{}]", one.heading, one.lines.at(1), one.text);
  return all;
}

}  // namespace

TEST_CASE("a heading names what follows it, and what comes before the first is an item too") {
  CHECK(outline("\nMotto.\n\n# Part\nIntro.\n## *One* ##\n\nA.\n### Scene\nB.\n\nTwo\n===\nC.\n") ==
        "[@2:Motto.][Part@5:Intro.][One@8:A.\n### Scene\nB.][Two@14:C.]");
}

TEST_CASE("repeated headings are told apart, and one with nothing under it is named") {
  CHECK(outline("## A\n1\n## A (2)\n2\n## A\n3\n##\n4") == "[A@2:1][A (2)@4:2][A (3)@6:3][Untitled@8:4]");
  CHECK(split("# Title\n\n## A\n1").bare_headings == std::vector<std::string>{"Title"});
}

TEST_CASE("code, quotations and front matter hold no heading") {
  const std::string body =
      GENERATE("```\n## No\n```", "````md\n```\n## No\n````", "    ## No", "> ## No", "##No");
  CHECK(outline("## A\n\n" + body) == "[A@3:" + body + "]");
  CHECK_FALSE(split("## A\n\n" + body).hidden_heading);
  CHECK(outline("---\n# A comment\ntitle: T\n---\n## A\n1") == "[@1:---\n# A comment\ntitle: T\n---][A@6:1]");
}

TEST_CASE("a line over a scene break is judged, in a book whose headings have hashes") {
  CHECK(outline("## A\n\nGo.\n---\n\nOn.") == "[A@3:Go.\n---\n\nOn.]");
  CHECK(outline("A\n---\n1\n\nB\n---\n2") == "[A@3:1][B@7:2]");
  CHECK_THROWS_AS(split(std::string(201, 'x') + "\n---\n1"), gates::BadInput);
}

TEST_CASE("a heading that HTML or a row of tildes hides is pointed out") {
  CHECK(split("## A\n\n~~~\n\n## B\n2\n").hidden_heading == 5);
  CHECK(split("## A\n\n<div></div>\n## B").hidden_heading == 4);
  CHECK_FALSE(split("## A\n\n~~~\n### Scene\n").hidden_heading);
}

TEST_CASE("a pattern splits any text at the lines that it fits") {
  const gates::ReadingRules rules{.pattern = *json::Pattern::compile("^Chapter \\d+$")};
  CHECK(outline("Title\nChapter\u00A01 \nSee Chapter 2\nChapter 2\nEnd", rules) ==
        "[@1:Title][Chapter 1@3:See Chapter 2][Chapter 2@5:End]");
}

TEST_CASE("an exact gate keeps the spaces, and still knows the lines") {
  CHECK(outline("## A \n\nOne. \n\n## B\nTwo.", {.heading = 2, .is_exact = true}) ==
        "[A@3:\nOne. \n\n][B@6:Two.]");
}

TEST_CASE("splitting drops no word") {
  check_property(500, [] {
    std::string text;
    for (const char* line : *rc::gen::container<std::vector<const char*>>(rc::gen::element<const char*>(
             "## w", "# w", "w", "", "---", "===", "```", "~~~", "<div>", "    w", "- w", "a: w")))
      text.append(line).append("\n");
    const gates::Sections sections = split(text);
    std::string kept;
    for (const gates::Section& one : sections.all) kept += one.heading + one.text;
    for (const std::string& heading : sections.bare_headings) kept += heading;
    RC_ASSERT(std::ranges::count(kept, 'w') == std::ranges::count(text, 'w'));
  });
}

}  // namespace bailiff::test
