#include "json/schema.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "json/pattern.hpp"
#include "platform/text.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

/// The first violation, or "valid".
std::string judged(std::string_view schema, std::string_view value,
                   json::Quoting quoting = json::Quoting::schema_only) {
  const auto violations = json::Schema::built_in(literal(schema)).check(literal(value), quoting);
  return violations.empty()
             ? "valid"
             : fmt::format("{} {} ({})", violations[0].pointer, violations[0].demand, violations[0].keyword);
}

std::string refused_at(std::string_view schema) {
  const auto compiled = json::Schema::compile(literal(schema));
  return compiled ? "accepted" : compiled.error().pointer;
}

bool matches(std::string_view pattern, std::string_view text) {
  return json::Pattern::compile(pattern)->found_in(text);
}

/// A schema that applies `leaf` to its value 2^`doublings` times.
std::string doubled(std::string_view leaf, int doublings) {
  std::string definitions = fmt::format(R"("d0": {})", leaf);
  for (int i = 1; i <= doublings; ++i)
    definitions += fmt::format(
        R"(, "d{0}": {{"allOf": [{{"$ref": "#/$defs/d{1}"}}, {{"$ref": "#/$defs/d{1}"}}]}})", i, i - 1);
  return fmt::format(R"({{"$ref": "#/$defs/d{}", "$defs": {{{}}}}})", doublings, definitions);
}

}  // namespace

TEST_CASE("on the JSON Schema test suite, every answer is right and the rest are refused") {
  const auto folder = reference_data("json-schema/draft2020-12");
  if (!folder) return;
  int right = 0;
  int refused = 0;
  for (const auto& file : std::filesystem::directory_iterator(*folder)) {
    if (file.path().extension() != ".json") continue;
    const json::Value groups = literal(read_file(file));
    for (const json::Value& group : groups.as_array()) {
      const auto schema = json::Schema::compile(group.at("schema"));
      for (const json::Value& test : group.at("tests").as_array()) {
        INFO(file.path().filename() << ": " << at(group, "/description") << ": " << at(test, "/description"));
        ++(schema ? right : refused);
        if (schema)
          CHECK(schema->check(test.at("data"), json::Quoting::schema_only).empty() ==
                test.at("valid").as_bool());
      }
    }
  }
  INFO(right << " right, " << refused << " refused");
  CHECK(right >= 970);
}

TEST_CASE("a violation names the path and the rule, and quotes nothing of the value") {
  const std::string schema = R"({"required": ["score"], "additionalProperties": false, "properties": {
    "score": {"maximum": 5}, "notes": {"items": {"additionalProperties": {"enum": ["a"]}}}}})";
  CHECK(judged(schema, R"({"score": 9})") == "/score must be at most 5 (maximum)");
  CHECK(judged(schema, "{}") == "/score is required (required)");
  CHECK(judged(schema, R"({"notes": [{"secret": "secret"}]})") ==
        R"(/notes/0/* must be one of ["a"] (enum))");
  CHECK(judged(schema, R"({"scor": 1})") ==
        "/* is not a known field; those are notes, score (additionalProperties)");
  CHECK(judged(schema, R"({"scor": 1})", json::Quoting::member_names) ==
        "/scor is not a known field; did you mean score? (additionalProperties)");
}

TEST_CASE("a keyword that would not be enforced is refused by name") {
  CHECK(refused_at(R"({"properties": {"a": {"unevaluatedProperties": false}}})") ==
        "/properties/a/unevaluatedProperties");
  CHECK(refused_at(R"({"$defs": {"unused": {"requird": ["a"]}}})") == "/$defs/unused/requird");
  CHECK(refused_at(R"({"$ref": "https://example.org/schema"})") == "/$ref");
  CHECK(refused_at(R"j({"pattern": "(?=a)"})j") == "/pattern");
  CHECK(refused_at(R"({"minimum": "1"})") == "/minimum");
  CHECK(refused_at(R"({"required": true})") == "/required");
  CHECK(refused_at(R"({"properties": {"a": "string"}})") == "/properties/a");
  CHECK(refused_at(R"({"$schema": "http://json-schema.org/draft-04/schema#"})") == "/$schema");
  CHECK(
      refused_at(
          R"({"$schema": "http://json-schema.org/draft-07/schema#", "definitions": {"a": {}}, "$ref": "#/definitions/a", "minimum": 1})") ==
      "/$ref");
  CHECK(refused_at(R"({"title": "t", "format": "cuid2", "discriminator": {}, "examples": [1]})") ==
        "accepted");
}

TEST_CASE("draft 7 tuples and dependencies are enforced") {
  const std::string schema =
      R"({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "integer"}],
                                 "additionalItems": false, "dependencies": {"a": ["b"], "c": {"required": ["d"]}}})";
  CHECK(judged(schema, "[1]") == "valid");
  CHECK(judged(schema, "[1, 2]") == "/1 is not allowed (false)");
  CHECK(judged(schema, R"({"a": 1})") == "/b is required with a (dependentRequired)");
  CHECK(judged(schema, R"({"c": 1})") == "/d is required (required)");
}

TEST_CASE("a schema cannot loop, and one that is too costly accepts nothing") {
  CHECK(refused_at(R"({"anyOf": [{"$ref": "#"}]})") != "accepted");
  CHECK(judged(R"({"properties": {"next": {"$ref": "#"}}, "type": "object"})", R"({"next": {"next": 1}})") ==
        "/next/next must be an object (type)");

  std::string definitions = R"("d40": false)";
  for (int i = 0; i < 40; ++i)
    definitions += fmt::format(
        R"(, "d{0}": {{"allOf": [{{"$ref": "#/$defs/d{1}"}}, {{"$ref": "#/$defs/d{1}"}}]}})", i, i + 1);
  CHECK(contains(judged(R"({"not": {"$ref": "#/$defs/d0"}, "$defs": {)" + definitions + "}}", "1"),
                 "too many steps"));
}

TEST_CASE("comparisons are exact") {
  CHECK(judged(R"({"maximum": 9007199254740992})", "9007199254740993") != "valid");
  CHECK(judged(R"({"multipleOf": 0.1})", "0.3") == "valid");
  CHECK(judged(R"({"multipleOf": 0.1})", "0.35") != "valid");
  CHECK(judged(R"({"enum": ["PASS"]})", R"("PASS\u0000x")") != "valid");
  CHECK(judged(R"({"maxLength": 2})", R"("是😀")") == "valid");
}

TEST_CASE("patterns mean what they do in ECMAScript, and take linear time") {
  CHECK(matches("^[是否]$", "是"));
  CHECK(matches(R"(^[\u4e00-\u9fa5]\p{Script=Han}\p{Letter}$)", "第一回"));
  CHECK(matches(R"(^\ud83d\ude00\u{1F600}$)", "😀😀"));
  CHECK(matches(R"(^\s[\s-][^\S]$)", "\u3000-\u00A0"));
  CHECK(matches(R"(^(?<year>\d{4})[^]\/[[]$)", "2026\n/["));
  CHECK_FALSE(matches("^.$", "\r"));
  CHECK_FALSE(matches("^a$", "a\n"));
  CHECK_FALSE(matches("^(a+)+$", std::string(100000, 'a') + "!"));
}

TEST_CASE("a pattern is searched by characters, not bytes") {
  CHECK_FALSE(matches(R"(\B)", "aéb"));
  CHECK(matches(R"(\B)", "aéé"));
  CHECK(matches(R"(x|\Bb$)", "é\nab"));
  CHECK_FALSE(json::Pattern::compile(R"(\B)(a)"));
}

TEST_CASE("escapes that quote text or match a byte are refused") {
  CHECK(refused_at(R"({"pattern": "\\Qa.b\\E"})") == "/pattern");
  CHECK(refused_at(R"({"pattern": "^\\C\\C$"})") == "/pattern");
  CHECK(matches(R"(^\\Q\\C$)", R"(\Q\C)"));
}

TEST_CASE("the limit on a chain of references is blind to the order of definitions") {
  const bool reversed = GENERATE(false, true);
  const auto chain = [&](int links) {
    std::vector<std::string> definitions{R"("d0": true)"};
    for (int i = 1; i <= links; ++i)
      definitions.push_back(fmt::format(R"("d{}": {{"$ref": "#/$defs/d{}"}})", i, i - 1));
    if (reversed) std::ranges::reverse(definitions);
    return R"({"$defs": {)" + text::joined(definitions, ", ") + "}}";
  };
  CHECK(refused_at(chain(100)) == "accepted");
  CHECK(refused_at(chain(101)) != "accepted");
}

TEST_CASE("a refusal behind a percent-encoded reference points into the schema") {
  CHECK(refused_at(R"({"$ref": "#/$defs/a%20b", "$defs": {"a b": {"minimum": "1"}}})") ==
        "/$defs/a b/minimum");
}

TEST_CASE("a repeated type counts once") {
  CHECK(judged(R"({"type": ["string", "null", "string"]})", "1") == " must be a string or null (type)");
}

TEST_CASE("multiples are exact across the whole range of exponents") {
  CHECK(judged(R"({"multipleOf": 9223372036854775808})", "1e63") == "valid");
  CHECK(judged(R"({"multipleOf": 9223372036854775808})", "1e62") != "valid");
  CHECK(judged(R"({"multipleOf": 9223372036854775808})", "1e308") == "valid");
  CHECK(judged(R"({"multipleOf": 5e-324})", "1e308") == "valid");
  CHECK(judged(R"({"multipleOf": 3e-300})", "1e308") != "valid");
}

TEST_CASE("constants are compared in depth, and blind to key order") {
  const std::string schema = R"({"const": {"a": [1, ""], "b": null}})";
  CHECK(judged(schema, R"({"b": null, "a": [1.0, ""]})") == "valid");
  for (const auto* other : {R"({"a": [1, 0], "b": null})", R"({"a": [1], "b": null})", R"({"a": [1, ""]})",
                            R"({"a": [1, ""], "c": null})", R"({"a": [1, ""], "b": null, "c": 1})", "[]"}) {
    CHECK(contains(judged(schema, other), "(const)"));
  }
}

TEST_CASE("long names and large constants count towards the cost of a check") {
  // In each pair of a schema and a value that fits it, @ is a long string and % a long list.
  const auto [leaf, value] = GENERATE(table<std::string, std::string>({
      {R"({"const": %})", "%"},
      {R"({"const": [@]})", "[@]"},
      {R"({"enum": [{@: 1}]})", "{@: 1}"},
      {R"({"not": {"required": [@]}})", "{}"},
      {R"({"dependentRequired": {@: ["a"]}})", "{}"},
      {R"({"dependentSchemas": {@: false}})", "{}"},
      {R"({"properties": {@: true}})", "{@: 1}"},
  }));
  const auto expanded = [](const std::string& shape) {
    const std::string list = "[" + json::write(json::Array(10'000, json::Value(0))) + "]";
    return text::replaced(text::replaced(shape, "%", list), "@", '"' + std::string(160'000, 'a') + '"');
  };
  INFO(leaf);
  CHECK(judged(doubled(expanded(leaf), 4), expanded(value)) == "valid");
  CHECK(contains(judged(doubled(expanded(leaf), 12), expanded(value)), "too many steps"));
}

TEST_CASE("each long choice of an enum counts towards the cost of a check") {
  const auto choice = [](int number) { return fmt::format(R"("{:a>16000}")", number); };
  std::vector<std::string> choices(100);
  for (int i = 0; i < 100; ++i) choices[i] = choice(i);
  const std::string leaf = R"({"enum": [)" + text::joined(choices, ", ") + "]}";
  CHECK(judged(doubled(leaf, 4), choice(99)) == "valid");
  CHECK(contains(judged(doubled(leaf, 8), choice(99)), "too many steps"));
}

TEST_CASE("a division counts towards the cost of a check") {
  CHECK(judged(doubled(R"({"minimum": 2})", 21), "4") == "valid");
  CHECK(contains(judged(doubled(R"({"multipleOf": 2})", 21), "4"), "too many steps"));
}

}  // namespace bailiff::test
