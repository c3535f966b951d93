#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "json/yaml.hpp"
#include "platform/text.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/property.hpp"

namespace bailiff::test {
namespace {

std::string canonical_of(std::string_view text) {
  const auto value = json::parse(text);
  return value ? json::canonical(*value) : "refused";
}

std::string yaml(std::string_view text) {
  const auto documents = json::parse_yaml(text);
  return documents ? json::write(documents->at(0).value)
                   : fmt::format("refused on line {}", documents.error().line);
}

std::string random_text(Dice& random) {
  constexpr std::u32string_view alphabet(U"ab\"\\/\n\x01\x7F é中：\uFB33\U0001F600\0", 15);
  std::u32string points;
  for (auto length = random.below(4); length > 0; --length) points += alphabet[random.below(alphabet.size())];
  return text::from_code_points(points);
}

json::Value random_value(Dice& random, int depth) {
  switch (random.below(depth == 0 ? 6 : 9)) {
    case 0: return random.below(2) == 0 ? json::Value() : json::Value(random.below(2) == 0);
    case 1: return static_cast<std::int64_t>(random.next()) >> random.below(64);
    case 2: return random.next();
    case 3:
      return std::ldexp(static_cast<double>(static_cast<std::int64_t>(random.next())),
                        static_cast<int>(random.below(200)) - 150);
    case 4: return json::Value(random_text(random));
    case 5: {
      const auto any = std::bit_cast<double>(random.next());
      return std::isfinite(any) ? any : 0.0;
    }
    case 6: {
      json::Array array;
      for (auto size = random.below(4); size > 0; --size) array.push_back(random_value(random, depth - 1));
      return array;
    }
    default: {
      json::Object object;
      for (auto size = random.below(6); size > 0; --size)
        object[random_text(random)] = random_value(random, depth - 1);
      return object;
    }
  }
}

json::Value with_keys_shuffled(const json::Value& value, Dice& random) {
  if (value.is_array()) {
    json::Array array;
    for (const json::Value& element : value.get_array()) array.push_back(with_keys_shuffled(element, random));
    return array;
  }
  if (!value.is_object()) return value;
  json::Object shuffled;
  for (json::Object left = value.get_object(); !left.empty();) {
    auto* const entry = left.begin() + random.below(left.size());
    shuffled[entry->key()] = with_keys_shuffled(entry->value(), random);
    left.erase(entry);
  }
  return shuffled;
}

}  // namespace

TEST_CASE("the canonical form matches RFC 8785's reference files") {
  const auto folder = reference_data("jcs");
  if (!folder) return;
  int files = 0;
  for (const auto& input : std::filesystem::directory_iterator(*folder / "input")) {
    CHECK(canonical_of(read_file(input)) == read_file(*folder / "output" / input.path().filename()));
    ++files;
  }
  CHECK(files == 6);
}

TEST_CASE("the canonical form is idempotent, and blind to key order") {
  check_property(3000, [](std::uint64_t seed) {
    Dice random(seed);
    const json::Value value = random_value(random, 3);
    const std::string canonical = json::canonical(value);
    RC_ASSERT(canonical_of(canonical) == canonical);
    RC_ASSERT(canonical_of(json::write(with_keys_shuffled(value, random))) == canonical);
    RC_ASSERT(*json::parse(canonical) == *json::parse(json::write(value)));
  });
}

TEST_CASE("each byte that needs an escape gets one, wherever it stands in a long text") {
  for (char byte = 0; byte < 0x7F; ++byte) {
    const std::string alone = json::write(json::Value(std::string(1, byte)));
    CHECK((alone.size() > 3) == (byte < ' ' || byte == '"' || byte == '\\'));
    for (std::size_t place = 0; place < 17; ++place) {
      const std::string before(place, 'a');
      REQUIRE(json::write(json::Value(before + byte + "中文字符")) ==
              '"' + before + alone.substr(1, alone.size() - 2) + "中文字符\"");
    }
  }
}

TEST_CASE("a glance sees what a parse does, in a document of any size") {
  const std::string text =
      json::write(json::Value(json::Array(GENERATE(1, 5000), literal(R"({"a": ["b", 1.5]})"))));
  CHECK(*json::Glance(text) == literal(text));
  CHECK((*json::Glance(text + "]")).is_null());
}

TEST_CASE("every double survives being written and read") {
  check_property(20000, [](std::uint64_t seed) {
    const auto number = std::bit_cast<double>(Dice(seed).next());
    RC_PRE(std::isfinite(number));
    RC_ASSERT(json::parse(json::write(json::Value(number)))->to_number<double>() == number);
  });
}

TEST_CASE("numbers are rounded correctly, and 64-bit integers keep their digits") {
  CHECK(canonical_of("[333333333.33333329, 1.0, -0.0, -0, 1e21, 1e20, 1e-6, 1e-7, 4.50, 0e999, 5e-324]") ==
        "[333333333.3333333,1,0,0,1e+21,100000000000000000000,0.000001,1e-7,4.5,0,5e-324]");
  for (const std::string exact :
       {"9007199254740993", "18446744073709551615", "-9223372036854775808", "100000000000000000000"}) {
    CHECK(canonical_of(exact) == exact);
  }
  CHECK(literal("[1.0, 1e19]") == literal("[1, 10000000000000000000]"));
}

TEST_CASE("JSON that could not be hashed faithfully is refused") {
  const std::string text = GENERATE(R"({"a":1,"a":1})", R"("\ud800")", R"("\udc00x")", "1e400", "1e-400",
                                    "18446744073709551616", "-9223372036854775809", "{} x", "01", "[1,]",
                                    "\xEF\xBB\xBF{}", "\"\xFF\"", "\"\xED\xA0\x80\"", "NaN", "", "// c\n1");
  CHECK(canonical_of(text) == "refused");
}

TEST_CASE("nesting is allowed to 100 levels and no further") {
  CHECK(json::parse(std::string(100, '[') + std::string(100, ']')));
  CHECK_FALSE(json::parse(std::string(101, '[') + std::string(101, ']')));
  CHECK(json::parse_yaml(std::string(100, '[') + std::string(100, ']')));
  CHECK_FALSE(json::parse_yaml(std::string(100000, '[')));
}

TEST_CASE("a parse error names the line and the field") {
  const auto documents =
      json::parse_documents("{\"a\": 1}\n\n{\"job\": {\n\"input\": [1, \"half \\ud83d\"]}}");
  REQUIRE_FALSE(documents);
  CHECK(documents.error().line == 4);
  CHECK(documents.error().pointer == "/job/input/1");
  CHECK(contains(documents.error().reason, "surrogate"));
}

TEST_CASE("a file of JSON values keeps the line of each field, and the author's order") {
  const auto documents = json::parse_documents("\n{\"z\": 1,\n \"a\": [\n  2.5]}\n \n[3] 4");
  REQUIRE(documents->size() == 3);
  CHECK(json::write(documents->at(0).value) == R"({"z":1,"a":[2.5]})");
  CHECK(documents->at(0).line_of("/a/0") == 4);
  CHECK(documents->at(0).line_of("/missing/deeper") == 2);
  CHECK(documents->at(2).value == 4);
  CHECK_FALSE(json::parse_documents("{\"a\": 1}\n{\"b\":\n"));
}

TEST_CASE("YAML is read by the 1.2 core schema") {
  CHECK(yaml("[no, on, 2026-01-02, 1:30, 012, 0o17, 0x1F, +1.5, .5, 1e3, ~, True, '7', !!str 7, 1_000]") ==
        R"(["no","on","2026-01-02","1:30",12,15,31,1.5,0.5,1000,null,true,"7","7","1_000"])");
  CHECK(yaml("1: a\nb: \"x\\0y\"\nid: 3544790567247868102") ==
        R"({"1":"a","b":"x\u0000y","id":3544790567247868102})");
  CHECK(yaml("- &base {a: 1, b: 2}\n- {<<: *base, b: 3}") == R"([{"a":1,"b":2},{"b":3,"a":1}])");
}

TEST_CASE("YAML that has no faithful JSON form is refused with its line") {
  const std::string text =
      GENERATE("a: 1\na: 2", "a: 1\nb: .inf", "a: 1\nb: *nowhere", "a: 1\n[x]: 2", "a: 1\nb: !set x",
               "a: 1\n\tb: 2", "a: 1\nb: 99999999999999999999", "a: 1\nb: \"\\ud800\"", "a: 1\nb: &x [*x]");
  CHECK(yaml(text) == "refused on line 2");
}

TEST_CASE("YAML aliases cannot expand without bound") {
  std::string text = "a0: &a0 [aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]\n";
  for (int i = 1; i < 40; ++i) text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  CHECK(contains(json::parse_yaml(text).error().reason, "aliases expand"));
}

TEST_CASE("items under a long key take the line of the field around them, and errors name them in full") {
  const auto read = GENERATE(&json::parse_documents, &json::parse_yaml);
  const std::string key(1000, 'k');
  const auto text = [&](std::string_view item) {
    return fmt::format("{{\"a\":\n {{\n \"{}\": [1,\n {}]}},\n \"b\": [\n 3]}}", key, item);
  };
  const auto documents = read(text("2"));
  REQUIRE(documents);
  CHECK(at(documents->at(0).value, "/a/" + key) == "[1,2]");
  CHECK(documents->at(0).line_of("/a/" + key + "/1") == 1);
  CHECK(documents->at(0).line_of("/b/0") == 6);
  CHECK(documents->at(0).line_by_pointer.size() == 4);

  const auto refused = read(text("1e400"));
  REQUIRE_FALSE(refused);
  CHECK(refused.error().pointer == "/a/" + key + "/1");
  CHECK(refused.error().line == 4);
}

TEST_CASE("Unicode's line separators are text in YAML, as they are in JSON") {
  const std::string separator = GENERATE("\u0085", "\u2028", "\u2029");
  const std::string text = "a " + separator + " b";
  const json::Value expected = json::Object{{text, text}};
  for (const std::string quote : {"", "'", "\""})
    CHECK(yaml(fmt::format("{0}{1}{0}: {0}{1}{0}", quote, text)) == json::write(expected));
  CHECK(yaml("|-\n  " + text) == json::write(json::Value(text)));
  CHECK(yaml("a: 1 # note" + separator + "b: 2") == R"({"a":1})");
  CHECK(yaml("a: \"" + text + "\"\nb: .inf") == "refused on line 2");
}

TEST_CASE("a noncharacter in YAML is never taken for a line separator") {
  const std::string noncharacter = GENERATE("\uFDD1", "\\uFDD1", "\\U0000fdd1");
  CHECK(yaml("- \"" + noncharacter + "\"\n- \"\\u2028\"") == json::write(literal(R"(["\uFDD1", "\u2028"])")));
  CHECK(yaml("- \"" + noncharacter + "\"\n- \"\u2028\"") == "refused on line 2");
}

TEST_CASE("YAML must be UTF-8") {
  CHECK(yaml(std::string_view("\xFF\xFEx\0:\0 \0y\0", 10)) == "refused on line 1");
  CHECK(yaml("a: 1\nb: \xE9") == "refused on line 2");
  CHECK(yaml("\uFEFFa: 1") == R"({"a":1})");
}

TEST_CASE("a YAML mapping has one merge key, and a quoted one is an ordinary key") {
  CHECK(yaml("<<: {a: 1}\n<<: {a: 2}") == "refused on line 2");
  CHECK(yaml("<<: [{a: 1}, {a: 2, b: 2}]") == R"({"a":1,"b":2})");
  CHECK(yaml("'<<': 1\n<<: {a: 2}") == R"({"<<":1,"a":2})");
  CHECK(yaml("<<: {a: 2}\n'<<': 1") == R"({"<<":1,"a":2})");
  CHECK(json::parse_yaml("a: {<<: 1, b: 2}").error().pointer == "/a/<<");
}

}  // namespace bailiff::test
