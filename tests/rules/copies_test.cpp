#include "rules/evidence/copies.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

std::string chapter(std::string_view word) {
  std::string text;
  for (int line = 0; line < 100; ++line)
    text += fmt::format("The {0} came {1} times to the {0}.\n", word, line);
  return text + "And what came of that is told in the next chapter.";
}

rules::Copies copies_of(const std::string& text) {
  json::Value handoff = review();
  handoff.at("job").as_object()["input"] = json::Object{{"text", text}, {"genre", "adventure"}};
  const Submission submission = submission_of(handoff);
  rules::Copies copies;
  copies.look_for({submission.handoff, submission.texts});
  return copies;
}

bool finds(const rules::Copies& copies, const std::string& text) {
  json::Value document = text.c_str();
  return !copies.erase_in(document).empty();
}

}  // namespace

TEST_CASE("a copy is found whole, in part, inside another text or as JSON") {
  const std::string text = chapter("heron");
  const rules::Copies copies = copies_of(text);
  CHECK(finds(copies, text));
  CHECK(finds(copies, text.substr(500, 60)));
  CHECK(finds(copies, chapter("otter") + text.substr(100, 500) + chapter("stoat")));
  CHECK(finds(copies, json::write(json::Object{{"draft", text}})));
  CHECK(finds(copies_of("Mira opened it."), "The note says: Mira\nopened it. Then she left."));
}

TEST_CASE("a shared refrain or label is no copy") {
  const rules::Copies copies = copies_of(chapter("heron"));
  CHECK_FALSE(finds(copies, chapter("otter")));
  CHECK_FALSE(finds(copies, "adventure"));
  CHECK_FALSE(finds(copies, ""));
}

TEST_CASE("erasing copies keeps the rest, and every member of an object") {
  const std::string text = "Mira opened the letter.";
  json::Value state =
      json::Object{{text, 1}, {text + " ", 2}, {"[erased] 0", 3}, {"list", json::Array{text, 4}}};
  CHECK(copies_of(text).erase_in(state).size() == 2);
  CHECK(json::write(state) == R"({"[erased] 1":1,"[erased] 2":2,"[erased] 0":3,"list":["[erased]",4]})");
}

TEST_CASE("a rule that an answer cites is no copy, and the answer's own words are") {
  const std::string rule = "No one speaks or acts after dying, in any chapter.";
  const std::string reason = "Tobias pours the tea three days after his funeral.";
  const Submission submission =
      submission_of(review(fmt::format(R"({{"job": {{"rubric": ["{}"]}}}})", rule)));
  Texts texts = *submission.texts;
  texts.output = json::write(json::Object{{"rule", "It breaks: " + rule}, {"reason", reason}});
  rules::Copies copies;
  copies.look_for({submission.handoff, std::make_shared<const Texts>(texts)});
  CHECK_FALSE(finds(copies, rule));
  CHECK(finds(copies, reason));
}

}  // namespace bailiff::test
