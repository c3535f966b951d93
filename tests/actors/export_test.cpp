#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "rules/evidence/bundle.hpp"
#include "tests/support/stage.hpp"

namespace bailiff::test {

TEST_CASE("an export lists its session once for a page, however many steps the page takes") {
  Stage stage(no_routes);
  std::vector<std::string> submitted;
  submitted.reserve(100);
  for (int i = 0; i < 100; ++i) {
    submitted.push_back(
        stage.submit(review(fmt::format(R"({{"resource_id": "ch{}", "source_session_id": "book"}})", i))));
  }
  const std::size_t lists_before = stage.lists();

  std::vector<std::string> exported;
  json::Object request{{"session_id", "book"}, {"limit", 60}};
  do {
    const json::Value page = stage.call("export", request).body;
    for (const json::Value& item : json::elements(page.at("handoffs")))
      exported.push_back(json::string_at(item, "handoff_id"));
    request["cursor"] = page.at("next_cursor");
  } while (!request["cursor"].is_null());

  CHECK(exported == submitted);
  CHECK(stage.lists() - lists_before == 2);
}

TEST_CASE("a bundle's hash is that of its canonical form, with each handoff's hash in its place") {
  const json::Object head = json::members(
      literal(GENERATE("{}", R"({"format": "f"})",
                       R"({"z": {"b": 1, "a": 2}, "é": 1, "handoff": 2, "handoffs2": 3, "A": 4})")));
  const json::Array items = json::elements(literal(GENERATE("[]", "[1]", R"([{"b": 1, "a": 2}, null])")));
  json::Object whole = head;
  json::Array& hashes = whole["handoffs"].emplace_array();
  rules::BundleHasher hasher(head);

  for (const json::Value& item : items) {
    hasher.add(item);
    hashes.emplace_back(json::hash(item));
  }

  CHECK(hasher.finish(head) == json::hash(whole));
}

}  // namespace bailiff::test
