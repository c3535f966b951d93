// The input is a pattern, a line break, and a text to search.

#include <fmt/core.h>

#include "json/pattern.hpp"
#include "platform/text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace bailiff::fuzz {
namespace {

void expect_found(const std::string& source, std::string_view text, bool found, const char* promise) {
  const auto pattern = json::Pattern::compile(source);
  expect(pattern ? pattern->found_in(text) == found
                 : pattern.error().reason.find("too large") != std::string::npos,
         promise);
}

/// A pattern for just `text`, in `\u{…}` escapes.
std::string spelt_out(std::string_view text) {
  std::string source;
  for (const char32_t point : text::code_points(text))
    source += fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(point));
  return source;
}

}  // namespace

void check(std::string_view input) {
  const auto line_end = input.find('\n');
  if (line_end == std::string_view::npos || text::first_invalid(input)) return;
  const std::string source(input.substr(0, line_end));
  const std::string_view subject = input.substr(line_end + 1);

  expect_found("^" + spelt_out(subject) + "$", subject, true, "an escape stands for its character");
  expect(json::equal_ignoring_case(subject, text::ascii_lower(subject)), "letter case is ignored");
  expect(json::equal_ignoring_case(source, subject) == json::equal_ignoring_case(subject, source),
         "equality is symmetric");

  const auto pattern = json::Pattern::compile(source);
  if (!pattern) return expect(!text::first_invalid(pattern.error().reason), "a refusal is text");
  const bool found = pattern->found_in(subject);
  expect_found("(?:" + source + ")|[]", subject, found, "a pattern means the same inside another");
  expect_found("^[^]*(?:" + source + ")[^]*$", subject, found, "a match starts and ends between characters");
}

}  // namespace bailiff::fuzz
