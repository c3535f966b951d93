#pragma once

#include <string>
#include <string_view>

// What only Unicode's tables know.
namespace bailiff::text {

/// Any bytes, spelt so that letter case, normalisation, width and invisible characters make no difference.
[[nodiscard]] std::string folded(std::string_view bytes);

/// In Unicode's normal form C. Text with a pile of combining marks, which no script has, is left as it is.
[[nodiscard]] std::string composed(std::string_view text);

enum class Kind { letter, unspaced_letter, space, dash, quote_mark, other };

/// A digit is a letter. An `unspaced_letter` is of a script that puts no space between words.
[[nodiscard]] Kind kind_of(char32_t point);

}  // namespace bailiff::text
