#include "rules/answers/quotes.hpp"

#include <catch2/catch.hpp>

#include "platform/text.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

std::string missing(std::string_view output, const std::string& pointer) {
  const json::Value input =
      literal(R"({"text": "Mira opened\nthe letter. 悟空\n　道", "notes": ["Tobias", "waits"]})");
  return text::joined(rules::unverified_quotes(input, literal(output), {pointer}), " ");
}

}  // namespace

TEST_CASE("a quote is found whatever its white space, and only within one string of the input") {
  CHECK(missing(R"({"q": ["opened the\u00a0 letter", "悟空道", "Tobias", "", null]})", "/q").empty());
  CHECK(missing(R"({"q": ["Mira closed", "Tobias waits", "notes", 7]})", "/q") == "/q/0 /q/1 /q/2 /q/3");
}

TEST_CASE("a quote's line is the one on which it first starts") {
  const rules::QuoteFinder finder("One.\n\n“Two,” she\nsaid. 悟空\nTwo again.");
  CHECK(finder.line_of("One") == 1);
  CHECK(finder.line_of("\"Two,\" she said") == 3);
  CHECK(finder.line_of("said") == 4);
  CHECK(finder.line_of("悟空 … again") == 4);
  CHECK(finder.line_of("Three") == std::nullopt);
}

TEST_CASE("a star stands for every item or member, and an absent quote is none") {
  constexpr std::string_view output =
      R"({"f": [{"q": "Mira"}, {}, {"q": "Nobody"}], "by": {"a/b": "Nobody"}})";
  CHECK(missing(output, "/f/*/q") == "/f/2/q");
  CHECK(missing(output, "/f/0/q").empty());
  CHECK(missing(output, "/by/*") == "/by/a~1b");
}

TEST_CASE("what is said of missing quotes stays short, whatever the answer") {
  const json::Object output{{std::string(100'000, 'k'), json::Array(1000, 0)}};
  CHECK(missing(json::write(output), "/*").size() < 3000);
}

TEST_CASE("quotes beyond the limit count as not found") {
  const json::Array quotes(rules::most_quotes_checked + 1, "Mira");
  CHECK(missing(json::write(quotes), "") == "/1000");
}

TEST_CASE("a true quote stays true through typography, letter case, normalisation and an ellipsis") {
  const json::Value input = "“Don’t go—it’s _late_,” said Zoë… Then the ﬁre went out. 他说：「走吧。」";
  const auto is_true = [&](const char* quote) {
    return rules::unverified_quotes(input, json::Array(1, quote), {""}).empty();
  };
  for (const auto* quote :
       {R"("Don't go -- it's late," said)", "DON'T GO - IT'S", "said Zoe\u0308... then the fire",
        "Don’t go … went out.", "Don't [...] out", "...the fire...", "the fire went.", "the fire went,",
        "Don’t go──it’s⋯⋯said", "他说:“走吧”"}) {
    INFO(quote);
    CHECK(is_true(quote));
  }
  for (const auto* quote :
       {"said Zoe", "went out … Don’t go", "Don't go … and never came back", "the fire went on"}) {
    INFO(quote);
    CHECK_FALSE(is_true(quote));
  }
}

}  // namespace bailiff::test
