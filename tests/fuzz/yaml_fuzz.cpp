// The input is a YAML text.

#include "json/write.hpp"
#include "json/yaml.hpp"
#include "platform/text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace bailiff::fuzz {
namespace {

/// libyaml refuses some JSON, such as a very long key, but must never read it differently.
void check_as_yaml(std::string_view json_text, const json::Value& value) {
  const auto documents = json::parse_yaml(json_text);
  if (!documents) return;
  expect(value.is_null()
             ? documents->empty()
             : documents->size() == 1 && json::write(documents->front().value) == json::write(value),
         "JSON means the same as YAML");
}

}  // namespace

void check(std::string_view input) {
  if (const auto value = json::parse(input)) check_as_yaml(input, *value);

  const auto documents = json::parse_yaml(input);
  if (!documents) {
    const json::ParseError& error = documents.error();
    const auto breaks = std::ranges::count_if(input, [](char byte) { return byte == '\n' || byte == '\r'; });
    expect(!has_telltale(error.reason), "a reason quotes nothing");
    // libyaml ends an unfinished last line before it reports the end of the text.
    expect(error.line >= 1 && error.line <= static_cast<std::size_t>(breaks) + 2,
           "an error is on a line of the text");
    expect(json::pointer_steps(error.pointer) && !text::first_invalid(error.pointer),
           "an error has a pointer");
    return;
  }
  expect(!text::first_invalid(input), "bytes that are not UTF-8 are refused");
  for (const json::Document& document : *documents) {
    const std::string written = json::write(document.value);
    // Aliases can make megabytes, which take long to read again and show nothing new.
    if (written.size() > 65536) continue;
    const auto reread = json::parse(written);
    expect(reread && *reread == document.value, "a document is strict JSON");
    check_as_yaml(written, document.value);
  }
}

}  // namespace bailiff::fuzz
