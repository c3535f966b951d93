#include "rules/attempts/blame.hpp"

#include <catch2/catch.hpp>

namespace bailiff::test {

TEST_CASE("a route's trouble has its provider's words, unless they quote the question") {
  const auto told = [](const std::string& words) {
    Failure failure{.code = "bad_setting", .detail = "An option is refused."};
    failure.blame = Blame::route;
    failure.diagnostics = words;
    return rules::trouble_in(failure, R"({"input":{"text":"Tobias was the lamp keeper's son. 玉"}})")
        .value()
        .reason;
  };
  CHECK(told("temperature must be 1") == "An option is refused. It says: temperature must be 1");
  CHECK(told("'top_k' is extra; input: Tobias was the lamp k") == "An option is refused.");
  CHECK(told("'top_k' is extra; input: \\u7389") == "An option is refused.");
}

}  // namespace bailiff::test
