#include "state/shared_texts.hpp"

#include <catch2/catch.hpp>

#include "json/write.hpp"

namespace bailiff::test {

TEST_CASE("a long string is cut out of a question whole, whatever escapes it ends with") {
  const std::string ending = GENERATE("", "\\", "\"", "\\\"", "\x01");
  const json::Value bible(std::string(5000, 'b') + ending);
  const std::string question =
      json::write(json::Object{{"bible", bible}, {"again", bible}, {"text", "Short." + ending}});

  const state::Cut cut = state::without_long_strings(question);

  REQUIRE(cut.strings.size() == 1);
  CHECK(cut.strings.begin()->second == json::write(bible));
  CHECK(cut.question.size() < 300);
  CHECK(cut.question.ends_with(json::write(json::Value("Short." + ending)) + "}"));
}

TEST_CASE("a long question of short strings is left as it is") {
  const state::Cut cut = state::without_long_strings(json::write(json::Array(5000, "word")));
  CHECK(cut.question.empty());
  CHECK(cut.strings.empty());
}

}  // namespace bailiff::test
