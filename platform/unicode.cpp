#include "platform/unicode.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <utf8proc.h>

#include "platform/text.hpp"

namespace bailiff::text {

namespace {

// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags.
constexpr auto folding =
    static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);

// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags.
constexpr auto composing = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);

/// utf8proc sorts a run of combining marks in quadratic time. Unicode's stream-safe form allows 30.
constexpr int most_marks = 30;

std::string without_piles_of_marks(std::string_view text) {
  std::u32string points = code_points(text);
  int marks = 0;
  std::erase_if(points, [&](char32_t point) {
    std::array<utf8proc_int32_t, 32> parts{};
    if (point >= 0x80 && utf8proc_decompose_char(static_cast<utf8proc_int32_t>(point), parts.data(),
                                                 parts.size(), folding, nullptr) == 0)
      return true;
    marks = utf8proc_get_property(parts[0])->combining_class == 0 ? 0 : marks + 1;
    return marks > most_marks;
  });
  return from_code_points(points);
}

std::string mapped(std::string_view text, utf8proc_option_t options) {
  utf8proc_uint8_t* made = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &made, options);
  const std::unique_ptr<void, decltype(&std::free)> owned(made, &std::free);
  if (size < 0) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(made), static_cast<std::size_t>(size)};
}

}  // namespace

std::string folded(std::string_view bytes) {
  if (is_ascii(bytes)) return ascii_lower(bytes);
  return mapped(without_piles_of_marks(repaired(bytes)), folding);
}

std::string composed(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  int marks = 0;
  for (const char32_t point : code_points(text)) {
    const auto* property = utf8proc_get_property(static_cast<utf8proc_int32_t>(point));
    marks = property->combining_class != 0 || property->category == UTF8PROC_CATEGORY_MN ? marks + 1 : 0;
    if (marks > most_marks) return std::string(text);
  }
  return mapped(text, composing);
}

Kind kind_of(char32_t point) {
  constexpr std::u32string_view plain_quote_marks = U"\"'`\u02BC„‚「」『』〝〞";
  if (plain_quote_marks.find(point) != std::u32string_view::npos) return Kind::quote_mark;
  if ((point >= U'\t' && point <= U'\r') || point == U'\u0085') return Kind::space;
  if (point == U'\u2212' || point == U'─' || point == U'━') return Kind::dash;
  const auto code = static_cast<utf8proc_int32_t>(point);
  // The first letter of a general category, such as Lu, is its class.
  const std::string_view category = utf8proc_category_string(code);
  if (category == "Pd") return Kind::dash;
  if (category == "Pi" || category == "Pf") return Kind::quote_mark;
  if (category.starts_with('Z')) return Kind::space;
  if (category.find_first_of("LMN") != 0) return Kind::other;
  const bool is_thai_or_lao = point >= U'\u0E00' && point <= U'\u0EFF';
  return is_thai_or_lao || utf8proc_charwidth(code) > 1 ? Kind::unspaced_letter : Kind::letter;
}

}  // namespace bailiff::text
